// A V2 checkpoint is an index whose entries point into shards of raw bytes.

#include <map>

#include "absl/strings/str_format.h"
#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "frontend/tensorflow/checkpoint/table.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/read/sniff.h"
#include "ir/status.h"
#include "support/checksum.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

// TensorFlow sums the lengths as 32-bit numbers, in place of their varints, and then the rest.
uint32_t ChecksumOfStrings(const Tensor& strings, std::string_view stored) {
  absl::crc32c_t sum{0};
  size_t rest = sizeof(uint32_t);
  for (const String& string : strings.data<String>()) {
    const uint64_t length = string.view().size();
    const size_t width = length <= UINT32_MAX ? sizeof(uint32_t) : sizeof(uint64_t);
    sum = ExtendChecksum(sum, {reinterpret_cast<const char*>(&length), width});
    rest += length;
  }
  return MaskChecksum(ExtendChecksum(sum, stored.substr(stored.size() - rest)));
}

class V2Checkpoint : public Checkpoint {
 public:
  V2Checkpoint(std::string prefix, std::unique_ptr<Table> index, int shard_count,
               const Limits& limits)
      : Checkpoint(prefix + ".index", limits),
        prefix_(std::move(prefix)),
        index_(std::move(index)),
        shard_count_(shard_count) {}

  absl::Status VerifyChecksums(const Progress& progress) override {
    int64_t total = 0;
    for (const auto& [id, shard] : shards_) total += shard.unchecked_bytes;
    int64_t before = 0;
    for (auto& [id, shard] : shards_) {
      INLET_RETURN_IF_ERROR(Verify(shard, [&](int64_t done) {
        if (progress) progress(before + done, total);
      }));
      before += std::exchange(shard.unchecked_bytes, 0);
      shard.unchecked.clear();
    }
    return absl::OkStatus();
  }

 private:
  struct Unchecked {
    FileRange range;
    std::optional<uint32_t> checksum;  // Null for a value that is already known to fail.
    std::string variable;
  };

  struct Shard {
    std::string path;
    std::shared_ptr<const MappedFile> file;
    std::vector<Unchecked> unchecked;
    int64_t unchecked_bytes = 0;
  };

  static absl::Status Verify(const Shard& shard, const std::function<void(int64_t)>& progress) {
    std::vector<FileRange> ranges;
    ranges.reserve(shard.unchecked.size());
    for (const Unchecked& tensor : shard.unchecked) ranges.push_back(tensor.range);
    INLET_ASSIGN_OR_RETURN(const auto sums, ChecksumRanges(*shard.file, ranges, progress));
    for (size_t i = 0; i < sums.size(); ++i) {
      if (MaskChecksum(sums[i]) == shard.unchecked[i].checksum) continue;
      return absl::DataLossError(absl::StrCat(
          "variable ", Quoted(shard.unchecked[i].variable), " fails its checksum: ",
          Printable(shard.path), " is damaged, or belongs to another index; copy the model again"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<proto::BundleEntryProto>> FindRecord(std::string_view key) {
    INLET_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, index_->Find(key));
    if (!bytes || key.empty()) return std::nullopt;
    proto::BundleEntryProto record;
    INLET_REQUIRE(record.ParseFromString(*bytes), "its entry is damaged");
    return record;
  }

  absl::StatusOr<std::optional<Entry>> Find(std::string_view key) override {
    INLET_ASSIGN_OR_RETURN(const auto record, FindRecord(key));
    if (!record) return std::nullopt;
    return Entry{
        record->dtype(), record->shape(), {record->slices().begin(), record->slices().end()}};
  }

  absl::StatusOr<Shard*> OpenShard(int id) {
    INLET_REQUIRE(id >= 0 && id < shard_count_, "its entry names shard ", id, " of ", shard_count_);
    if (const auto open = shards_.find(id); open != shards_.end()) return &open->second;
    Shard shard{absl::StrFormat("%s.data-%05d-of-%05d", prefix_, id, shard_count_)};
    INLET_ASSIGN_OR_RETURN(shard.file, MappedFile::Open(shard.path));
    INLET_REQUIRE(!IsLfsPointer(shard.file->bytes()), Printable(shard.path), " is ", kLfsAdvice);
    return &(shards_[id] = std::move(shard));
  }

  absl::StatusOr<Tensor> ReadStored(std::string_view key, DType dtype, const Shape& shape,
                                    std::string_view variable) override {
    INLET_ASSIGN_OR_RETURN(const auto record, FindRecord(key));
    INLET_REQUIRE(record, "one of its slices is missing");
    const FileRange range{record->offset(), record->size()};
    INLET_REQUIRE(range.offset >= 0 && range.size >= 0 && DecodeDType(record->dtype()) == dtype,
                  "its entry is damaged");
    INLET_ASSIGN_OR_RETURN(Shard* const shard, OpenShard(record->shard_id()));
    const std::string_view bytes = shard->file->bytes();
    if (range.size > std::ssize(bytes) - range.offset) {
      return absl::DataLossError(absl::StrCat(Printable(shard->path), " is truncated: it has ",
                                              bytes.size(), " bytes, but the value takes ",
                                              range.size, " from byte ", range.offset));
    }
    if (dtype == DType::kString) {
      const std::string_view stored = bytes.substr(range.offset, range.size);
      INLET_ASSIGN_OR_RETURN(Tensor strings, DecodeStrings(shape, stored, sizeof(uint32_t)));
      if (ChecksumOfStrings(strings, stored) != record->crc32c()) {
        shard->unchecked.push_back({{}, std::nullopt, std::string(variable)});
      }
      return strings;
    }
    shard->unchecked.push_back({range, record->crc32c(), std::string(variable)});
    shard->unchecked_bytes += range.size;
    return Tensor::View(dtype, shape, bytes.substr(range.offset, range.size), shard->file);
  }

  std::string prefix_;
  std::unique_ptr<Table> index_;
  int shard_count_;
  std::map<int, Shard> shards_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenV2Checkpoint(const CheckpointFiles& files,
                                                             const Limits& limits) {
  const std::string path = files.prefix + ".index";
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<Table> index, Table::Open(path));
  INLET_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, index->Find(""));
  proto::BundleHeaderProto header;
  INLET_REQUIRE(bytes && header.ParseFromString(*bytes), Printable(path),
                " is not the index of a TensorFlow checkpoint");
  INLET_REQUIRE(header.endianness() == proto::BundleHeaderProto::LITTLE, Printable(path),
                " was written on a big-endian machine, which is not supported");
  return std::make_unique<V2Checkpoint>(files.prefix, std::move(index), header.num_shards(),
                                        limits);
}

}  // namespace inlet
