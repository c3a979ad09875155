#include <algorithm>
#include <limits>

#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

Ints MaybeEmpty(const Type& type, Ints axes) {
  std::erase_if(axes, [&](int64_t axis) { return ProvablyLess(0, type.dim(axis)); });
  return axes;
}

// With an `element` in each of `axes` that is empty.
Ref FillEmpty(Ref x, int rank, const Ints& axes, Ref element) {
  if (axes.empty()) return x;
  const Ref missing = Cast(Equal(Entries(ShapeOf(x), axes), 0), DType::kInt64);
  return Pad(x, rank, axes, Concat({Ints(axes.size(), 0), missing}), element);
}

// onnxruntime lets a NaN lose, gives 0 for no integers, and is wrong on 64-bit ones.
Ref Extreme(const Op& op, bool largest) {
  const Ints& axes = op.attr("axes").ints();
  const bool keep = op.attr("keep_dims").b();
  const std::string_view name = largest ? "ReduceMax" : "ReduceMin";
  Ref x = Precise(op[0]);
  if (IsFloat(x.dtype())) {
    return Reduce(name, x, axes, keep) + Reduce("ReduceSum", NanOrZero(x), axes, keep);
  }
  x = FillEmpty(x, op.type().rank(), MaybeEmpty(op.type(), axes), largest ? Lowest(x) : Highest(x));
  if (ByteSize(x.dtype()) < 8) return Reduce(name, x, axes, keep);
  for (const int64_t axis : axes) {
    const Ref place = Apply(largest ? "ArgMax" : "ArgMin", {SignedOrder(x)}, {{"axis", axis}});
    x = Apply("GatherElements", {x, place}, {{"axis", axis}});
  }
  return keep ? x : Squeeze(x, axes);
}

Ref ExportReduce(const Op& op) {
  const std::string& kind = op.attr("kind").s();
  const Ints& axes = op.attr("axes").ints();
  if (axes.empty()) return op[0];
  const auto reduce = [&](std::string_view name, Ref x) {
    return Reduce(name, x, axes, op.attr("keep_dims").b());
  };
  if (kind == "sum") return reduce("ReduceSum", op[0]);
  if (kind == "prod") return reduce("ReduceProd", op[0]);
  if (kind == "any") return reduce("ReduceMax", op[0]);
  if (kind == "all") return ~reduce("ReduceMax", ~op[0]);
  if (kind != "mean") return Extreme(op, kind == "max");
  // ReduceMean has no NaN for nothing, and overflows on integers.
  const Ref x = Precise(op[0]);
  if (IsFloat(x.dtype()) && MaybeEmpty(op.type(), axes).empty()) return reduce("ReduceMean", x);
  const Ref count = Reduce("ReduceProd", Entries(ShapeOf(x, op.type()), axes), {0});
  if (IsFloat(x.dtype())) return reduce("ReduceSum", x) / Cast(count, x.dtype());
  const DType wide = IsSigned(x.dtype()) ? DType::kInt64 : DType::kUInt64;
  return reduce("ReduceSum", Cast(x, wide)) / Cast(Max(count, 1), wide);
}

Ref ArgReduce(const Op& op) {
  const bool largest = op.attr("kind").s() == "max";
  Ref x = SignedOrder(Precise(op[0]));
  if (IsFloat(x.dtype())) x = Where(IsNan(x), largest ? Lowest(x) : Highest(x), x);
  return Apply(largest ? "ArgMax" : "ArgMin", {x},
               {{"axis", op.attr("axis")}, {"keepdims", false}});
}

Ref Cumulate(const Op& op) {
  const int64_t axis = op.attr("axis").i();
  const bool exclusive = op.attr("exclusive").b();
  const bool reverse = op.attr("reverse").b();
  if (op.attr("kind").s() == "sum") {
    return Apply("CumSum", {op[0], axis}, {{"exclusive", exclusive}, {"reverse", reverse}});
  }
  const auto flip = [&](Ref x) {
    return reverse ? Apply("Slice", {x, Ints{-1}, Ints{-kEnd}, Ints{axis}, Ints{-1}}) : x;
  };
  // A leading 1 gives the loop a trip, and the exclusive product its start.
  const Ref factors = Pad(flip(Precise(op[0])), op.type().rank(), {axis}, Ints{1, 0}, 1);
  const Ref trips = ToScalar(SizeOf(factors, {}, axis));
  const Refs results =
      op.emitter.Loop(trips, {}, {Gather(factors, 0, axis)}, [&](Ref trip, const Refs& carried) {
        const Ref product = carried[0] * Gather(factors, trip, axis);
        return Emitter::Trip{.carried = {product}, .rows = {product}};
      });
  const Ref products = MoveAxis(results[1], op.type().rank(), 0, axis);
  return flip(Slice(products, axis, Ints{exclusive ? 0 : 1}, Ints{exclusive ? -1 : kEnd}));
}

Refs TopK(const Op& op) {
  Ref key = SignedOrder(op[0]);
  if (IsFloat(key.dtype())) {
    // NaN ranks above infinity.
    const Ref wide = Cast(key, DType::kFloat64);
    key = Where(IsNan(wide), kInfinity, Min(wide, std::numeric_limits<double>::max()));
  }
  // onnxruntime crashes without a row.
  const Ints open = MaybeEmpty(op.type(), Sequence(0, op.type().rank() - 1));
  Ref indices = ApplyAll(
      "TopK", {FillEmpty(key, op.type().rank(), open, Like(key, 0)), Unsqueeze(op[1], {0})})[1];
  if (!open.empty()) {
    indices = Apply("Slice", {indices, Ints(open.size(), 0), Entries(ShapeOf(key), open), open});
  }
  return {Apply("GatherElements", {op[0], indices}, {{"axis", -1}}), indices};
}

Refs Unique(const Op& op) {
  const auto unique = [](Ref x) { return ApplyAll("Unique", {x}, {{"sorted", false}}); };
  Ref key = op[0];
  if (IsFloat(key.dtype())) {
    // Each NaN gets a number of its own.
    const Ref nan = IsNan(key);
    key = Where(nan, -1 - Iota(ShapeOf(key)), unique(Where(nan, 0, key))[2]);
  }
  const Refs found = unique(key);
  return {Gather(op[0], found[1]), found[2], found[3]};
}

// A binary search for all values at once.
Ref SearchSorted(const Op& op) {
  const Ref shape = ShapeOf(op[1], op.type(1));
  const Ref size = SizeOf(op[0], op.type(), 1);
  const Refs bounds = {Apply("Expand", {Like(size, 0), shape}), Apply("Expand", {size, shape})};
  return op.emitter.Loop({}, ToScalar(size) > 0, bounds, [&](Ref, const Refs& carried) {
    const Ref middle = (carried[0] + carried[1]) / 2;
    const Ref probe = Apply("GatherElements", {op[0], Min(middle, size - 1)}, {{"axis", 1}});
    const Ref beyond =
        (op.attr("right").b() ? ~(op[1] < probe) : probe < op[1]) & (carried[0] < carried[1]);
    const Ref low = Where(beyond, middle + 1, carried[0]);
    const Ref high = Where(beyond, carried[1], middle);
    return Emitter::Trip{.again = Any(low < high), .carried = {low, high}};
  })[0];
}

constexpr Rule kRules[] = {
    {&core::kReduce, ExportReduce},
    {&core::kArgReduce, ArgReduce},
    {&core::kCumulate, Cumulate},
    {&core::kSoftmax, [](const Op& op) { return Apply("Softmax", {op[0]}, op.node.attrs()); }},
    {&core::kLogSoftmax,
     [](const Op& op) { return Apply("LogSoftmax", {op[0]}, op.node.attrs()); }},
    {&core::kSearchSorted, SearchSorted},
    {.op = &core::kTopK, .formulas = TopK},
    {.op = &core::kUnique, .formulas = Unique},
};

}  // namespace

absl::Span<const Rule> AxisRules() { return kRules; }

}  // namespace inlet::onnx
