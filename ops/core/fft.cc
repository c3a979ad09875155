#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"

namespace inlet::core {
namespace {

using Complex = std::complex<double>;

absl::Status InferFft(TypeContext& c) {
  const FftKind kind = Fft(c.attrs()).kind();
  const int64_t axis = Fft(c.attrs()).axis();
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0));  // C2
  INLET_RETURN_IF_ERROR(CheckAxis(axis, c.operand(0).rank()));
  INLET_REQUIRE((c.operand_count() == 2) == (kind == FftKind::kInverseReal),
                "only the kind inverse_real has a length, and it needs one");  // C4
  const DType dtype = c.operand(0).dtype();
  Dims dims = c.operand(0).dims();
  if (kind == FftKind::kReal) {
    INLET_REQUIRE(dtype == DType::kFloat32 || dtype == DType::kFloat64,
                  "x must be float32 or float64, not ", dtype);  // C3
    dims[axis] = FloorDiv(dims[axis], 2) + 1;
    return c.Result({dtype == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128, dims});
  }
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kComplexes));  // C3
  if (kind != FftKind::kInverseReal) return c.Result({dtype, std::move(dims)});
  INLET_ASSIGN_OR_RETURN(const Dim length, ScalarOperand(c, 1));  // C4
  INLET_RETURN_IF_ERROR(CheckSizes({length}, "length"));
  INLET_RETURN_IF_ERROR(
      c.Unify(dims[axis], FloorDiv(length, 2) + 1, "the bins given and needed").status());
  dims[axis] = length;
  return c.Result({RealPart(dtype), std::move(dims)});
}

// exp(-2 pi i part / whole).
Complex Turn(int64_t part, int64_t whole) {
  return std::polar(1.0,
                    -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole));
}

// The forward transform of one length, in O(n log n). A length that is no power of two becomes a
// convolution with a chirp, which is done at a power of two (Bluestein's algorithm).
class Transform {
 public:
  static absl::StatusOr<Transform> Of(int64_t length) {
    const auto n = static_cast<uint64_t>(length);
    const auto padded = static_cast<int64_t>(std::has_single_bit(n) ? n : std::bit_ceil(2 * n));
    INLET_ASSIGN_OR_RETURN(Tensor room, Tensor::Allocate(DType::kComplex128, {3, padded}));
    return Transform(length, std::move(room));
  }

  // Where Run() finds its input and leaves its result.
  absl::Span<Complex> line() const { return work_.first(length_); }

  void Run() const {
    if (chirp_.empty()) return RunPowerOfTwo(work_);
    for (int64_t i = 0; i < length_; ++i) work_[i] *= chirp_[i];
    std::ranges::fill(work_.subspan(length_), Complex());
    RunPowerOfTwo(work_);
    // The conjugates turn the second transform into an inverse one.
    for (size_t i = 0; i < work_.size(); ++i) work_[i] = std::conj(work_[i] * spectrum_[i]);
    RunPowerOfTwo(work_);
    for (int64_t i = 0; i < length_; ++i) {
      work_[i] = std::conj(work_[i]) * chirp_[i] / static_cast<double>(work_.size());
    }
  }

 private:
  Transform(int64_t length, Tensor room) : length_(length), room_(std::move(room)) {
    const int64_t padded = room_.dim(1);
    const absl::Span<Complex> all = room_.mutable_data<Complex>();
    work_ = all.first(padded);
    turns_ = all.subspan(padded, padded / 2);
    for (int64_t i = 0; i < padded / 2; ++i) turns_[i] = Turn(i, padded);
    if (padded == length) return;
    chirp_ = all.subspan(padded + padded / 2, length);
    spectrum_ = all.last(padded);
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
      chirp_[i] = Turn(square, 2 * length);
      spectrum_[i] = spectrum_[(padded - i) % padded] = std::conj(chirp_[i]);
    }
    RunPowerOfTwo(spectrum_);
  }

  void RunPowerOfTwo(absl::Span<Complex> x) const {
    const size_t n = x.size();
    for (size_t i = 1, reversed = 0; i < n; ++i) {
      size_t bit = n / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (size_t half = 1; half < n; half *= 2) {
      const size_t step = n / (2 * half);
      for (size_t start = 0; start < n; start += 2 * half) {
        for (size_t i = 0; i < half; ++i) {
          const Complex odd = x[start + half + i] * turns_[i * step];
          x[start + half + i] = x[start + i] - odd;
          x[start + i] += odd;
        }
      }
    }
  }

  int64_t length_;
  Tensor room_;  // Holds the four below.
  absl::Span<Complex> work_, turns_, chirp_, spectrum_;
};

absl::Status EvaluateFft(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0 || c.operand(0).size() == 0) return absl::OkStatus();
  const Fft fft(c.attrs());
  const bool inverse = fft.kind() == FftKind::kInverse || fft.kind() == FftKind::kInverseReal;
  INLET_ASSIGN_OR_RETURN(const Tensor x, Convert(c.operand(0), DType::kComplex128));
  INLET_ASSIGN_OR_RETURN(Tensor y, Tensor::Allocate(DType::kComplex128, result->shape()));
  const AroundAxis from(x.shape(), fft.axis());
  const AroundAxis to(y.shape(), fft.axis());
  const int64_t n = inverse ? to.size : from.size;
  INLET_ASSIGN_OR_RETURN(const Transform transform, Transform::Of(n));
  const absl::Span<Complex> line = transform.line();
  for (int64_t outer = 0; outer < from.outer; ++outer) {
    for (int64_t inner = 0; inner < from.inner; ++inner) {
      const Complex* in = &x.data<Complex>()[outer * from.size * from.inner + inner];
      Complex* out = &y.mutable_data<Complex>()[outer * to.size * to.inner + inner];
      for (int64_t i = 0; i < n; ++i) {
        line[i] = i < from.size ? in[i * from.inner] : std::conj(line[n - i]);
      }
      transform.Run();
      for (int64_t i = 0; i < to.size; ++i) {
        out[i * to.inner] = inverse ? line[(n - i) % n] / static_cast<double>(n) : line[i];
      }
    }
  }
  INLET_ASSIGN_OR_RETURN(*result, Convert(y, result->dtype()));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kFft = {
    .dialect = "core",
    .name = "fft",
    .operands = Fft::kOperands,
    .results = "result",
    .attributes = Fft::kAttributes,
    .doc = R"(The discrete Fourier transform of the `n` elements along `axis`. For the `kind`
"forward", `result[k]` is the sum of `x[j] * exp(-2 pi i j k / n)`; "inverse" undoes that. "real"
gives the first `n // 2 + 1` bins of a real signal. "inverse_real" gives the real signal of `length`
elements with these bins, and ignores the imaginary parts that no real signal has.

(C1) `kind` is one of those four.
(C2) `axis` is an axis of `x`.
(C3) `x` is float32 or float64 for "real", and otherwise complex.
(C4) "inverse_real" alone has `length`: an int64 scalar, not negative, with `n = length // 2 + 1`.)",
    .infer = InferFft,
    .evaluate = EvaluateFft,
};

}  // namespace inlet::core
