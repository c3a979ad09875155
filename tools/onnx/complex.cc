#include <algorithm>
#include <array>
#include <bit>

#include "ir/status.h"
#include "tools/onnx/rules.h"

// onnxruntime has no complex numbers, so each is two real tensors.
namespace inlet::onnx {
namespace {

Ref ZerosLike(Ref x) { return Apply("Expand", {Like(x, 0), ShapeOf(x)}); }

Parts Times(Parts x, Parts y) {
  return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
}

// Scaled, like Over, so that the squares do not overflow.
Ref Magnitude(Parts x) {
  const Ref large = Max(Abs(x.real), Abs(x.imag));
  const Ref small = Min(Abs(x.real), Abs(x.imag));
  const Ref ratio = Where(Equal(small, large), 1, small / large);
  return large * Sqrt(1 + ratio * ratio);
}

Parts Over(Parts x, Parts y) {
  const Ref size = Magnitude(y);
  const Parts product = Times(x, {y.real / size, -y.imag / size});
  return {product.real / size, product.imag / size};
}

Parts FromPolar(Ref size, Ref angle) { return {size * Cos(angle), size * Sin(angle)}; }
Parts Exponential(Parts x) { return FromPolar(Exp(x.real), x.imag); }
Parts Logarithm(Parts x) { return {Log(Magnitude(x)), Atan2(x.imag, x.real)}; }

Parts Fft(const Op& op) {
  const std::string& kind = op.attr("kind").s();
  const int64_t axis = op.attr("axis").i();
  Parts x = op.operands[0];
  if (kind == "inverse_real") {
    // The other bins are the conjugates of these.
    const Ref k = Iota(op[1]);
    const Ref bin = Min(k, op[1] - k);
    const Ref sign =
        Unsqueeze(Where(Equal(k, bin), Like(x.imag, 1), -1), Sequence(1, op.type().rank() - axis));
    x = {Gather(x.real, bin, axis), Gather(x.imag, bin, axis) * sign};
  }
  // For any length but a power of two, onnxruntime keeps four digits of a float32.
  const Dim length = (kind == "real" ? op.type() : op.result()).dim(axis);
  const bool exact = length.is_static() && std::has_single_bit<uint64_t>(length.value());
  // DFT wants a batch axis, and the parts in a last one.
  const auto part = [&](Ref y) { return Unsqueeze(exact ? y : Cast(y, DType::kFloat64), {0, -1}); };
  const Ref signal = x.imag ? Concat({part(x.real), part(x.imag)}, -1) : part(x.real);
  const Attributes mode = {{"inverse", kind.starts_with("inverse")}, {"onesided", kind == "real"}};
  const Ref spectrum = Squeeze(Apply("DFT", {signal, Ref(), axis + 1}, mode), {0});
  return {Gather(spectrum, 0, -1), Gather(spectrum, 1, -1)};
}

// Whether the node treats the real and the imaginary parts alike and apart.
bool IsLinear(const Node& node) {
  if (const auto reduce = node.As<core::Reduce>()) return reduce->kind() != core::ReduceKind::kProd;
  if (const auto scan = node.As<core::Cumulate>()) return scan->kind() != core::CumulateKind::kProd;
  if (const auto scatter = node.As<core::ScatterNd>()) {
    return scatter->combine() == core::Combine::kReplace ||
           scatter->combine() == core::Combine::kAdd;
  }
  constexpr std::array kLinear = {
      &core::kNeg,     &core::kAdd,     &core::kSub,        &core::kSelect,    &core::kEnsureShape,
      &core::kReshape, &core::kSqueeze, &core::kExpandDims, &core::kTranspose, &core::kBroadcast,
      &core::kConcat,  &core::kSlice,   &core::kPad,        &core::kTile,      &core::kGather,
      &core::kShape,   &core::kPut,     &core::kGatherNd,   &core::kResize};
  return std::ranges::find(kLinear, &node.op()) != kLinear.end();
}

// The node on real operands: the imaginary parts of those for which `imaginary` holds of the index.
Ref OnParts(Op op, absl::FunctionRef<bool(size_t)> imaginary) {
  for (size_t i = 0; i < op.operands.size(); ++i) {
    if (op.operands[i].imag && imaginary(i)) op.operands[i].real = op.operands[i].imag;
  }
  return ExportReal(op)[0];
}

Parts MatMul(const Op& op) {
  const auto product = [&](bool a, bool b) {
    return OnParts(op, [&](size_t i) { return i == 0 ? a : b; });
  };
  return {product(false, false) - product(true, true), product(false, true) + product(true, false)};
}

}  // namespace

Parts ExportComplex(const Op& op) {
  const Node& node = op.node;
  if (IsLinear(node)) return {ExportReal(op)[0], OnParts(op, [](size_t) { return true; })};
  if (node.Is(core::kFft)) return Fft(op);
  if (node.Is(core::kMatMul)) return MatMul(op);
  const Parts x = op.operands.empty() ? Parts() : op.operands.front();
  const Parts y = op.operands.empty() ? Parts() : op.operands.back();
  if (node.Is(core::kComplex)) {
    if (op.type(0) == op.type(1) && op.type().has_rank()) return {op[0], op[1]};
    return {Apply("Expand", {op[0], ShapeOf(op[1])}), Apply("Expand", {op[1], ShapeOf(op[0])})};
  }
  if (node.Is(core::kCast)) return {x.real, x.imag ? x.imag : ZerosLike(x.real)};
  if (node.Is(core::kReal)) return {x.real};
  if (node.Is(core::kImag)) return {x.imag};
  if (node.Is(core::kAbs)) return {Magnitude(x)};
  if (node.Is(core::kMul)) return Times(x, y);
  if (node.Is(core::kDiv)) return Over(x, y);
  if (node.Is(core::kEq)) return {Equal(x.real, y.real) & Equal(x.imag, y.imag)};
  if (node.Is(core::kNe)) return {~(Equal(x.real, y.real) & Equal(x.imag, y.imag))};
  if (node.Is(core::kExp)) return Exponential(x);
  if (node.Is(core::kLog)) return Logarithm(x);
  if (node.Is(core::kSqrt)) return FromPolar(Sqrt(Magnitude(x)), Atan2(x.imag, x.real) / 2);
  if (node.Is(core::kSign)) {
    const Ref size = Magnitude(x);
    const Ref divisor = Where(Equal(size, 0), 1, size);
    return {x.real / divisor, x.imag / divisor};
  }
  op.emitter.Fail(absl::UnimplementedError(
      absl::StrCat("onnxruntime has no complex ", node.op().name, "; compute it on the parts")));
  return {};
}

}  // namespace inlet::onnx
