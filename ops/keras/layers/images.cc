#include <algorithm>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

constexpr DType kFloat = DType::kFloat32;

// Applies `function` to images whose channels are last.
Value WithChannelsLast(Lowering& op, Value x, absl::FunctionRef<Value(Value)> function) {
  const int channels = op.channels_first() ? -3 : -1;
  if (x.rank() < 0) x = op.EnsureRank(x, 4);
  return op.MoveAxis(function(op.MoveAxis(x, channels, -1)), -1, channels);
}

std::string_view Method(Lowering& op, std::string_view option) {
  return op.choice(option, {"bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5",
                            "gaussian", "mitchellcubic"});
}

INLET_KERAS_LAYER("UpSampling2D",
                  "(inputs) {size = 2, data_format = 'channels_last', interpolation = 'nearest'}") {
  const Ints factors = op.sizes("size", 2);
  const std::string_view method = Method(op, "interpolation");
  return WithChannelsLast(op, op.input().value, [&](Value x) {
    const Dims size = {x.dim(1) * factors[0], x.dim(2) * factors[1]};
    if (op.layer().producer.is_tfjs && method == "bilinear") {
      return op.Resize(x, size, "linear", "asymmetric");
    }
    return ResizeImages(op, x, size, method);
  });
}

Value CropMiddle(Lowering& op, Value x, Dim height, Dim width) {
  const Dim top = FloorDiv(x.dim(-3) - height, 2), left = FloorDiv(x.dim(-2) - width, 2);
  return op.Slice(x, {-3, -2}, {top, left}, {top + height, left + width});
}

// The largest middle part that has the shape of `height` by `width`.
Value CropToAspect(Lowering& op, Value x, int64_t height, int64_t width) {
  const Dim rows = x.dim(-3), columns = x.dim(-2);
  return CropMiddle(op, x, Min(rows, Max(FloorDiv(columns * height, width), 1)),
                    Min(columns, Max(FloorDiv(rows * width, height), 1)));
}

Value PadToAspect(Lowering& op, Value x, int64_t height, int64_t width) {
  const auto margin = [](Dim size, Dim wanted) { return FloorDiv(Max(wanted - size, 0), 2); };
  const Dim rows = x.dim(-3), columns = x.dim(-2);
  const Dims margins = Joined({Dims(std::max(op.Rank(x) - 3, 0), 0),
                               {margin(rows, FloorDiv(columns * height, width)),
                                margin(columns, FloorDiv(rows * width, height)), 0}});
  op.choice("fill_mode", {"constant"});
  return op.Pad(x, margins, margins, op.Scalar(op.number("fill_value"), x.dtype()));
}

Value Resize(Lowering& op, Value images, int64_t height, int64_t width) {
  // TF.js aligns the corners, which the Keras model that it may come from does not.
  if (op.layer().producer.is_tfjs) return op.Unsupported("resizing in TF.js");
  return WithChannelsLast(op, images, [&](Value x) {
    if (op.flag("crop_to_aspect_ratio")) {
      x = CropToAspect(op, x, height, width);
    } else if (op.flag("pad_to_aspect_ratio")) {
      x = PadToAspect(op, x, height, width);
    }
    return ResizeImages(op, x, {height, width}, Method(op, "interpolation"), op.flag("antialias"));
  });
}

#define INLET_RESIZING                                                                          \
  "interpolation = 'bilinear', crop_to_aspect_ratio = false, ~pad_to_aspect_ratio, ~fill_mode " \
  "= 'constant', ~fill_value = 0, antialias = false, data_format = 'channels_last'}"

INLET_KERAS_LAYER("Resizing", "(inputs|data) {height, width, " INLET_RESIZING) {
  const Value x = op.is_keras3() ? op.input().value : op.float_input().value;
  const Value y = Resize(op, x, op.positive("height"), op.positive("width"));
  if (!IsInteger(x.dtype()) || y.dtype() == x.dtype()) return op.Cast(y, x.dtype());
  return op.Cast(op.Clamp(op.Round(y), op.Cast(op.Lowest(x.dtype()), kFloat),
                          op.Cast(op.Highest(x.dtype()), kFloat)),
                 x.dtype());
}

INLET_KERAS_LAYER("ops.Resize", "(images) {size, " INLET_RESIZING) {
  const Ints size = op.sizes("size", 2);
  return Resize(op, op.input().value, size[0], size[1]);
}

INLET_KERAS_LAYER("tf.image.resize",
                  "(images, size, method = 'bilinear', preserve_aspect_ratio = false, antialias = "
                  "false)") {
  return ResizeImages(op, op.input().value, op.tensor("size").value, Method(op, "method"),
                      op.flag("antialias"));
}

Value ResizeToFill(Lowering& op, Value x, int64_t height, int64_t width) {
  return op.Cast(ResizeImages(op, CropToAspect(op, x, height, width), {height, width}, "bilinear"),
                 x.dtype());
}

INLET_KERAS_LAYER("CenterCrop", "(inputs|data) {height, width, data_format = 'channels_last'}") {
  const int64_t height = op.positive("height"), width = op.positive("width");
  return WithChannelsLast(op, op.float_input().value, [&](Value x) {
    const Value fits = op.And(op.Ge(x.dim(-3), height), op.Ge(x.dim(-2), width));
    const Dims shape = Joined({DimsOf(x, 0, x.rank() - 3), {height, width, x.dim(-1)}});
    const auto crop = [&] {
      return Values{op.EnsureShape(CropMiddle(op, x, height, width), shape)};
    };
    const auto resize = [&] { return Values{ResizeToFill(op, x, height, width)}; };
    return Results(op.If(fits, crop, resize)).first().value;
  });
}

INLET_KERAS_LAYER("Rescaling", "(inputs) {scale, offset = 0}") {
  const auto [x, mask] = op.raw_input();
  const DType dtype = op.layer().ComputeDType();
  const auto term = [&](std::string_view name) {
    return op.Cast(op.tensor(name, WorkingDType(op.float_dtype())).value, dtype);
  };
  const Value y = op.Add(op.Mul(op.Cast(x, dtype), term("scale")), term("offset"));
  return Masked{y, op.is_keras3() ? mask : Value()};
}

INLET_KERAS_LAYER("ops.RGBToGrayscale tf.image.rgb_to_grayscale",
                  "(images) {data_format = 'channels_last'} # Of floats.") {
  return WithChannelsLast(op, op.input().value, [&](Value x) {
    if (!IsFloat(x.dtype())) return op.Unsupported("an image of integers");
    const Value weights =
        op.Const(Tensor::FromDoubles(x.dtype(), {3, 1}, {0.2989, 0.5870, 0.1140}));
    return op.MatMul(x, weights);
  });
}

INLET_KERAS_LAYER("tf.image.grayscale_to_rgb", "(images)") {
  const Value x = op.input().value;
  return op.Concat({x, x, x}, -1);
}

// Maps the option value_range to 0 to 255, or back.
Value ChangeRange(Lowering& op, Value x, bool back) {
  const Json& range = op.option("value_range");
  const double low = range.at(0).number, span = range.at(1).number - low;
  if (range.is_null() || (low == 0 && span == 255)) return x;
  return back ? op.Add(op.Mul(op.Div(x, 255), span), low)
              : op.Mul(op.Div(op.Sub(x, low), span), 255);
}

// Keras takes the extremes over the axes 1 and 2 of a batch, whatever data_format says.
INLET_KERAS_LAYER("AutoContrast", "(inputs|data) {value_range = null, ~data_format}") {
  const Value images = op.float_input().value, x = ChangeRange(op, images, false);
  const Value low = op.Reduce("min", x, {-3, -2}, true), high = op.Reduce("max", x, {-3, -2}, true);
  const Value scale = op.Div(255, op.Sub(high, low));
  const Value y = op.Clamp(op.Sub(op.Mul(x, scale), op.Mul(low, scale)), 0, 255);
  return op.Select(op.Lt(low, high), ChangeRange(op, y, true), images);
}

// For each tile and channel, what each of the 256 levels becomes: [batch, rows, columns, channels,
// 256]. `levels` is int64, and a whole number of tiles.
Value TileCurves(Lowering& op, Value levels, const Ints& grid, const Dims& tile) {
  const Dim batch = levels.dim(0), channels = levels.dim(3);
  const Value tiled = op.Reshape(levels, {batch, grid[0], tile[0], grid[1], tile[1], channels});
  const Value hits = op.Cast(op.Eq(op.ExpandDims(tiled, {-1}), Ramp(op, 256)), kFloat);
  Value counts = op.Reduce("sum", hits, {2, 4});
  const Value area = op.Scalar(Product(tile), kFloat);
  if (const double limit = op.number("clip_limit"); limit > 0) {
    const Value clipped = op.Min(counts, op.Mul(area, limit / 256));
    counts = op.Add(clipped, op.Div(op.Reduce("sum", op.Sub(counts, clipped), {-1}, true), 256));
  }
  const Value sums = op.Cumulate("sum", counts, -1), least = op.Reduce("min", sums, {-1}, true);
  const Value span = op.Sub(area, least);
  return op.Clamp(op.Div(op.Mul(op.Sub(sums, least), 255), op.Select(op.Eq(span, 0), 1, span)), 0,
                  255);
}

// Each pixel blends the curves of the four tiles whose centres surround it.
Value EqualizeTiles(Lowering& op, Value x) {
  const Ints grid = op.sizes("tile_grid_size", 2);
  const Dims tile = {CeilDiv(x.dim(1), grid[0]), CeilDiv(x.dim(2), grid[1])};
  const Value levels = op.Cast(op.Clamp(x, 0, 255), DType::kInt64);
  const Dims extra = {0, tile[0] * grid[0] - x.dim(1), tile[1] * grid[1] - x.dim(2), 0};
  const Value curves = idioms::Flatten(
      op, TileCurves(op, op.MirrorPad(levels, Ints(4, 0), extra, "symmetric"), grid, tile));
  const auto places = [&](int axis, DType dtype) {
    return AlongAxis(op, Ramp(op, x.dim(axis), dtype), axis, 4);
  };
  const auto blend = [&](int i, absl::FunctionRef<Value(Value)> read) {
    const Value place = op.Sub(op.Div(places(i + 1, kFloat), op.Scalar(tile[i], kFloat)), 0.5);
    const Value before = op.Floor(place), part = op.Sub(place, before);
    const auto at = [&](Value tiles) {
      return read(op.Clamp(op.Cast(tiles, DType::kInt64), 0, grid[i] - 1));
    };
    const Value first = op.Mul(at(before), op.Sub(1, part));
    return op.Add(first, op.Mul(at(op.Add(before, 1)), part));
  };
  return blend(0, [&](Value row) {
    return blend(1, [&](Value column) {
      const Value strip = op.Add(op.Mul(places(0, DType::kInt64), grid[0]), row);
      const Value which = op.Add(op.Mul(strip, grid[1]), column);
      const Value curve = op.Add(op.Mul(which, x.dim(3)), places(3, DType::kInt64));
      return op.Gather(curves, op.Add(op.Mul(curve, 256), levels));
    });
  });
}

INLET_KERAS_LAYER("ContrastLimitedAdaptiveHistogramEqualization",
                  "(inputs|data) {value_range = null, clip_limit = 4, tile_grid_size = 8, "
                  "data_format = 'channels_last'}") {
  const Value images = op.input().value;
  const Value y =
      WithChannelsLast(op, ChangeRange(op, op.Cast(images, kFloat), false), [&](Value x) {
        return WithOneBatchAxis(op, x, 4, [&](Value batch) { return EqualizeTiles(op, batch); });
      });
  return op.Cast(ChangeRange(op, y, true), images.dtype());
}

// Outside training, an augmentation at most casts its images to floats. The variant lists the
// versions of Keras in which it does.
Results Augmentation(Lowering& op) {
  if (op.is_training()) return op.Unsupported("an augmentation in a call with training=True");
  const bool casts = op.variant().find(op.is_keras3() ? '3' : '2') != std::string_view::npos;
  const auto [x, mask] = casts ? op.float_input() : op.input();
  return Masked{x, op.is_keras3() ? Value() : mask};
}

constexpr std::string_view kAugmentation = "(inputs|data) {...} # Not called with training=True.";

const Registration kAugmentations[] = {
    {"AugMix CutMix RandAugment RandomElasticTransform RandomErasing RandomFlip RandomGaussianBlur "
     "RandomPerspective RandomRotation RandomSharpness RandomShear RandomTranslation RandomZoom "
     "Solarization",
     kAugmentation, Augmentation, "2 3"},
    {"RandomBrightness RandomContrast", kAugmentation, Augmentation, "2"},
    {"Equalization MixUp RandomColorDegeneration RandomColorJitter RandomGrayscale RandomHeight "
     "RandomHue RandomInvert RandomPosterization RandomSaturation RandomWidth",
     kAugmentation, Augmentation},
};

INLET_KERAS_LAYER("RandomCrop",
                  "(inputs|data) {~height, ~width, ~data_format} # Not called with "
                  "training=True.") {
  const Masked x = Augmentation(op).first();
  if (op.is_keras3()) return x;
  return ResizeToFill(op, op.Cast(x.value, op.float_dtype()), op.positive("height"),
                      op.positive("width"));
}

}  // namespace
}  // namespace inlet::keras
