#ifndef INLET_PASSES_REWRITE_CHANNELS_H_
#define INLET_PASSES_REWRITE_CHANNELS_H_

#include <optional>

#include "ir/graph.h"
#include "ops/core/builder.h"

namespace inlet {

// A value that nothing else shares, seen as the output channels of a convolution or a matmul.
struct Channels {
  Value value;
  int axis = 0;  // Of `value`.
  const Node* producer = nullptr;
  // Between the two, as after a convolution of one dimension; or null.
  const Node* view = nullptr;

  Dim count() const { return value.dim(axis); }
  // Whether `other` broadcasts to the value without widening it, and varies only by channel.
  bool Fits(Value other) const;
  // What the value is, given a new result of the producer.
  Value Restore(core::Builder& builder, Value produced) const;
};

// Only if the nodes lie in `region`.
std::optional<Channels> FindChannels(Value value, const Region& region);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_CHANNELS_H_
