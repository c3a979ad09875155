#include <limits>

#include "tools/onnx/kernels.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

// Where the elements of a resized axis lie, in float32 and by the very steps of core: the rounding
// decides which element is the nearest. With "half_pixel" they are still 0.5 too far.
Ref Places(std::string_view coordinates, Ref from, Ref to) {
  const auto real = [](Ref x) { return Cast(x, DType::kFloat32); };
  const Ref i = real(Iota(to));
  if (coordinates == "align_corners") return i * (real(from - 1) / real(Max(to - 1, 1)));
  return (coordinates == "half_pixel" ? i + 0.5 : i) * (real(from) / real(to));
}

Ref CubicWeights(Ref distance, double a) {
  return Where(distance <= 1, ((a + 2) * distance - (a + 3)) * distance * distance + 1,
               a * (((distance - 5) * distance + 8) * distance - 4));
}

Ref ResizeAxis(const Op& op, Ref x, int axis, Ref to) {
  const std::string& method = op.attr("method").s();
  const std::string& coordinates = op.attr("coordinates").s();
  const bool half_pixel = coordinates == "half_pixel";
  const Ref from = SizeOf(op[0], op.type(), axis);
  const auto inside = [&](Ref index) { return Min(Max(Cast(index, DType::kInt64), 0), from - 1); };
  Ref place = Places(coordinates, from, to);
  if (method == "nearest") {
    return Gather(x, inside(coordinates == "align_corners" ? RoundHalfUp(place) : place), axis);
  }
  // One row of taps for each element.
  place = Unsqueeze(half_pixel ? place - 0.5 : place, {1});
  const bool cubic = method == "cubic";
  const Ref steps = Cast(Like(x, cubic ? Ints{-1, 0, 1, 2} : Ints{0, 1}), DType::kFloat32);
  const Ref below = Floor(place);
  const Ref taps = Cast(below + steps, DType::kInt64);
  const Ref fraction = cubic ? Apply("Round", {(place - below) * 1024}) / 1024 : place - below;
  const Ref distance = Abs(steps - fraction);
  Ref weights = cubic ? CubicWeights(distance, half_pixel ? -0.5 : -0.75) : 1 - distance;
  if (cubic && half_pixel) {
    weights = Where(Equal(taps, inside(taps)), weights, 0);
    weights = weights / Reduce("ReduceSum", weights, {1}, true);
  }
  weights = Unsqueeze(Cast(weights, x.dtype()), Sequence(2, 5 - axis));
  return Reduce("ReduceSum", Gather(x, inside(taps), axis) * weights, {axis + 1});
}

// The whole factor by which an axis grows, if it is small enough to be safe from rounding; else 0.
double SmallFactor(Dim from, Dim to) {
  for (int factor = 1; factor <= 8; ++factor) {
    if (from * factor == to) return factor;
  }
  return 0;
}

Ref Resize(const Op& op) {
  const int axis = op.attr("layout").s() == "NCHW" ? 2 : 1;
  const std::string& method = op.attr("method").s();
  const std::string& coordinates = op.attr("coordinates").s();
  const Ref x = Precise(op[0]);
  const bool native = Kernel::Of("Resize").Has(x.dtype());
  std::vector<double> factors(4, 1);
  for (int i : {axis, axis + 1}) factors[i] = SmallFactor(op.type().dim(i), op.result().dim(i));
  const Ref scales = factors[axis] * factors[axis + 1] == 0
                         ? Ref()
                         : op.emitter.Constant(Tensor::FromDoubles(DType::kFloat32, {4}, factors));
  if (native && method == "nearest" && scales && coordinates != "align_corners") {
    return Apply("Resize", {x, Ref(), scales},
                 {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  }
  if (native && method == "linear") {
    Ref sizes = Concat({ShapeOf(x, op.type(), 0, axis), op[1], ShapeOf(x, op.type(), axis + 2)});
    // ONNX's checker must see how many there are, also in a loop, where it knows few shapes.
    if (sizes.constant() == nullptr) sizes = Apply("GatherElements", {sizes, Sequence(0, 4)});
    return Apply("Resize", {x, Ref(), scales, scales ? Ref() : sizes},
                 {{"coordinate_transformation_mode", coordinates}, {"mode", "linear"}});
  }
  return ResizeAxis(op, ResizeAxis(op, x, axis, Entries(op[1], {0})), axis + 1,
                    Entries(op[1], {1}));
}

// Of boxes [n, 4] with one box [1, 4].
Ref IntersectionOverUnion(Ref boxes, Ref box) {
  const auto corner = [](Ref x, int64_t i) { return Slice(x, 1, Ints{2 * i}, Ints{2 * i + 2}); };
  const auto low = [&](Ref x) { return Min(corner(x, 0), corner(x, 1)); };
  const auto high = [&](Ref x) { return Max(corner(x, 0), corner(x, 1)); };
  const auto area = [](Ref from, Ref to) { return Reduce("ReduceProd", Max(to - from, 0), {1}); };
  const Ref low_a = low(boxes), high_a = high(boxes), low_b = low(box), high_b = high(box);
  const Ref shared = area(Max(low_a, low_b), Min(high_a, high_b));
  return Where(shared > 0, shared / (area(low_a, high_a) + area(low_b, high_b) - shared), 0);
}

// Each trip takes the best candidate and brings its score up to date with the boxes selected since
// its last turn. It is selected if that changes nothing. Those that are out have the score -inf.
Refs SoftNms(const Op& op) {
  const Ref boxes = Precise(op[0]), scores = Precise(op[1]);
  const Ref iou_threshold = Precise(op[3]), threshold = Precise(op[4]);
  const Ref sigma = op[5] ? Precise(op[5]) : Like(scores, 0);
  const auto goes_on = [&](Ref live, Ref selected) {
    return Any(live > threshold) & (ToScalar(ShapeOf(selected)) < op[2]);
  };
  const auto in_or_out = [&](Ref score) { return Where(score > threshold, score, -kInfinity); };
  const Ref none = Like(scores, Ints{});
  const Ref zeros = Apply("Expand", {Like(none, 0), ShapeOf(scores)});
  const Refs initial = {none, Cast(none, scores.dtype()), in_or_out(scores), zeros};
  Refs results = op.emitter.Loop({}, goes_on(scores, none), initial, [&](Ref, const Refs& state) {
    const Ref selected = state[0], selected_scores = state[1], live = state[2], compared = state[3];
    const Ref best = Apply("ArgMax", {live});
    const Ref news = Slice(selected, 0, Gather(compared, best), Ints{kEnd});
    const Ref iou = IntersectionOverUnion(Gather(boxes, news), Gather(boxes, best));
    const Ref before = Gather(live, best);
    const Ref after =
        Where(sigma > 0, before * Reduce("ReduceProd", Exp(-0.5 / sigma * iou * iou), {0}),
              Where(Any(iou > iou_threshold), -kInfinity, before));
    const Ref stands = Equal(after, before);
    const auto append = [&](Ref list, Ref entry) {
      return Concat({list, Slice(entry, 0, Ints{0}, Cast(stands, DType::kInt64))});
    };
    const Refs next = {
        append(selected, best), append(selected_scores, after),
        Apply("ScatterElements", {live, best, Where(stands, -kInfinity, in_or_out(after))}),
        Apply("ScatterElements", {compared, best, ShapeOf(selected)})};
    return Emitter::Trip{.again = goes_on(next[2], next[0]), .carried = next};
  });
  return {results[0], results[1]};
}

Refs Nms(const Op& op) {
  const Tensor* sigma = op[5] ? op[5].constant() : nullptr;
  const bool hard = !op[5] || (sigma != nullptr && sigma->DoubleAt(0) <= 0);
  if (!hard || op[0].dtype() == DType::kFloat64) return SoftNms(op);
  // onnxruntime reserves room for `max_count` boxes.
  const Ref count = Min(SizeOf(op[1], op.type(1), 0), op[2]);
  const Ref triples =
      Apply("NonMaxSuppression", {Unsqueeze(op[0], {0}), Unsqueeze(op[1], {0, 1}), count,
                                  Unsqueeze(op[3], {0}), Unsqueeze(op[4], {0})});
  const Ref indices = Gather(triples, 2, 1);
  return {indices, Gather(op[1], indices)};
}

constexpr Rule kRules[] = {{&core::kResize, Resize}, {.op = &core::kNms, .formulas = Nms}};

}  // namespace

absl::Span<const Rule> ImageRules() { return kRules; }

}  // namespace inlet::onnx
