// Complex arithmetic on pairs of real tensors. Each result is put together by a `complex` node,
// which the next decomposition looks through. So a complex value survives only where it enters or
// leaves the graph, a branch, a loop or an `fft`.

#include <numbers>

#include "passes/decompose/families.h"
#include "passes/rewrite/match.h"

namespace inlet::decompose {
namespace {

struct Parts {
  Value real;
  Value imag;
};

// Both have the shape of `z`.
Parts PartsOf(Builder& b, Value z) {
  const Node* pair = z.DefinedBy(core::kComplex);
  if (pair == nullptr) return {b.Real(z), b.Imag(z)};
  const Value real = pair->operand(0), imag = pair->operand(1);
  if (real.rank() >= 0 && real.type() == imag.type()) return {real, imag};
  const Value shape = b.ShapeOf(b.Add(real, imag));
  return {b.Broadcast(real, shape), b.Broadcast(imag, shape)};
}

Value Whole(Builder& b, Parts z) { return b.Complex(z.real, z.imag); }
Value FromPolar(Builder& b, Value size, Value angle) {
  return b.Complex(b.Mul(size, b.Cos(angle)), b.Mul(size, b.Sin(angle)));
}
Value Angle(Builder& b, Parts z) { return b.Binary(core::kAtan2, z.imag, z.real); }

// Scaled by the larger part, so that the squares do not overflow.
Value Magnitude(Builder& b, Parts z) {
  const Value real = b.Abs(z.real), imag = b.Abs(z.imag);
  const Value large = b.Max(real, imag), small = b.Min(real, imag);
  const Value ratio = b.Select(b.Eq(small, large), 1, b.Div(small, large));
  return b.Mul(large, b.Sqrt(b.Add(b.Square(ratio), 1)));
}

Parts Scaled(Builder& b, Parts z, Value divisor) {
  return {b.Div(z.real, divisor), b.Div(z.imag, divisor)};
}

// `op` is `mul` or `matmul`.
Parts Times(Builder& b, Parts x, Parts y, const OpDef& op, const Attributes& attributes = {}) {
  const auto times = [&](Value p, Value q) { return b.Apply1(op, {p, q}, attributes); };
  return {b.Sub(times(x.real, y.real), times(x.imag, y.imag)),
          b.Add(times(x.real, y.imag), times(x.imag, y.real))};
}

Value Over(Builder& b, Parts x, Parts y) {
  const Value size = Magnitude(b, y);
  const Parts direction = Scaled(b, {y.real, b.Neg(y.imag)}, size);
  return Whole(b, Scaled(b, Times(b, x, direction, core::kMul), size));
}

// The bins that a real signal leaves out are the conjugates of those that it has.
Value InverseRealFft(Builder& b, core::Fft fft) {
  const Parts z = PartsOf(b, fft.x());
  const Value k = b.Iota(fft.length());
  const Value bin = b.Min(k, b.Sub(fft.length(), k));
  const Value sign = b.Select(b.Eq(k, bin), b.Scalar(1, z.imag.dtype()), -1);
  const Value imag =
      b.Mul(b.Gather(z.imag, bin, fft.axis()),
            idioms::AlongAxis(b, sign, static_cast<int>(fft.axis()), b.Rank(z.imag)));
  return b.Real(b.Fft("inverse", b.Complex(b.Gather(z.real, bin, fft.axis()), imag), fft.axis()));
}

// A product with the matrix of the roots of unity, in quadratic time.
Value Fft(Builder& b, core::Fft fft) {
  if (fft.kind() == core::FftKind::kInverseReal) return InverseRealFft(b, fft);
  const bool inverse = fft.kind() == core::FftKind::kInverse;
  const DType dtype = fft.node().result().dtype();
  const Value n = SizeOf(b, fft.x(), fft.axis());
  const Value bins = fft.kind() == core::FftKind::kReal ? b.Add(b.Div(n, 2), 1) : n;
  const Value powers = b.Mod(b.Mul(b.ExpandDims(b.Iota(n), {1}), b.Iota(bins)), b.Max(n, 1));
  const Value length = b.Cast(n, RealPart(dtype));
  const Value step = b.Div((inverse ? 2 : -2) * std::numbers::pi, length);
  const Value size = inverse ? b.Div(1, length) : b.Scalar(1, length.dtype());
  const Value roots = FromPolar(b, size, b.Mul(b.Cast(powers, length.dtype()), step));
  const Value rows = b.ExpandDims(b.MoveAxis(b.Cast(fft.x(), dtype), fft.axis(), -1), {0});
  return b.MoveAxis(b.Squeeze(b.MatMul(rows, roots), {0}), -1, fft.axis());
}

// In memory, a complex number is its real part and then its imaginary part.
Value BitcastParts(Builder& b, Value x, DType dtype) {
  const int from = ByteSize(x.dtype()), to = ByteSize(dtype);
  const Value outer = from < to ? b.SliceAxis(b.ShapeOf(x), 0, 0, -1) : b.ShapeOf(x);
  const Value shape = from > to ? b.Vector({outer, from / to}) : outer;
  if (IsComplex(x.dtype())) {
    const Parts z = PartsOf(b, x);
    x = b.Stack({idioms::Flatten(b, z.real), idioms::Flatten(b, z.imag)}, 1);
  }
  const int pieces = ByteSize(RealPart(dtype)) / ByteSize(x.dtype());
  x = b.Bitcast(pieces > 1 ? b.Reshape(x, {-1, pieces}) : x, RealPart(dtype));
  if (!IsComplex(dtype)) return b.Reshape(x, shape);
  const Value pairs = b.Reshape(x, {-1, 2});
  return b.Complex(b.Reshape(b.Gather(pairs, 0, 1), shape),
                   b.Reshape(b.Gather(pairs, 1, 1), shape));
}

// Whether the node treats the real and the imaginary parts alike and apart.
bool IsLinear(const Node& node) {
  if (const auto reduce = node.As<core::Reduce>()) return reduce->kind() != core::ReduceKind::kProd;
  if (const auto sum = node.As<core::Cumulate>()) return sum->kind() == core::CumulateKind::kSum;
  if (const auto scatter = node.As<core::ScatterNd>()) {
    return scatter->combine() != core::Combine::kMul;
  }
  return IsAnyOf(node, {&core::kNeg, &core::kAdd, &core::kSub, &core::kSelect, &core::kEnsureShape,
                        &core::kReshape, &core::kSqueeze, &core::kExpandDims, &core::kTranspose,
                        &core::kBroadcast, &core::kConcat, &core::kSlice, &core::kPad, &core::kTile,
                        &core::kGather, &core::kPut, &core::kResize, &core::kGatherNd});
}

Value OnEachPart(Builder& b, const Node& node) {
  Values reals, imags;
  for (const Value operand : node.operands()) {
    const Parts z = IsComplex(operand.dtype()) ? PartsOf(b, operand) : Parts{operand, operand};
    reals.push_back(z.real);
    imags.push_back(z.imag);
  }
  return Whole(
      b, {b.Apply1(node.op(), reals, node.attrs()), b.Apply1(node.op(), imags, node.attrs())});
}

}  // namespace

Value OfComplex(Builder& b, const Node& node) {
  const Value first = node.operand(0);
  const DType dtype = node.result().dtype();
  if (IsLinear(node)) return OnEachPart(b, node);
  if (const auto fft = node.As<core::Fft>()) return Fft(b, *fft);
  if (node.Is(core::kBitcast)) return BitcastParts(b, first, dtype);
  if (!IsComplex(first.dtype())) {
    if (!node.Is(core::kCast)) return {};
    const Value real = b.Cast(first, RealPart(dtype));
    return b.Complex(real, b.FullLike(real, 0));
  }
  const bool takes_part = node.Is(core::kReal) || node.Is(core::kImag);
  if (takes_part && first.DefinedBy(core::kComplex) == nullptr) return {};
  const Parts x = PartsOf(b, first);
  const auto y = [&] { return PartsOf(b, node.operand(1)); };
  if (takes_part) return node.Is(core::kReal) ? x.real : x.imag;
  if (node.Is(core::kShape)) return b.ShapeOf(x.real);
  if (node.Is(core::kCast) && !IsComplex(dtype)) return x.real;
  if (node.Is(core::kCast)) {
    return b.Complex(b.Cast(x.real, RealPart(dtype)), b.Cast(x.imag, RealPart(dtype)));
  }
  if (node.Is(core::kAbs)) return Magnitude(b, x);
  if (node.Is(core::kMul) || node.Is(core::kMatMul)) {
    return Whole(b, Times(b, x, y(), node.op(), node.attrs()));
  }
  if (node.Is(core::kDiv)) return Over(b, x, y());
  if (node.Is(core::kEq)) return b.And(b.Eq(x.real, y().real), b.Eq(x.imag, y().imag));
  if (node.Is(core::kNe)) return b.Not(b.Eq(first, node.operand(1)));
  if (node.Is(core::kExp)) return FromPolar(b, b.Exp(x.real), x.imag);
  if (node.Is(core::kLog)) return b.Complex(b.Log(Magnitude(b, x)), Angle(b, x));
  if (node.Is(core::kSqrt)) return FromPolar(b, b.Sqrt(Magnitude(b, x)), b.Div(Angle(b, x), 2));
  if (node.Is(core::kSign)) {
    const Value size = Magnitude(b, x);
    return Whole(b, Scaled(b, x, b.Select(b.Eq(size, 0), 1, size)));
  }
  return {};
}

}  // namespace inlet::decompose
