#include <bit>
#include <cmath>
#include <numbers>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr DType kFloat = DType::kFloat32, kDouble = DType::kFloat64;

INLET_TF_OP(AudioSpectrogram,
            "(input: float32) -> (spectrogram: float32) {window_size: int, stride: int, "
            "magnitude_squared: bool = false}") {
  const int64_t size = op.attr("window_size").i(), stride = op.attr("stride").i();
  const bool squared = op.attr("magnitude_squared").b();
  if (!op.Require(size >= 2 && size <= (1 << 30), "window_size cannot be ", size) ||
      !op.Require(stride >= 1 && stride <= (1 << 30), "stride cannot be ", stride)) {
    return {};
  }
  const Attributes attributes = {
      {"window_size", size}, {"stride", stride}, {"magnitude_squared", squared}};
  return op.Composite("spectrogram", op.input("input", 2), attributes, [&](Value audio) {
    const Dim count = Max(FloorDiv(audio.dim(0) - size + stride, stride), 0);
    const Value samples = op.Add(op.Mul(RampColumn(op, count), stride), op.Iota(size));
    const Value frames = op.Gather(op.Transpose(audio, {1, 0}), samples, 1);
    const Value angles =
        op.Mul(Ramp(op, size, kDouble), 2 * std::numbers::pi / static_cast<double>(size));
    const Value hann = op.Cast(op.Sub(0.5, op.Mul(op.Cos(angles), 0.5)), kFloat);
    const int64_t padding = static_cast<int64_t>(std::bit_ceil<uint64_t>(size)) - size;
    const Value bins = op.Fft("real", op.Pad(op.Mul(frames, hann), {0, 0, 0}, {0, 0, padding}), 2);
    const Value power = op.Add(op.Square(op.Real(bins)), op.Square(op.Imag(bins)));
    return squared ? power : op.Sqrt(power);
  });
}

// [bins, channels]: overlapping triangles, evenly spaced in mel from `low` to `high` hertz.
Value MelWeights(Lowering& op, Dim bins, Value hertz_per_bin, double low, double high,
                 int64_t channels) {
  // The scale's usual factor cancels out.
  const double first = std::log1p(low / 700);
  const double spacing = (std::log1p(high / 700) - first) / static_cast<double>(channels + 1);
  const Value bin = RampColumn(op, bins, kDouble);
  const Value mel = op.Log1p(op.Div(op.Mul(bin, hertz_per_bin), 700));
  const Value place = op.Cast(op.Sub(op.Div(op.Sub(mel, first), spacing), 1), kFloat);
  const Value triangles = op.Relu(op.Sub(1, op.Abs(op.Sub(place, Ramp(op, channels, kFloat)))));
  return op.Select(op.Ge(bin, op.Floor(op.Add(op.Div(low, hertz_per_bin), 1.5))), triangles, 0);
}

// [channels, coefficients]: the discrete cosine transform of type II.
Value CosineWeights(Lowering& op, int64_t channels, int64_t coefficients) {
  const auto n = static_cast<double>(channels);
  const Value angles = op.Mul(op.Add(RampColumn(op, channels, kDouble), 0.5),
                              op.Mul(Ramp(op, coefficients, kDouble), std::numbers::pi / n));
  return op.Cast(op.Mul(op.Cos(angles), std::sqrt(2 / n)), kFloat);
}

INLET_TF_OP(Mfcc,
            "(spectrogram: float32, sample_rate: int32) -> (output: float32) "
            "{upper_frequency_limit: float = 4000.0, lower_frequency_limit: float = 20.0, "
            "filterbank_channel_count: int = 40, dct_coefficient_count: int = 13}") {
  const double low = op.attr("lower_frequency_limit").f();
  const double high = op.attr("upper_frequency_limit").f();
  const int64_t channels = op.attr("filterbank_channel_count").i();
  const int64_t coefficients = op.attr("dct_coefficient_count").i();
  op.Require(low >= 0 && low < high, "the frequency limits cannot be ", low, " and ", high);
  op.Require(coefficients >= 1 && coefficients <= channels && channels <= (1 << 30), "cannot take ",
             coefficients, " coefficients of ", channels, " channels");
  if (!op.ok()) return {};
  const Attributes attributes = {{"lower_frequency_limit", low},
                                 {"upper_frequency_limit", high},
                                 {"filterbank_channel_count", channels},
                                 {"dct_coefficient_count", coefficients}};
  const Values operands = {op.input("spectrogram", 3), op.input("sample_rate", 0)};
  return op.Composite("mfcc", operands, attributes, [&](absl::Span<const Value> in) -> Values {
    const Dim bins = in[0].dim(2);
    const Value hertz_per_bin = op.Div(op.Mul(op.Cast(in[1], kDouble), 0.5), bins - 1);
    const Value energies =
        op.MatMul(op.Sqrt(in[0]), MelWeights(op, bins, hertz_per_bin, low, high, channels));
    const Value cepstrum =
        op.MatMul(op.Log(op.Max(energies, 1e-12)), CosineWeights(op, channels, coefficients));
    // TensorFlow gives zeros if the spectrum ends below the upper limit.
    return {op.Select(op.Lt(op.Div(high, hertz_per_bin), bins), cepstrum, 0)};
  });
}

}  // namespace
}  // namespace inlet::tf
