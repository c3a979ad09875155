#ifndef INLET_OPS_CORE_RULES_H_
#define INLET_OPS_CORE_RULES_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/status.h"
#include "ir/type_context.h"
#include "ops/core/dispatch.h"

// The checks that type rules share. Messages call operand `i` by the name that its operator
// declares.
namespace inlet::core {

absl::Status CheckDType(const TypeContext& c, int i, DTypeSet allowed);
absl::Status CheckSameDType(const TypeContext& c, int i, int j);
// The rank is known, and at least `least`.
absl::Status CheckRanked(const TypeContext& c, int i, int least = 0);
// The rank is known, and is `rank`.
absl::Status CheckRank(const TypeContext& c, int i, int rank);
// Of exactly this dtype, and of rank 0 if the rank is known.
absl::Status CheckScalar(const TypeContext& c, int i, DType dtype);

// No tensor has more axes, whatever the limits.
inline constexpr int kHighestRank = 254;
// The rank, for an operator that can do without knowing it.
inline int AxisLimit(const Type& type) { return type.has_rank() ? type.rank() : kHighestRank; }
// In [0, rank).
absl::Status CheckAxis(int64_t axis, int64_t rank);
// Each in [0, rank), and strictly ascending.
absl::Status CheckAxes(absl::Span<const int64_t> axes, int64_t rank);
// The attribute `name`, whose value is `layout`, is one of the `choices` that suit the rank.
absl::Status CheckLayout(std::string_view name, std::string_view layout,
                         std::initializer_list<std::string_view> choices);

// The value of an int64 scalar operand, which may be unknown.
absl::StatusOr<Dim> ScalarOperand(const TypeContext& c, int i);
// The elements, which may be unknown, of an int64 vector operand that must have `length` of them.
// Like ScalarOperand, it clamps a constant to what a Dim can hold.
absl::StatusOr<Dims> VectorOperand(const TypeContext& c, int i, int64_t length);
// The same for a vector of any length; null if that is unknown.
absl::StatusOr<std::optional<Dims>> ShapeOperand(const TypeContext& c, int i);
// None is known to be negative.
absl::Status CheckSizes(absl::Span<const Dim> sizes, std::string_view what);

// NumPy's broadcasting.
absl::StatusOr<Dims> BroadcastDims(absl::Span<const Dim> a, absl::Span<const Dim> b);

// For an operator that only rearranges the elements of some operands: `result`, with the content
// that it gets from theirs. Bit i of `moved` is set if operand i is one of those. The other
// operands must be constants, or the result has no content.
Type WithMovedContent(const TypeContext& c, const Type& result, uint64_t moved = 1);

// Whether values of `type` are small enough to carry content.
bool IsSmall(const Type& type);

// Whether `dim` is not negative whenever this node runs. That may follow from a tensor that must
// have been computed by then: if an operand is the shape of a float32[n - 4], then n is at least 4.
// Such a fact is true only below that tensor, so it is never stored with the symbols.
bool IsSize(Dim dim, const TypeContext& c);

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_RULES_H_
