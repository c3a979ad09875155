#include "tools/onnx/quantization.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "ops/composite/layers.h"
#include "passes/rewrite/match.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

using enum DType;

std::pair<int64_t, int64_t> RangeOf(DType dtype) {
  const int64_t count = int64_t{1} << (8 * ByteSize(dtype));
  const int64_t low = IsSigned(dtype) ? -count / 2 : 0;
  return {low, low + count - 1};
}

// ONNX rounds halves to even. They may go either way only if the levels themselves are not seen.
bool IsLinearQuantize(const Node& node) {
  const std::optional<Grid> grid = GridOf(node);
  return grid && (core::Quantize(node).rounding() == core::Rounding::kHalfEven ||
                  AllUsers(node.result(), [&](const Node& user) { return GridOf(user) == grid; }));
}

Ref Linear(std::string_view name, Ref x, const Grid& grid) {
  const bool is_per_axis = grid.axis != kPerTensor;
  const Shape shape = is_per_axis ? Shape{std::ssize(grid.scales)} : Shape();
  GraphWriter& writer = x.writer();
  return Emit(name,
              {x, writer.Constant(Tensor::FromDoubles(kFloat32, shape, grid.scales)),
               writer.Constant(Tensor::FromDoubles(grid.dtype, shape, grid.zero_points))},
              is_per_axis ? Attributes{{"axis", grid.axis}} : Attributes());
}

// ONNX saturates to the whole dtype, so a narrower range is clipped first.
Refs Quantize(const Op& op) {
  const core::Quantize node(op.node);
  const Grid grid = *GridOf(op.node);  // NOLINT(bugprone-unchecked-optional-access)
  const auto real = [&](int64_t level) {
    std::vector<double> numbers;
    for (size_t i = 0; i < grid.scales.size(); ++i) {
      numbers.push_back((static_cast<double>(level) - grid.zero_points[i]) * grid.scales[i]);
    }
    Shape shape(grid.axis == kPerTensor ? 0 : op.type().rank() - grid.axis, 1);
    if (!shape.empty()) shape[0] = std::ssize(numbers);
    return op.writer.Constant(Tensor::FromDoubles(kFloat32, shape, numbers));
  };
  Ref x = op[0];
  if (std::pair(node.low(), node.high()) != RangeOf(grid.dtype)) {
    const Ref low = real(node.low()), high = real(node.high());
    x = grid.axis == kPerTensor ? Emit("Clip", {x, low, high}) : Smaller(Larger(x, low), high);
  }
  return {Linear("QuantizeLinear", x, grid)};
}

Refs Dequantize(const Op& op) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  return {Linear("DequantizeLinear", op[0], *GridOf(op.node))};
}

bool OnlyWidens(const Node& node) {
  const core::Dequantize dequantize(node);
  return IsFloat(dequantize.x().dtype()) && UniformValue(dequantize.scale()) == 1 &&
         UniformValue(dequantize.zero_point()) == 0 && SameDims(dequantize.x(), node.result());
}

constexpr Rule kRules[] = {
    {&core::kQuantize, "QuantizeLinear", Quantize, IsLinearQuantize},
    {&core::kDequantize, "DequantizeLinear", Dequantize, HasGrid},
    {&core::kDequantize, "", [](const Op& op) { return Refs{op[0]}; }, OnlyWidens},
    {&core::kComposite, "MatMulInteger", nullptr,
     [](const Node& node) { return IsInstance(node, composite::kIntegerMatMul); }},
};

}  // namespace

absl::Span<const Rule> QuantizationRules() { return kRules; }

std::optional<Grid> GridOf(const Node& node) {
  const bool quantizes = node.Is(core::kQuantize);
  if (!quantizes && !node.Is(core::kDequantize)) return std::nullopt;
  const Tensor *scales = node.operand(1).constant(), *zero_points = node.operand(2).constant();
  const std::optional<int> axis = QuantizedAxis(node);
  const DType dtype = (quantizes ? node.result() : node.operand(0)).dtype();
  const bool is_weight = AsQuantizedWeight(node.result()).has_value();
  const bool is_bias = is_weight && dtype == kInt32;
  if (scales == nullptr || zero_points == nullptr || scales->dtype() != kFloat32 || !axis ||
      !IsInteger(dtype) || (ByteSize(dtype) > 2 && !is_bias) || scales->size() == 0 ||
      zero_points->size() == 0) {
    return std::nullopt;
  }
  const auto [low, high] = is_bias ? std::pair<int64_t, int64_t>() : RangeOf(dtype);
  Grid grid = {dtype, *axis};
  for (int64_t i = 0; i < std::max(scales->size(), zero_points->size()); ++i) {
    const double scale = scales->DoubleAt(i % scales->size());
    const double zero = zero_points->DoubleAt(i % zero_points->size());
    // A channel of weights that are all zero has the scale 0.
    if (!std::isfinite(scale) || scale < 0 || (scale == 0 && !is_weight)) return std::nullopt;
    if (std::round(zero) != zero || zero < static_cast<double>(low) ||
        zero > static_cast<double>(high)) {
      return std::nullopt;
    }
    grid.scales.push_back(scale);
    grid.zero_points.push_back(zero);
  }
  return grid;
}

}  // namespace inlet::onnx
