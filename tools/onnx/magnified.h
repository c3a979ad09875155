#ifndef INLET_TOOLS_ONNX_MAGNIFIED_H_
#define INLET_TOOLS_ONNX_MAGNIFIED_H_

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace inlet::onnx {

// The floats that need all their digits even when they are tiny. An error of 1e-7 in a sigmoid is
// lost among the terms of a convolution, but ruins its logarithm, its inverse or its rank.
class Magnified {
 public:
  explicit Magnified(const Module& module);

  bool Contains(Value value) const {
    return value.id() < needs_.size() && needs_[value.id()] != Need::kNone;
  }

 private:
  // A need passes from results back to operands. Only that of a logarithm passes through the long
  // sums of convolutions, matrix products and loops.
  enum class Need : uint8_t { kNone, kNear, kFar };

  void Mark(Value value, Need need);
  void PassBack(Value value);

  std::vector<Need> needs_;  // By the id of the value.
  std::vector<Value> pending_;
};

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_MAGNIFIED_H_
