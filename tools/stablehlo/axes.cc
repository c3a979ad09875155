// Operators that work along axes.

#include <limits>

#include "ops/idioms/idioms.h"
#include "tools/stablehlo/rules.h"

namespace inlet::stablehlo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The operation, and its identity. As an integer, an infinity saturates.
std::pair<std::string_view, double> MonoidOf(core::ReduceKind kind) {
  if (kind == core::ReduceKind::kProd) return {"multiply", 1};
  if (kind == core::ReduceKind::kMax) return {"maximum", -kInfinity};
  if (kind == core::ReduceKind::kMin) return {"minimum", kInfinity};
  if (kind == core::ReduceKind::kAny) return {"or", 0};
  if (kind == core::ReduceKind::kAll) return {"and", 1};
  return {"add", 0};
}

Ref Reduce(Writer& w, const Node& node) {
  const core::Reduce reduce(node);
  const Ref x = Precise(w, reduce.x());
  const auto [op, identity] = MonoidOf(reduce.kind());
  Shape kept = x.shape;
  for (size_t i = reduce.axes().size(); i-- > 0;) kept.erase(kept.begin() + reduce.axes()[i]);
  const Ref result = w.Apply("reduce", {x, w.Full({x.dtype}, identity)}, {x.dtype, kept},
                             "dimensions = " + ArrayText(reduce.axes()), {w.Combiner(op, x.dtype)});
  return w.Reshape(result, TypeOf(node.result()).shape);
}

bool IsNoMean(const Node& node) { return core::Reduce(node).kind() != core::ReduceKind::kMean; }

// A window as long as the axis, which compilers know as a scan.
Ref Cumulate(Writer& w, const Node& node) {
  const core::Cumulate cumulate(node);
  const Ref x = Precise(w, cumulate.x());
  const int64_t axis = cumulate.axis();
  const bool is_sum = cumulate.kind() == core::CumulateKind::kSum;
  const Ref identity = w.Full({x.dtype}, is_sum ? 0 : 1);
  Ints size(x.rank(), 1);
  size[axis] = x.shape[axis];
  Sliding sliding = Sliding::Plain(x.rank());
  (cumulate.reverse() ? sliding.high : sliding.low)[axis] = size[axis] - 1;
  Ref inclusive = ReduceWindow(w, is_sum ? "add" : "multiply", x, identity, size, sliding, x.shape);
  if (!cumulate.exclusive()) return inclusive;
  sliding.low[axis] = cumulate.reverse() ? -1 : 1;
  sliding.high[axis] = -sliding.low[axis];
  return w.Pad(inclusive, identity, sliding.low, sliding.high);
}

std::string_view FftType(core::FftKind kind) {
  if (kind == core::FftKind::kForward) return "FFT";
  if (kind == core::FftKind::kInverse) return "IFFT";
  return kind == core::FftKind::kReal ? "RFFT" : "IRFFT";
}

// StableHLO transforms the last axis.
Ref Fft(Writer& w, const Node& node) {
  const core::Fft fft(node);
  TensorType result = TypeOf(node.result());
  if (TypeOf(fft.x()).size() == 0) return w.Full(result, 0);
  Ints swap = idioms::Sequence(0, result.rank());
  std::swap(swap[fft.axis()], swap.back());
  std::swap(result.shape[fft.axis()], result.shape.back());
  const Ref x = w.Transpose(w.Use(fft.x()), swap);
  const int64_t length = fft.length() ? result.shape.back() : x.shape.back();
  const std::string attributes =
      absl::StrCat("fft_type = #stablehlo<fft_type ", FftType(fft.kind()),
                   ">, fft_length = ", ArrayText({length}));
  return w.Transpose(w.Apply("fft", {x}, result, attributes), swap);
}

constexpr Rule kRules[] = {
    {&core::kReduce, Reduce, IsNoMean},
    {&core::kCumulate, Cumulate},
    {&core::kFft, Fft},
};

}  // namespace

absl::Span<const Rule> AxisRules() { return kRules; }

Refs WriteTopK(Writer& w, const Node& node) {
  const Ref x = w.Use(node.operand(0));
  const int axis = x.rank() - 1;
  const Ref indices = w.Iota({DType::kInt64, x.shape}, axis);
  const auto outranks = [&](const Refs& in) -> Refs {
    const Ref &a = in[0], &b = in[1];
    if (!IsFloat(x.dtype)) return {w.Compare("GT", a, b)};
    // If `a` is NaN it is not at most `b`, and nothing outranks a NaN.
    return {w.Map("and", {w.Map("not", {w.Compare("LE", a, b)}), w.Compare("EQ", b, b)})};
  };
  Refs sorted = w.ApplyMany("sort", {x, indices}, {x, indices},
                            absl::StrCat("dimension = ", axis, " : i64, is_stable = true"),
                            {{{{x.dtype}, {x.dtype}, {indices.dtype}, {indices.dtype}}, outranks}});
  const Shape kept = TypeOf(node.result()).shape;
  for (Ref& ref : sorted) ref = w.Slice(ref, Shape(x.rank(), 0), kept, Shape(x.rank(), 1));
  return sorted;
}

Ref Precise(Writer& w, Value x) { return w.Convert(w.Use(x), idioms::WorkingDType(x.dtype())); }

}  // namespace inlet::stablehlo
