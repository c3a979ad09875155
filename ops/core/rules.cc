#include "ops/core/rules.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/evaluator.h"
#include "ir/graph.h"

namespace inlet::core {
namespace {

// "operand 'x' of add".
std::string Describe(const TypeContext& c, int i) {
  const std::vector<std::string_view> names = DeclaredNames(c.op().operands);
  return absl::StrCat("operand '", names[std::min<size_t>(i, names.size() - 1)], "' of ",
                      c.op().name);
}

std::string Describe(DTypeSet set) {
  std::vector<std::string_view> kinds;
  if ((set & kBools) != 0) kinds.emplace_back("booleans");
  if ((set & kIntegers) == kIntegers) kinds.emplace_back("integers");
  if ((set & kIntegers) == kSignedInts) kinds.emplace_back("signed integers");
  if ((set & kFloats) != 0) kinds.emplace_back("floats");
  if ((set & kComplexes) != 0) kinds.emplace_back("complex numbers");
  if ((set & kStrings) != 0) kinds.emplace_back("strings");
  return absl::StrJoin(kinds, " or ");
}

absl::Status CheckExactly(const TypeContext& c, int i, DType dtype, int rank) {
  const Type& type = c.operand(i);
  INLET_REQUIRE(type.dtype() == dtype && (!type.has_rank() || type.rank() == rank), Describe(c, i),
                " must be a ", rank == 0 ? "scalar" : "vector", " of ", dtype, ", not ", type);
  return absl::OkStatus();
}

Dim Element(const TypeContext& c, int i, int64_t index) {
  if (const Tensor* constant = c.constant(i)) {
    return std::clamp(constant->IntAt(index), -Dim::kLargest, Dim::kLargest);
  }
  const Dims* content = c.operand(i).content();
  return content != nullptr ? (*content)[index] : Dim::Unknown();
}

Dims Elements(const TypeContext& c, int i, int64_t length) {
  Dims elements;
  for (int64_t index = 0; index < length; ++index) elements.push_back(Element(c, i, index));
  return elements;
}

Dim BroadcastSizes(Dim a, Dim b) {
  // Neither is negative, so a size of n - 2 equals one of max(n - 2, 0).
  if (a.kind() == Dim::Kind::kMax && a == Max(b, 0)) return b;
  if (b.kind() == Dim::Kind::kMax && b == Max(a, 0)) return a;
  return inlet::Broadcast(a, b);
}

}  // namespace

absl::Status CheckDType(const TypeContext& c, int i, DTypeSet allowed) {
  const DType dtype = c.operand(i).dtype();
  INLET_REQUIRE(dtype != DType::kUnknown, "the dtype of ", Describe(c, i),
                " is not known: it comes from an opaque call, which needs a type rule");
  INLET_REQUIRE(Contains(allowed, dtype), Describe(c, i), " must hold ", Describe(allowed),
                ", not ", dtype);
  return absl::OkStatus();
}

absl::Status CheckSameDType(const TypeContext& c, int i, int j) {
  const DType a = c.operand(i).dtype();
  const DType b = c.operand(j).dtype();
  if (a == b && IsData(a)) return absl::OkStatus();
  INLET_RETURN_IF_ERROR(CheckDType(c, i, kNumeric | kStrings));
  INLET_RETURN_IF_ERROR(CheckDType(c, j, kNumeric | kStrings));
  return Invalid("the operands of ", c.op().name, " differ in dtype: ", a, " and ", b);
}

absl::Status CheckRanked(const TypeContext& c, int i, int least) {
  const Type& type = c.operand(i);
  INLET_REQUIRE(type.has_rank(), "the rank of ", Describe(c, i), " is not known");
  INLET_REQUIRE(type.rank() >= least, Describe(c, i), " must have a rank of at least ", least,
                ", but is ", type);
  return absl::OkStatus();
}

absl::Status CheckRank(const TypeContext& c, int i, int rank) {
  INLET_RETURN_IF_ERROR(CheckRanked(c, i));
  INLET_REQUIRE(c.operand(i).rank() == rank, Describe(c, i), " must have rank ", rank, ", but is ",
                c.operand(i));
  return absl::OkStatus();
}

absl::Status CheckScalar(const TypeContext& c, int i, DType dtype) {
  return CheckExactly(c, i, dtype, 0);
}

absl::Status CheckAxis(int64_t axis, int64_t rank) {
  INLET_REQUIRE(axis >= 0 && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return absl::OkStatus();
}

absl::Status CheckAxes(absl::Span<const int64_t> axes, int64_t rank) {
  for (size_t i = 0; i < axes.size(); ++i) {
    INLET_RETURN_IF_ERROR(CheckAxis(axes[i], rank));
    if (i == 0) continue;
    INLET_REQUIRE(axes[i - 1] != axes[i], "axis ", axes[i], " is named twice");
    INLET_REQUIRE(axes[i - 1] < axes[i], "axes [", absl::StrJoin(axes, ", "), "] must ascend");
  }
  return absl::OkStatus();
}

absl::Status CheckLayout(std::string_view name, std::string_view layout,
                         std::initializer_list<std::string_view> choices) {
  INLET_REQUIRE(std::ranges::find(choices, layout) != choices.end(), "attribute ", Quoted(name),
                " must be one of ", absl::StrJoin(choices, ", "), ", not ", Quoted(layout));
  return absl::OkStatus();
}

absl::StatusOr<Dim> ScalarOperand(const TypeContext& c, int i) {
  INLET_RETURN_IF_ERROR(CheckScalar(c, i, DType::kInt64));
  return Element(c, i, 0);
}

absl::StatusOr<Dims> VectorOperand(const TypeContext& c, int i, int64_t length) {
  INLET_RETURN_IF_ERROR(CheckExactly(c, i, DType::kInt64, 1));
  const Dim actual = c.operand(i).dim(0);
  INLET_REQUIRE(!ProvablyDifferent(actual, length), Describe(c, i), " must have ", length,
                " elements, not ", actual);
  return Elements(c, i, length);
}

absl::StatusOr<std::optional<Dims>> ShapeOperand(const TypeContext& c, int i) {
  INLET_RETURN_IF_ERROR(CheckExactly(c, i, DType::kInt64, 1));
  const Dim length = c.operand(i).dim(0);
  if (!length.is_static()) return std::nullopt;
  INLET_REQUIRE(length.value() <= kHighestRank, Describe(c, i), " asks for rank ", length,
                ", which is past the limit");
  return Elements(c, i, length.value());
}

absl::Status CheckSizes(absl::Span<const Dim> sizes, std::string_view what) {
  for (const Dim size : sizes) {
    INLET_REQUIRE(!ProvablyLess(size, 0), what, " cannot be negative: ", ToString(sizes));
  }
  return absl::OkStatus();
}

absl::StatusOr<Dims> BroadcastDims(absl::Span<const Dim> a, absl::Span<const Dim> b) {
  const absl::Span<const Dim> longer = a.size() >= b.size() ? a : b;
  Dims dims(longer.begin(), longer.end());
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Dim x = a[a.size() - back];
    const Dim y = b[b.size() - back];
    INLET_REQUIRE(!x.is_static() || !y.is_static() || x == y || x == 1 || y == 1, "shapes ",
                  ToString(a), " and ", ToString(b), " do not broadcast: ", x, " against ", y);
    dims[dims.size() - back] = BroadcastSizes(x, y);
  }
  return dims;
}

// The content of a type is what is known of a small integer tensor's elements, as dimensions. The
// shape of a float32[batch, 8, n] has the content [batch, 8, n], and it must survive slicing and
// concatenating for a later reshape to know its result.
//
// A kernel cannot move symbols, but it can move their places in a list. So no operator needs a
// second rule for content. For `concat([batch, 8], [n])`:
//
//   1. List the elements of the moved operands:  elements = [batch, 8, n]
//   2. Replace each by its place in that list:   the operands become [0, 1] and [2]
//   3. Run the operator's own kernel on those:   it gives [0, 1, 2]
//   4. Look each place up again:                 the result's content is [batch, 8, n]
//
// A slice that reverses that result would give the places [2, 1, 0], and so [n, 8, batch].
Type WithMovedContent(const TypeContext& c, const Type& result, uint64_t moved) {
  if (c.operand_count() > std::numeric_limits<uint64_t>::digits) return result;
  const auto is_moved = [&](int i) { return (moved >> i & 1) != 0; };
  bool has_content = false;
  bool all_constant = true;
  for (int i = 0; i < c.operand_count(); ++i) {
    has_content |= is_moved(i) && c.operand(i).content() != nullptr;
    all_constant &= c.constant(i) != nullptr;
  }
  // Constants are about to be folded or evaluated.
  if (!has_content || all_constant || !IsSmall(result)) return result;

  Dims elements;
  std::vector<Tensor> operands;
  for (int i = 0; i < c.operand_count(); ++i) {
    const Type& type = c.operand(i);
    if (is_moved(i) ? !IsSmall(type) : c.constant(i) == nullptr) return result;
    if (!is_moved(i)) {
      operands.push_back(*c.constant(i));
      continue;
    }
    Ints places(type.ElementCount().value());
    std::iota(places.begin(), places.end(), elements.size());
    for (size_t k = 0; k < places.size(); ++k) {
      elements.push_back(type.content() != nullptr ? (*type.content())[k] : Dim::Unknown());
    }
    operands.push_back(Tensor::FromInts(DType::kInt16, *type.StaticShape(), places));
  }
  const auto results = EvaluateOp(c.op(), operands, c.attrs(), Limits());
  if (!results.ok()) return result;
  Dims content;
  for (const int64_t place : results->front().ToInts()) content.push_back(elements[place]);
  return result.WithContent(std::move(content));
}

bool IsSmall(const Type& type) {
  if (!std::ranges::all_of(type.dims(), &Dim::is_static)) return false;
  const Dim count = type.ElementCount();
  return count.is_static() && count.value() <= Type::kMaxContent &&
         ElementCount(*type.StaticShape()).has_value();
}

bool IsSize(Dim dim, const TypeContext& c) {
  if (ProvablyAtMost(0, dim)) return true;
  if (dim.is_static() || dim.is_unknown()) return false;
  // Searches upwards through the arithmetic on shapes, which is what has content.
  constexpr size_t kMostNodes = 32;
  absl::InlinedVector<const Node*, kMostNodes> queue;
  const auto proves = [&](const Type& type, const Node* producer) {
    if (type.content() != nullptr && producer != nullptr && !producer->is_boundary() &&
        queue.size() < kMostNodes && std::ranges::count(queue, producer) == 0) {
      queue.push_back(producer);
    }
    return std::ranges::any_of(type.dims(), [&](Dim size) {
      return !size.operands().empty() && ProvablyAtMost(size, dim);
    });
  };
  for (int i = 0; i < c.operand_count(); ++i) {
    if (proves(c.operand(i), c.producer(i))) return true;
  }
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const Value operand : queue[next]->operands()) {
      if (proves(operand.type(), operand.node())) return true;
    }
  }
  return false;
}

}  // namespace inlet::core
