#include <vector>

#include "absl/strings/match.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// The names spell out the variant: [I][R]FFT[2D|3D|ND].
Ints TransformedAxes(Lowering& op) {
  if (op.has_input("axes")) return op.constant_ints("axes");
  if (op.name().ends_with("3D")) return {-3, -2, -1};
  return op.name().ends_with("2D") ? Ints{-2, -1} : Ints{-1};
}

// Cuts `axis` down to `length` elements, or pads it with zeros.
Value Fit(Lowering& op, Value x, int axis, Value length) {
  if (!op.ok()) return {};
  const Value cut = op.SliceAxis(x, axis, 0, length);
  std::vector<Operand> missing(x.rank(), 0);
  missing[axis] = op.Sub(length, cut.dim(axis));
  return EnsureSize(op, op.Pad(cut, Ints(x.rank(), 0), missing), axis, length);
}

Results Fft(Lowering& op) {
  const bool inverse = op.name().starts_with("I");
  const bool real = absl::StrContains(op.name(), "RFFT");
  const Ints axes = TransformedAxes(op);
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
    x = op.Fft(inverse ? "inverse" : "forward", x, axes[i]);
  }
  return real && inverse ? op.Fft("inverse_real", x, axes.back(), length) : x;
}

constexpr std::string_view kComplex =
    "(input: Tcomplex) -> (output: Tcomplex) {Tcomplex: type = complex64}";
INLET_TF_OP_WITH(FFT, kComplex, Fft);
INLET_TF_OP_WITH(FFT2D, kComplex, Fft);
INLET_TF_OP_WITH(FFT3D, kComplex, Fft);
INLET_TF_OP_WITH(IFFT, kComplex, Fft);
INLET_TF_OP_WITH(IFFT2D, kComplex, Fft);
INLET_TF_OP_WITH(IFFT3D, kComplex, Fft);

constexpr std::string_view kFromReal =
    "(input: Treal, fft_length: int32) -> (output: Tcomplex) {Treal: type = float32, Tcomplex: "
    "type = complex64}";
INLET_TF_OP_WITH(RFFT, kFromReal, Fft);
INLET_TF_OP_WITH(RFFT2D, kFromReal, Fft);
INLET_TF_OP_WITH(RFFT3D, kFromReal, Fft);

constexpr std::string_view kToReal =
    "(input: Tcomplex, fft_length: int32) -> (output: Treal) {Treal: type = float32, Tcomplex: "
    "type = complex64}";
INLET_TF_OP_WITH(IRFFT, kToReal, Fft);
INLET_TF_OP_WITH(IRFFT2D, kToReal, Fft);
INLET_TF_OP_WITH(IRFFT3D, kToReal, Fft);

constexpr std::string_view kComplexAlongAxes =
    "(input: Tcomplex, fft_length: int32, axes: int32) -> (output: Tcomplex) {Tcomplex: type = "
    "complex64} # axes is a constant.";
INLET_TF_OP_WITH(FFTND, kComplexAlongAxes, Fft);
INLET_TF_OP_WITH(IFFTND, kComplexAlongAxes, Fft);
INLET_TF_OP_WITH(RFFTND,
                 "(input: Treal, fft_length: int32, axes: int32) -> (output: Tcomplex) {Treal: "
                 "type = float32, Tcomplex: type = complex64} # axes is a constant.",
                 Fft);
INLET_TF_OP_WITH(IRFFTND,
                 "(input: Tcomplex, fft_length: int32, axes: int32) -> (output: Treal) {Treal: "
                 "type = float32, Tcomplex: type = complex64} # axes is a constant.",
                 Fft);

}  // namespace
}  // namespace inlet::tf
