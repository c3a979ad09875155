#include <bit>
#include <cmath>
#include <numbers>

#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

constexpr DType kFloat = DType::kFloat32, kDouble = DType::kFloat64;

absl::Status CheckSpectrogram(Operands in, const Attributes& attributes) {
  const int64_t size = Spectrogram(attributes).window_size(),
                stride = Spectrogram(attributes).stride();
  INLET_RETURN_IF_ERROR(CheckType(in[0], "audio", kFloat, {kAnySize, kAnySize}));  // C1
  INLET_REQUIRE(size >= 2 && size <= (1 << 30), "window_size cannot be ", size);   // C2
  INLET_REQUIRE(stride >= 1 && stride <= (1 << 30), "stride cannot be ", stride);  // C2
  return absl::OkStatus();
}

Values DecomposeSpectrogram(core::Builder& b, Operands in, const Attributes& attributes) {
  const Spectrogram spectrogram(attributes);
  const int64_t size = spectrogram.window_size(), stride = spectrogram.stride();
  const Dim count = Max(FloorDiv(in[0].dim(0) - size + stride, stride), 0);
  const Value samples = b.Add(b.Mul(idioms::RampColumn(b, count), stride), b.Iota(size));
  const Value frames = b.Gather(b.Transpose(in[0], {1, 0}), samples, 1);
  const Value angles =
      b.Mul(idioms::Ramp(b, size, kDouble), 2 * std::numbers::pi / static_cast<double>(size));
  const Value hann = b.Cast(b.Sub(0.5, b.Mul(b.Cos(angles), 0.5)), kFloat);
  const int64_t padding = static_cast<int64_t>(std::bit_ceil<uint64_t>(size)) - size;
  const Value bins = b.Fft("real", b.Pad(b.Mul(frames, hann), {0, 0, 0}, {0, 0, padding}), 2);
  const Value power = b.Add(b.Square(b.Real(bins)), b.Square(b.Imag(bins)));
  return {spectrogram.magnitude_squared() ? power : b.Sqrt(power)};
}

absl::Status CheckMfcc(Operands in, const Attributes& attributes) {
  const Mfcc mfcc(attributes);
  const double low = mfcc.lower_frequency_limit(), high = mfcc.upper_frequency_limit();
  const int64_t channels = mfcc.filterbank_channel_count(), count = mfcc.dct_coefficient_count();
  INLET_RETURN_IF_ERROR(CheckType(in[0], "spectrogram", kFloat, Dims(3, kAnySize)));  // C1
  INLET_RETURN_IF_ERROR(CheckType(in[1], "sample_rate", DType::kInt32, {}));          // C1
  INLET_REQUIRE(low >= 0 && low < high, "the frequency limits cannot be ", low, " and ",
                high);  // C2
  INLET_REQUIRE(count >= 1 && count <= channels && channels <= (1 << 30), "cannot take ", count,
                " coefficients of ", channels, " channels");  // C3
  return absl::OkStatus();
}

// [bins, channels]: overlapping triangles, evenly spaced in mel from `low` to `high` hertz.
Value MelWeights(core::Builder& b, Dim bins, Value hertz_per_bin, double low, double high,
                 int64_t channels) {
  // The scale's usual factor cancels out.
  const double first = std::log1p(low / 700);
  const double spacing = (std::log1p(high / 700) - first) / static_cast<double>(channels + 1);
  const Value bin = idioms::RampColumn(b, bins, kDouble);
  const Value mel = b.Log1p(b.Div(b.Mul(bin, hertz_per_bin), 700));
  const Value place = b.Cast(b.Sub(b.Div(b.Sub(mel, first), spacing), 1), kFloat);
  const Value triangles = b.Relu(b.Sub(1, b.Abs(b.Sub(place, idioms::Ramp(b, channels, kFloat)))));
  return b.Select(b.Ge(bin, b.Floor(b.Add(b.Div(low, hertz_per_bin), 1.5))), triangles, 0);
}

// [channels, coefficients]: the discrete cosine transform of type II.
Value CosineWeights(core::Builder& b, int64_t channels, int64_t coefficients) {
  const auto n = static_cast<double>(channels);
  const Value angles = b.Mul(b.Add(idioms::RampColumn(b, channels, kDouble), 0.5),
                             b.Mul(idioms::Ramp(b, coefficients, kDouble), std::numbers::pi / n));
  return b.Cast(b.Mul(b.Cos(angles), std::sqrt(2 / n)), kFloat);
}

Values DecomposeMfcc(core::Builder& b, Operands in, const Attributes& attributes) {
  const Mfcc mfcc(attributes);
  const double low = mfcc.lower_frequency_limit(), high = mfcc.upper_frequency_limit();
  const int64_t channels = mfcc.filterbank_channel_count();
  const Dim bins = in[0].dim(2);
  const Value hertz_per_bin = b.Div(b.Mul(b.Cast(in[1], kDouble), 0.5), bins - 1);
  const Value energies =
      b.MatMul(b.Sqrt(in[0]), MelWeights(b, bins, hertz_per_bin, low, high, channels));
  const Value cepstrum = b.MatMul(b.Log(b.Max(energies, 1e-12)),
                                  CosineWeights(b, channels, mfcc.dct_coefficient_count()));
  return {b.Select(b.Lt(b.Div(high, hertz_per_bin), bins), cepstrum, 0)};
}

}  // namespace

constinit const CompositeDef kSpectrogram = {
    .name = "spectrogram",
    .operands = Spectrogram::kOperands,
    .attributes = Spectrogram::kAttributes,
    .doc =
        R"(The magnitudes, or their squares, of the Fourier transforms of frames of `window_size` samples
that start `stride` apart. Each frame is multiplied by a periodic Hann window, and padded with zeros
to a power of two, n. The result is [channels, frames, n / 2 + 1].

(C1) `audio` is float32 [samples, channels].
(C2) `window_size` is from 2, and `stride` from 1, to 2^30.)",
    .check = CheckSpectrogram,
    .decompose = DecomposeSpectrogram,
};

constinit const CompositeDef kMfcc = {
    .name = "mfcc",
    .operands = Mfcc::kOperands,
    .attributes = Mfcc::kAttributes,
    .doc =
        R"(Mel-frequency cepstral coefficients of a spectrogram of squared magnitudes. The magnitudes are
summed under overlapping triangles that are evenly spaced in mel between the two limits. The result,
[channels, frames, `dct_coefficient_count`], is the start of the cosine transform (type II) of the
sums' logarithms. It is all zeros if the spectrum ends below the upper limit.

(C1) `spectrogram` is float32 [channels, frames, bins], and `sample_rate` is an int32 scalar.
(C2) The lower limit is at least 0, and is below the upper one.
(C3) There is at least one coefficient, and no more than there are filterbank channels.)",
    .check = CheckMfcc,
    .decompose = DecomposeMfcc,
};

}  // namespace inlet::composite
