#include "frontend/tensorflow/checkpoint/checkpoint.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "frontend/tensorflow/checkpoint/slice.h"
#include "frontend/tensorflow/decode.h"
#include "ir/status.h"

namespace inlet {
namespace {

struct Piece {
  std::string key;
  Box box;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Checkpoint>> Checkpoint::Open(const CheckpointFiles& files,
                                                             const Limits& limits) {
  return files.v1_tables.empty() ? OpenV2Checkpoint(files, limits)
                                 : OpenV1Checkpoint(files, limits);
}

bool Checkpoint::Has(std::string_view key) {
  const absl::StatusOr<std::optional<Entry>> entry = Find(key);
  return !entry.ok() || entry->has_value();
}

absl::StatusOr<Tensor> Checkpoint::Read(const CheckpointRequest& request) {
  const auto read = [&]() -> absl::StatusOr<Tensor> {
    INLET_ASSIGN_OR_RETURN(const std::optional<Entry> entry, Find(request.key));
    if (entry) return ReadEntry(request, *entry);
    return absl::NotFoundError(absl::StrCat("there is no key ", Quoted(request.key),
                                            "; is this the checkpoint of another model?"));
  };
  absl::StatusOr<Tensor> tensor = read();
  if (tensor.ok()) return tensor;
  return WithContext(tensor.status(), absl::StrCat("variable ", Quoted(request.variable),
                                                   " in checkpoint ", Printable(path_)));
}

absl::StatusOr<Tensor> Checkpoint::ReadEntry(const CheckpointRequest& request, const Entry& entry) {
  const DType dtype = DecodeDType(entry.dtype);
  INLET_REQUIRE(dtype == request.dtype, "it is ", request.dtype, ", but ", Quoted(request.key),
                " is stored as ", dtype);
  INLET_REQUIRE(IsData(dtype), "restoring a ", dtype, " is not supported");
  Shape shape;
  for (const auto& dim : entry.shape.dim()) shape.push_back(dim.size());
  INLET_REQUIRE(shape.size() <= limits_.max_rank && ElementCount(shape),
                "the stored shape is negative or too large");
  INLET_ASSIGN_OR_RETURN(const Box wanted, ParseBox(request.slice, shape));
  INLET_REQUIRE(Fits(request.shape, wanted.size), "it has shape ", ShapeText(request.shape),
                ", but ", Quoted(request.key), " is stored with shape [",
                absl::StrJoin(wanted.size, ", "), "]");

  std::vector<Piece> pieces;
  if (entry.slices.empty()) pieces.push_back({std::string(request.key), Box::Whole(shape)});
  for (const proto::TensorSliceProto& slice : entry.slices) {
    INLET_ASSIGN_OR_RETURN(Box box, DecodeBox(slice, shape));
    if (ElementCount(Intersect(box, wanted).size) == 0) continue;
    pieces.push_back({SliceKey(request.key, slice), std::move(box)});
  }
  int64_t missing = ElementCount(wanted.size).value_or(0);
  std::vector<Tensor> values;
  for (const Piece& piece : pieces) {
    INLET_ASSIGN_OR_RETURN(values.emplace_back(),
                           ReadStored(piece.key, dtype, piece.box.size, request.variable));
    if (piece.box == wanted) return values.back();
    missing -= ElementCount(Intersect(piece.box, wanted).size).value_or(0);
    INLET_REQUIRE(missing >= 0, "the stored slices of ", Quoted(request.key), " overlap");
  }
  INLET_REQUIRE(missing == 0, "the stored slices of ", Quoted(request.key), " do not cover it");
  INLET_REQUIRE(
      ElementCount(wanted.size).value_or(0) <= limits_.max_allocated_bytes / ByteSize(dtype),
      "joining its slices takes more than the limit of ", limits_.max_allocated_bytes, " bytes");
  INLET_ASSIGN_OR_RETURN(Tensor joined, Tensor::Allocate(dtype, wanted.size));
  std::vector<bool> is_filled(joined.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    CopyShared(values[i], pieces[i].box, joined, wanted, is_filled);
  }
  // The sizes add up, so a gap means an overlap elsewhere.
  INLET_REQUIRE(std::ranges::count(is_filled, false) == 0, "the stored slices of ",
                Quoted(request.key), " overlap");
  return joined;
}

}  // namespace inlet
