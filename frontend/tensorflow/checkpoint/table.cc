#include "frontend/tensorflow/checkpoint/table.h"

#include <cstring>
#include <new>

#include "frontend/tensorflow/read/sniff.h"
#include "google/protobuf/io/coded_stream.h"
#include "ir/status.h"
#include "leveldb/cache.h"
#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/options.h"
#include "leveldb/table.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

constexpr size_t kFooterBytes = 48;
constexpr size_t kBlockTrailerBytes = 5;
constexpr size_t kCacheBytes = 32 << 20;

class TableFile : public leveldb::RandomAccessFile {
 public:
  explicit TableFile(std::shared_ptr<const MappedFile> file) : file_(std::move(file)) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* scratch) const override {
    const std::string_view bytes = file_->bytes();
    // A size below the trailer's has wrapped around.
    if (size < kBlockTrailerBytes || offset > bytes.size() || size > bytes.size() - offset) {
      return leveldb::Status::Corruption("a block lies outside the file");
    }
    // LevelDB caches only blocks that were copied.
    std::memcpy(scratch, bytes.data() + offset, size);
    *result = leveldb::Slice(scratch, size);
    return leveldb::Status::OK();
  }

 private:
  std::shared_ptr<const MappedFile> file_;
};

// No checksum covers the footer, which holds the offset and the size of two blocks.
bool FooterFits(std::string_view bytes) {
  if (bytes.size() < kFooterBytes) return false;
  google::protobuf::io::CodedInputStream footer(
      reinterpret_cast<const uint8_t*>(bytes.data() + bytes.size() - kFooterBytes), kFooterBytes);
  for (int i = 0; i < 4; ++i) {
    uint64_t number = 0;
    if (!footer.ReadVarint64(&number) || number > bytes.size()) return false;
  }
  return true;
}

// LevelDB allocates what a block claims to need before it reads the block.
template <typename Call>
absl::Status Guarded(const std::string& path, Call call) {
  std::string fault;
  try {
    const leveldb::Status status = call();
    if (status.ok()) return absl::OkStatus();
    fault = status.ToString();
  } catch (const std::bad_alloc&) {
    fault = "a block is too large";
  }
  return absl::DataLossError(absl::StrCat(Printable(path), " is damaged (", fault, ")"));
}

}  // namespace

struct Table::Impl {
  std::string path;
  TableFile file;
  std::unique_ptr<leveldb::Cache> cache;
  std::unique_ptr<leveldb::Table> table;
};

Table::Table(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Table::~Table() = default;

absl::StatusOr<std::unique_ptr<Table>> Table::Open(const std::string& path) {
  INLET_ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  const std::string_view bytes = file->bytes();
  INLET_REQUIRE(!IsLfsPointer(bytes), Printable(path), " is ", kLfsAdvice);
  INLET_REQUIRE(IsCheckpointTable(bytes) && FooterFits(bytes), Printable(path),
                " is not a TensorFlow checkpoint, or is truncated");
  std::unique_ptr<Impl> impl(new Impl{path, TableFile(file)});
  impl->cache.reset(leveldb::NewLRUCache(kCacheBytes));
  leveldb::Options options;
  options.paranoid_checks = true;
  options.block_cache = impl->cache.get();
  leveldb::Table* table = nullptr;
  INLET_RETURN_IF_ERROR(Guarded(
      path, [&] { return leveldb::Table::Open(options, &impl->file, bytes.size(), &table); }));
  impl->table.reset(table);
  return std::unique_ptr<Table>(new Table(std::move(impl)));
}

absl::StatusOr<std::optional<std::string>> Table::Find(std::string_view key) const {
  std::optional<std::string> value;
  INLET_RETURN_IF_ERROR(Guarded(impl_->path, [&] {
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    const std::unique_ptr<leveldb::Iterator> at(impl_->table->NewIterator(options));
    const leveldb::Slice wanted(key.data(), key.size());
    at->Seek(wanted);
    if (at->Valid() && at->key() == wanted) value = at->value().ToString();
    return at->status();
  }));
  return value;
}

}  // namespace inlet
