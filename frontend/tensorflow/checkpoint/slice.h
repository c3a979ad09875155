#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_SLICE_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_SLICE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/tensor.h"
#include "proto/checkpoint.pb.h"

namespace inlet {

// A part of a partitioned tensor.
struct Box {
  Shape start;
  Shape size;

  static Box Whole(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }
  friend bool operator==(const Box& a, const Box& b) = default;
};

// Fails unless `slice` lies within `shape`.
absl::StatusOr<Box> DecodeBox(const proto::TensorSliceProto& slice, const Shape& shape);

// Reads a restore operation's "10 4 0,5:-": a shape, which must be `shape`, and each axis's start
// and length. An empty text means the whole tensor.
absl::StatusOr<Box> ParseBox(std::string_view text, const Shape& shape);

// The key under which a checkpoint stores this slice of the tensor `key`.
std::string SliceKey(std::string_view key, const proto::TensorSliceProto& slice);

// Its sizes are 0 where the two do not meet.
Box Intersect(const Box& a, const Box& b);

// Copies what the boxes share from `source`, which holds `from`, to `target`, which holds `to`.
// `is_filled` has a flag for each element of `target`, and those that are written get set.
void CopyShared(const Tensor& source, const Box& from, Tensor& target, const Box& to,
                std::vector<bool>& is_filled);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_SLICE_H_
