// A V1 checkpoint is one table for each shard, which holds the values themselves.

#include "absl/container/flat_hash_map.h"
#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "frontend/tensorflow/checkpoint/slice.h"
#include "frontend/tensorflow/checkpoint/table.h"
#include "frontend/tensorflow/decode.h"
#include "ir/status.h"

namespace inlet {
namespace {

int64_t ListedCount(const proto::TensorProto& t) {
  return int64_t{t.bool_val_size()} + t.int_val_size() + t.int64_val_size() + t.uint32_val_size() +
         t.uint64_val_size() + t.half_val_size() + t.float_val_size() + t.double_val_size() +
         t.string_val_size() + (t.scomplex_val_size() + t.dcomplex_val_size()) / 2;
}

class V1Checkpoint : public Checkpoint {
 public:
  V1Checkpoint(std::string prefix, const Limits& limits) : Checkpoint(std::move(prefix), limits) {}

  absl::Status AddTable(const std::string& path) {
    INLET_ASSIGN_OR_RETURN(tables_.emplace_back(), Table::Open(path));
    INLET_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, tables_.back()->Find(""));
    proto::SavedTensorSlices header;
    INLET_REQUIRE(bytes && header.ParseFromString(*bytes) && header.has_meta(), Printable(path),
                  " is not a TensorFlow checkpoint");
    for (const proto::SavedSliceMeta& tensor : header.meta().tensor()) {
      Entry& entry =
          entries_.try_emplace(tensor.name(), Entry{tensor.type(), tensor.shape()}).first->second;
      for (const proto::TensorSliceProto& slice : tensor.slice()) {
        entry.slices.push_back(slice);
        places_[SliceKey(tensor.name(), slice)] = {tables_.back().get(), entry.dtype};
      }
    }
    return absl::OkStatus();
  }

  // The table checks each block as it reads it.
  absl::Status VerifyChecksums(const Progress&) override { return absl::OkStatus(); }

 private:
  struct Place {
    const Table* table;
    proto::DataType dtype;
  };

  absl::StatusOr<std::optional<Entry>> Find(std::string_view key) override {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    return found->second;
  }

  absl::StatusOr<Tensor> ReadStored(std::string_view key, DType, const Shape& shape,
                                    std::string_view) override {
    const auto place = places_.find(key);
    INLET_REQUIRE(place != places_.end(), "its value is missing");
    INLET_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, place->second.table->Find(key));
    proto::SavedTensorSlices record;
    INLET_REQUIRE(bytes && record.ParseFromString(*bytes), "its value is missing or damaged");
    proto::TensorProto& tensor = *record.mutable_data()->mutable_data();
    // In a constant the last value would repeat; here that means damage.
    INLET_REQUIRE(ListedCount(tensor) == ElementCount(shape),
                  "the stored values do not fill its shape");
    tensor.set_dtype(place->second.dtype);
    tensor.clear_tensor_shape();
    for (const int64_t size : shape) tensor.mutable_tensor_shape()->add_dim()->set_size(size);
    INLET_ASSIGN_OR_RETURN(const Tensor value, DecodeTensor(tensor, limits()));
    return value.Dense();
  }

  std::vector<std::unique_ptr<Table>> tables_;
  absl::flat_hash_map<std::string, Entry> entries_;
  absl::flat_hash_map<std::string, Place> places_;  // By the slice's key.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenV1Checkpoint(const CheckpointFiles& files,
                                                             const Limits& limits) {
  auto checkpoint = std::make_unique<V1Checkpoint>(files.prefix, limits);
  for (const std::string& path : files.v1_tables) INLET_RETURN_IF_ERROR(checkpoint->AddTable(path));
  return checkpoint;
}

}  // namespace inlet
