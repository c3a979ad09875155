#include <vector>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// A real transform goes from reals to half of the bins, and its inverse goes back.
struct Transform {
  bool inverse, real;
};
constexpr Transform kForward = {.inverse = false, .real = false};
constexpr Transform kInverse = {.inverse = true, .real = false};
constexpr Transform kReal = {.inverse = false, .real = true};
constexpr Transform kInverseReal = {.inverse = true, .real = true};

// Cuts `axis` down to `length` elements, or pads it with zeros.
Value Fit(Lowering& op, Value x, int axis, Value length) {
  if (!op.ok()) return {};
  const Value cut = op.SliceAxis(x, axis, 0, length);
  std::vector<Operand> missing(x.rank(), 0);
  missing[axis] = op.Sub(length, cut.dim(axis));
  return EnsureSize(op, op.Pad(cut, Ints(x.rank(), 0), missing), axis, length);
}

Value Fft(Lowering& op, Transform transform, const Ints& axes) {
  const auto [inverse, real] = transform;
  Value x = op.input("input");
  if (!op.Require(!axes.empty() && std::ssize(axes) <= op.Rank(x), "cannot transform ", axes.size(),
                  " axes of ", x.type())) {
    return {};
  }
  Value length;
  if (op.has_input("fft_length")) {
    const Value lengths = op.EnsureShape(op.input("fft_length"), {axes.size()});
    for (size_t i = 0; i < axes.size(); ++i) {
      length = op.Cast(op.Gather(lengths, i), DType::kInt64);
      const bool bins = inverse && real && i + 1 == axes.size();
      x = Fit(op, x, op.Axis(axes[i], x.rank()), bins ? op.Add(op.Div(length, 2), 1) : length);
    }
    Check(op, op.Gt(length, 0), "fft_length must be positive");
  }
  if (real && !inverse) x = op.Fft("real", x, axes.back());
  for (size_t i = 0; i < axes.size() - (real ? 1 : 0); ++i) {
    x = op.Fft(inverse ? core::FftKind::kInverse : core::FftKind::kForward, x, axes[i]);
  }
  return real && inverse ? op.Fft("inverse_real", x, axes.back(), length) : x;
}

template <const Transform& transform, int count>
Results AlongLastAxes(Lowering& op) {
  return Fft(op, transform, Sequence(-count, 0));
}

template <const Transform& transform>
Results AlongGivenAxes(Lowering& op) {
  return Fft(op, transform, op.constant_ints("axes"));
}

constexpr std::string_view kComplex =
    "(input: Tcomplex) -> (output: Tcomplex) {Tcomplex: type = complex64}";
INLET_TF_OP_WITH(FFT, kComplex, AlongLastAxes<kForward, 1>);
INLET_TF_OP_WITH(FFT2D, kComplex, AlongLastAxes<kForward, 2>);
INLET_TF_OP_WITH(FFT3D, kComplex, AlongLastAxes<kForward, 3>);
INLET_TF_OP_WITH(IFFT, kComplex, AlongLastAxes<kInverse, 1>);
INLET_TF_OP_WITH(IFFT2D, kComplex, AlongLastAxes<kInverse, 2>);
INLET_TF_OP_WITH(IFFT3D, kComplex, AlongLastAxes<kInverse, 3>);

constexpr std::string_view kFromReal =
    "(input: Treal, fft_length: int32) -> (output: Tcomplex) {Treal: type = float32, Tcomplex: "
    "type = complex64}";
INLET_TF_OP_WITH(RFFT, kFromReal, AlongLastAxes<kReal, 1>);
INLET_TF_OP_WITH(RFFT2D, kFromReal, AlongLastAxes<kReal, 2>);
INLET_TF_OP_WITH(RFFT3D, kFromReal, AlongLastAxes<kReal, 3>);

constexpr std::string_view kToReal =
    "(input: Tcomplex, fft_length: int32) -> (output: Treal) {Treal: type = float32, Tcomplex: "
    "type = complex64}";
INLET_TF_OP_WITH(IRFFT, kToReal, AlongLastAxes<kInverseReal, 1>);
INLET_TF_OP_WITH(IRFFT2D, kToReal, AlongLastAxes<kInverseReal, 2>);
INLET_TF_OP_WITH(IRFFT3D, kToReal, AlongLastAxes<kInverseReal, 3>);

constexpr std::string_view kComplexAlongAxes =
    "(input: Tcomplex, fft_length: int32, axes: int32) -> (output: Tcomplex) {Tcomplex: type = "
    "complex64} # axes is a constant.";
INLET_TF_OP_WITH(FFTND, kComplexAlongAxes, AlongGivenAxes<kForward>);
INLET_TF_OP_WITH(IFFTND, kComplexAlongAxes, AlongGivenAxes<kInverse>);
INLET_TF_OP_WITH(RFFTND,
                 "(input: Treal, fft_length: int32, axes: int32) -> (output: Tcomplex) {Treal: "
                 "type = float32, Tcomplex: type = complex64} # axes is a constant.",
                 AlongGivenAxes<kReal>);
INLET_TF_OP_WITH(IRFFTND,
                 "(input: Tcomplex, fft_length: int32, axes: int32) -> (output: Treal) {Treal: "
                 "type = float32, Tcomplex: type = complex64} # axes is a constant.",
                 AlongGivenAxes<kInverseReal>);

}  // namespace
}  // namespace inlet::tf
