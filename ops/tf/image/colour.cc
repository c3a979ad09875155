#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// The three channels of the input `images`, each with a last axis of size 1.
Values Channels(Lowering& op) { return op.Split(EnsureSize(op, op.input("images"), -1, 3), -1, 3); }

struct Hsv {
  Value hue, saturation, value;
  Value range;  // Between the strongest channel and the weakest.
};

Hsv ToHsv(Lowering& op) {
  const Values rgb = Channels(op);
  const Value r = rgb[0], g = rgb[1], b = rgb[2];
  const Value value = op.Max(op.Max(r, g), b);
  const Value range = op.Sub(value, op.Min(op.Min(r, g), b));
  const auto near = [&](double primary, Value toward, Value away) {
    return op.Add(op.Div(op.Div(op.Sub(toward, away), range), 6), primary);
  };
  const Value hue = op.Select(op.Eq(r, value), near(0, g, b),
                              op.Select(op.Eq(g, value), near(1. / 3, b, r), near(2. / 3, r, g)));
  return {op.Select(op.Gt(range, 0), op.Select(op.Lt(hue, 0), op.Add(hue, 1), hue), 0),
          op.Select(op.Gt(value, 0), op.Div(range, value), 0), value, range};
}

// The colour of that hue whose strongest channel is `value`, and whose weakest is `range` less.
Value ToRgb(Lowering& op, Value hue, Value value, Value range) {
  const auto distance = [&](int sixths) { return op.Abs(op.Sub(op.Mul(hue, 6), sixths)); };
  const Value lack =
      op.Concat({op.Sub(2, distance(3)), op.Sub(distance(2), 1), op.Sub(distance(4), 1)}, -1);
  return op.Sub(value, op.Mul(op.Clamp(lack, 0, 1), range));
}

Value Amount(Lowering& op, std::string_view name) {
  return op.Cast(op.input(name, 0), op.result_dtype());
}

INLET_TF_OP(RGBToHSV, "(images: T) -> (output: T) {T: type = float32}") {
  const Hsv hsv = ToHsv(op);
  return op.Concat({hsv.hue, hsv.saturation, hsv.value}, -1);
}

INLET_TF_OP(HSVToRGB, "(images: T) -> (output: T) {T: type = float32}") {
  const Values hsv = Channels(op);
  return ToRgb(op, hsv[0], hsv[2], op.Mul(hsv[1], hsv[2]));
}

INLET_TF_OP(AdjustHue, "(images: T, delta: float32) -> (output: T) {T: type = float32}") {
  const Hsv hsv = ToHsv(op);
  const Value turned = op.Add(hsv.hue, Amount(op, "delta"));
  return ToRgb(op, op.Sub(turned, op.Floor(turned)), hsv.value, hsv.range);
}

INLET_TF_OP(AdjustSaturation, "(images: T, scale: float32) -> (output: T) {T: type = float32}") {
  const Hsv hsv = ToHsv(op);
  const Value saturation = op.Clamp(op.Mul(hsv.saturation, Amount(op, "scale")), 0, 1);
  return ToRgb(op, hsv.hue, hsv.value, op.Mul(saturation, hsv.value));
}

INLET_TF_OP(AdjustContrastv2,
            "(images: T, contrast_factor: float32) -> (output: T) {T: type = float32}") {
  const Value x = op.input("images");
  const Value mean = op.Reduce("mean", x, {-3, -2}, true);
  return op.Add(op.Mul(op.Sub(x, mean), Amount(op, "contrast_factor")), mean);
}

}  // namespace
}  // namespace inlet::tf
