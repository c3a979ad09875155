#ifndef INLET_OPS_COMPOSITE_RULES_H_
#define INLET_OPS_COMPOSITE_RULES_H_

#include <string_view>

#include "ir/status.h"
#include "ops/composite/composites.h"
#include "ops/idioms/idioms.h"

// What the definitions of composites share.
namespace inlet::composite {

// The type rule of a composite that asks only for floats, of one dtype.
inline absl::Status CheckFloats(Operands in, const Attributes& /*unused*/ = {}) {
  for (const Value operand : in) {
    INLET_REQUIRE(IsFloat(operand.dtype()), "needs floats, not ", operand.dtype());
    INLET_REQUIRE(operand.dtype() == in[0].dtype(), "cannot mix ", in[0].dtype(), " and ",
                  operand.dtype());
  }
  return absl::OkStatus();
}

// The rank of `x` is known, and it may have these sizes, of which kAnySize matches any.
inline constexpr Dim kAnySize = Dim::Unknown();
inline absl::Status CheckType(Value x, std::string_view what, DType dtype, const Dims& dims) {
  const Type wanted(dtype, dims);
  INLET_REQUIRE(x.dtype() == dtype && x.rank() == wanted.rank() && Compatible(x.type(), wanted),
                what, " must be ", wanted, ", but is ", x.type());
  return absl::OkStatus();
}

// A composite without attributes that applies `formula` to each element of a tensor of floats.
template <Value (*formula)(core::Builder&, Value)>
constexpr CompositeDef OfEachFloat(std::string_view name, std::string_view doc) {
  return {.name = name,
          .operands = "x",
          .doc = doc,
          .is_elementwise = true,
          .check = CheckFloats,
          .decompose = [](core::Builder& b, Operands in, const Attributes&) {
            return Values{formula(b, in[0])};
          }};
}

#define INLET_X_HOLDS_FLOATS "\n\n(C1) `x` holds floats."

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_RULES_H_
