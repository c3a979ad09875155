#ifndef INLET_OPS_IDIOMS_SAMPLER_H_
#define INLET_OPS_IDIOMS_SAMPLER_H_

#include "absl/functional/function_ref.h"
#include "ops/core/builder.h"

namespace inlet::idioms {

// Reads NHWC images at computed coordinates, and gives `fill` outside them. `batch` says which
// image, and broadcasts with the float32 coordinates to [count, height, width]; results have the
// channels after that.
class Sampler {
 public:
  Sampler(core::Builder& b, Value images, Value batch, Value fill)
      : b_(b), images_(images), batch_(batch), fill_(fill) {}

  // `value` where the coordinates are inside the images, and elsewhere `fill`.
  Value Inside(Value y, Value x, Value value, core::Operand fill);
  Value Nearest(Value y, Value x);
  Value Bilinear(Value y, Value x);

 private:
  Value Within(Value place, int axis);
  Value AtWholeCoordinates(Value y, Value x);
  Value Blend(Value place, absl::FunctionRef<Value(Value)> read);

  core::Builder& b_;
  Value images_, batch_, fill_;
};

}  // namespace inlet::idioms

#endif  // INLET_OPS_IDIOMS_SAMPLER_H_
