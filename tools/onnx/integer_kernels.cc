#include "tools/onnx/integer_kernels.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/status.h"
#include "ops/composite/layers.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/quantized.h"
#include "tools/find_nodes.h"
#include "tools/onnx/quantization.h"

namespace inlet::onnx {
namespace {

using enum DType;

// From a level of int8 to the same level of uint8.
constexpr int kSignShift = 128;

bool IsLayer(const Node& node) {
  return IsAnyOf(node, {&core::kConv, &core::kConvTranspose, &core::kMatMul});
}

// The `dequantize` whose results `value` holds, or null. onnxruntime moves one past the operators
// that only move or select elements, and drops those that change nothing.
const Node* DequantizeBefore(Value value) {
  constexpr int kMaxMoves = 64;
  for (int moves = 0; moves < kMaxMoves && !value.is_argument(); ++moves) {
    const Node& node = *value.node();
    if (node.Is(core::kDequantize)) return &node;
    const auto pool = node.As<core::Pool>();
    if (!IsView(&node) && !(pool && pool->kind() == core::PoolKind::kMax) &&
        !IsAnyOf(node, {&core::kTranspose, &core::kSlice, &core::kEnsureShape, &core::kBroadcast,
                        &core::kRelu, &core::kClamp})) {
      break;
    }
    value = node.operand(0);
  }
  return nullptr;
}

std::optional<Grid> GridBefore(Value value) {
  const Node* dequantize = DequantizeBefore(value);
  return dequantize != nullptr ? GridOf(*dequantize) : std::nullopt;
}

// Null if there is none. That of a matmul is the other operand of the `add` after it.
Value BiasOf(const Node& layer) {
  if (!layer.Is(core::kMatMul)) return layer.input("bias");
  if (!layer.result().has_one_use()) return {};
  const Node& user = *layer.result().first_use()->user;
  return user.Is(core::kAdd) ? user.operand(user.operand(0) == layer.result() ? 1 : 0) : Value();
}

// Whether `axis` of `weights` runs over the output channels of `layer`.
bool IsOutputAxis(const Node& layer, Value weights, int axis) {
  if (!IsLayer(layer) || layer.operand(0) == weights || layer.operand(1) != weights) return false;
  if (const auto conv = layer.As<core::Conv>()) {
    return axis ==
           (conv->filter_order() == core::FilterLayout::kOutputFirst ? 0 : weights.rank() - 1);
  }
  const auto matmul = layer.As<core::MatMul>();
  return matmul && weights.rank() == 2 && axis == (matmul->transpose_b() ? 0 : 1);
}

absl::StatusOr<Tensor> ShiftedToUnsigned(const Tensor& levels) {
  INLET_ASSIGN_OR_RETURN(Tensor shifted, Tensor::Allocate(kUInt8, levels.shape()));
  const std::string_view bytes = levels.bytes();
  const absl::Span<uint8_t> target = shifted.mutable_data<uint8_t>();
  const size_t stride = levels.is_splat() ? 0 : 1;
  for (size_t i = 0; i < target.size(); ++i) {
    target[i] = static_cast<uint8_t>(bytes[i * stride]) ^ kSignShift;
  }
  return shifted;
}

// The int8 `levels` as uint8.
Value BuildUnsigned(core::Builder& b, Value levels) {
  if (const Tensor* tensor = levels.constant()) {
    absl::StatusOr<Tensor> shifted = ShiftedToUnsigned(*tensor);
    b.Fail(shifted.status());
    return shifted.ok() ? b.Const(*std::move(shifted)) : Value();
  }
  const core::Quantize node(*levels.node());
  return b.Quantize(node.x(), node.scale(), b.Add(node.zero_point(), kSignShift), kUInt8,
                    node.low() + kSignShift, node.high() + kSignShift, node.rounding());
}

void Replace(const core::Builder& b, Node& node, Value value) {
  if (!b.ok()) return;
  node.result().ReplaceAllUsesWith(value);
  node.Erase();
}

// Gemm transposes a matrix itself, but MatMul does not.
void TransposeWeights(core::Builder& b, Node& node) {
  const core::MatMul matmul(node);
  const auto weights = AsQuantizedWeight(matmul.b());
  if (!weights || !matmul.transpose_b() || matmul.b().rank() != 2 || matmul.a().rank() == 2 ||
      !HasGrid(weights->node()) || !matmul.b().has_one_use()) {
    return;
  }
  b.MoveBefore(node);
  const Value transposed = TransposeLevels(b, *weights, {1, 0});
  Replace(b, node, b.MatMul(matmul.a(), transposed, matmul.transpose_a(), false));
}

}  // namespace

absl::Status PrepareIntegerKernels(Module& module) {
  if (FindNodes(module, core::kDequantize).empty()) return absl::OkStatus();
  core::Builder b(module);
  b.set_max_folded_bytes(kEnd);
  for (Node* matmul : FindNodes(module, core::kMatMul)) TransposeWeights(b, *matmul);
  absl::flat_hash_set<const Node*> multiplied;
  module.main().Walk([&](const Node& node) {
    if (!IsLayer(node)) return;
    for (const int i : {0, 1}) multiplied.insert(DequantizeBefore(node.operand(i)));
  });
  absl::flat_hash_map<Value, Value> unsigned_levels;
  for (Node* node : FindNodes(module, core::kDequantize)) {
    const core::Dequantize dequantize(*node);
    const Value x = dequantize.x();
    if (x.dtype() != kInt8 || node->result().is_unused() || !HasGrid(*node)) continue;
    Value levels;
    if (x.DefinedBy(kConst) != nullptr || x.DefinedBy(core::kQuantize) != nullptr) {
      b.MoveBefore(*x.node());
      Value& shared = unsigned_levels[x];
      if (!shared) shared = BuildUnsigned(b, x);
      levels = shared;
    } else if (!multiplied.contains(node)) {
      continue;
    }
    b.MoveBefore(*node);
    if (!levels) levels = b.Cast(b.Add(b.Cast(x, kInt32), kSignShift), kUInt8);
    Replace(b, *node,
            b.Dequantize(levels, dequantize.scale(), b.Add(dequantize.zero_point(), kSignShift)));
  }
  return b.status();
}

bool MixesSigns(const Node& node) {
  return IsInstance(node, composite::kIntegerMatMul) &&
         node.operand(0).dtype() != node.operand(1).dtype();
}

Refs UnsignedMatMul(const Op& op) {
  const int side = op[0].dtype() == kInt8 ? 0 : 1;
  Refs inputs = {op[0], op[1], Ref(), Ref()};
  inputs[side] = Cast(Emit("Add", {Cast(op[side], kInt32), kSignShift}), kUInt8);
  inputs[side + 2] = Like(inputs[side], kSignShift);
  return op.writer.Apply("MatMulInteger", inputs, {});
}

bool HasScalesThatKernelsLack(const Node& node) {
  const std::optional<Grid> grid = GridOf(node);
  if (!grid || grid->axis == kPerTensor || grid->dtype == kInt32) return false;
  const auto [least, most] = std::ranges::minmax(grid->zero_points);
  return least != most || !AllUsers(node.result(), [&](const Node& user) {
           return IsOutputAxis(user, node.result(), grid->axis);
         });
}

bool ReadsDequantized(const Node& node) { return DequantizeBefore(node.operand(0)) != nullptr; }

bool Requantizes(const Node& quantize) {
  const std::optional<Grid> before = GridBefore(quantize.operand(0));
  return before && before != GridOf(quantize);
}

bool HasWeightsOffTheGrid(const Node& node) {
  const std::optional<Grid> input = IsLayer(node) ? GridBefore(node.operand(0)) : std::nullopt;
  if (!input) return false;
  const std::optional<Grid> weights = GridBefore(node.operand(1));
  if (!weights) return true;
  if (!BiasOf(node)) return false;
  const std::optional<Grid> bias = GridBefore(BiasOf(node));
  if (!bias || bias->dtype != kInt32) return true;
  for (size_t i = 0; i < std::max(weights->scales.size(), bias->scales.size()); ++i) {
    const double product = input->scales[0] * weights->scales[i % weights->scales.size()];
    if (std::abs(bias->scales[i % bias->scales.size()] - product) > 1e-6 * product) return true;
  }
  return false;
}

}  // namespace inlet::onnx
