#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// A periodic window of `length`, in the middle of `size` zeros.
Value CosineWindow(Lowering& op, int64_t length, int64_t size, DType dtype) {
  const double base = op.choice("window", {"hann", "hamming"}) == "hann" ? 0.5 : 0.54;
  // TensorFlow makes a window of odd length symmetric, even if asked for a periodic one.
  const double period = static_cast<double>(length - length % 2);
  const Value angles = op.Mul(Ramp(op, length, dtype), 2 * std::numbers::pi / period);
  const Value window =
      length == 1 ? op.Full({1}, 1, dtype) : op.Sub(base, op.Mul(op.Cos(angles), 1 - base));
  const int64_t before = (size - length) / 2;
  return op.Pad(window, {before}, {size - length - before});
}

Value ToMel(Lowering& op, Value hertz) { return op.Mul(op.Log1p(op.Div(hertz, 700)), 1127); }

// Overlapping triangles that are evenly spaced in mel: [bins, bands].
Value MelWeights(Lowering& op, int64_t bins, DType dtype) {
  const int64_t bands = op.positive("num_mel_bins");
  const double nyquist = op.number("sampling_rate") / 2;
  const double top = op.flag("max_freq") ? op.number("max_freq") : std::floor(nyquist);
  const Value low = ToMel(op, op.Scalar(op.number("min_freq"), dtype));
  const Value step = op.Div(op.Sub(ToMel(op, op.Scalar(top, dtype)), low), bands + 1);
  const Value index = RampColumn(op, bins, dtype);
  const Value mel = ToMel(op, op.Mul(index, nyquist / static_cast<double>(bins - 1)));
  const Value offset = op.Sub(op.Div(op.Sub(mel, low), step), op.Add(Ramp(op, bands, dtype), 1));
  return op.Select(op.Eq(index, 0), 0, op.Relu(op.Sub(1, op.Abs(offset))));
}

INLET_KERAS_LAYER("MelSpectrogram",
                  "(inputs) {fft_length = 2048, sequence_stride = 512, ~sequence_length, window = "
                  "'hann', sampling_rate = 16000, num_mel_bins = 128, min_freq = 20, max_freq = "
                  "null, power_to_db = true, ~top_db = 80, mag_exp = 2, ~min_power = 1e-10, "
                  "~ref_power = 1}") {
  const DType dtype = WorkingDType(op.float_dtype());
  const Value x = op.Cast(op.input().value, dtype);
  const int64_t size = op.positive("fft_length"), stride = op.positive("sequence_stride");
  Ints margins(std::max(op.Rank(x), 1));
  margins.back() = size / 2;
  const Value padded = op.MirrorPad(x, margins, margins, "reflect");
  const Dim count = FloorDiv(padded.dim(-1) - size, stride) + 1;
  Value frames =
      op.Gather(padded, op.Add(op.Mul(RampColumn(op, count), stride), Ramp(op, size)), -1);
  if (!op.option("window").is_null()) {
    const int64_t length = op.flag("sequence_length") ? op.positive("sequence_length") : size;
    frames = op.Mul(frames, CosineWindow(op, length, size, dtype));
  }
  const Value power = op.Pow(op.Abs(op.Fft("real", frames, -1)), op.number("mag_exp"));
  Value y = op.MatMul(power, MelWeights(op, size / 2 + 1, dtype));
  if (op.flag("power_to_db")) {
    const double least = op.number("min_power");
    const double reference = 10 * std::log10(std::max(std::abs(op.number("ref_power")), least));
    y = op.Sub(op.Mul(op.Log(op.Max(y, least)), 10 / std::numbers::ln10), reference);
    y = op.Max(y, op.Sub(op.ReduceAll("max", y), op.number("top_db")));
  }
  return op.Cast(op.MoveAxis(y, -1, -2), op.float_dtype());
}

// Of two parts that are [signals, frames, bins].
Value Spectrum(Lowering& op, Value real, Value imaginary) {
  const std::string_view mode =
      op.choice("mode", {"log", "magnitude", "psd", "real", "imag", "angle", "stft"});
  if (mode == "real") return real;
  if (mode == "imag") return imaginary;
  if (mode == "angle") return op.Binary(core::kAtan2, imaginary, real);
  if (mode == "stft") return op.Concat({real, imaginary}, -1);
  const Value power = op.Add(op.Square(real), op.Square(imaginary));
  if (mode == "psd") {
    return op.Add(power, op.Pad(op.SliceAxis(power, -1, 1, -1), {0, 0, 1}, {0, 0, 1}));
  }
  const Value magnitude = op.Sqrt(op.Max(power, kEpsilon));
  return mode == "log" ? op.Log(magnitude) : magnitude;
}

// The window and the scaling are in the stored kernels.
INLET_KERAS_LAYER("STFTSpectrogram",
                  "(inputs) {mode = 'log', frame_length = 256, frame_step = null, padding = "
                  "'valid', expand_dims = false, data_format = 'channels_last', ~fft_length, "
                  "~window, ~periodic, ~scaling} [real_kernel if !mode=imag, imag_kernel if "
                  "!mode=real]") {
  const bool channels_first = op.channels_first();
  Value x = op.EnsureRank(op.float_input().value, 3);
  if (!channels_first) x = op.MoveAxis(x, -1, 1);
  const Dim batch = x.dim(0), channels = x.dim(1);
  const int64_t length = op.positive("frame_length");
  const core::Window window = {
      .strides = {op.flag("frame_step") ? op.positive("frame_step") : length / 2},
      .same = op.choice("padding", {"valid", "same"}) == "same"};
  const auto convolve = [&](std::string_view name) {
    const Value kernel = op.weight(name, {length, 1, Dim::Unknown()});
    return kernel ? op.Conv(op.Reshape(x, {batch * channels, x.dim(2), 1}), kernel, window)
                  : kernel;
  };
  const Value real = convolve("real_kernel");
  const Value spectrum = Spectrum(op, real, convolve("imag_kernel"));
  const Dim frames = spectrum.dim(1), bins = spectrum.dim(2);
  const Value y = op.Reshape(spectrum, {batch, channels, frames, bins});
  if (op.flag("expand_dims")) return channels_first ? y : op.MoveAxis(y, 1, -1);
  const Value joined = op.Reshape(op.MoveAxis(y, 1, 2), {batch, frames, channels * bins});
  return channels_first ? op.MoveAxis(joined, -1, 1) : joined;
}

}  // namespace
}  // namespace inlet::keras
