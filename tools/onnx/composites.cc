#include "ops/composite/composite.h"
#include "tools/onnx/kernels.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

constexpr std::pair<std::string_view, std::string_view> kCounterparts[] = {
    {"elu", "Elu"},           {"selu", "Selu"},    {"softplus", "Softplus"},
    {"softsign", "Softsign"}, {"is_nan", "IsNaN"}, {"is_inf", "IsInf"}};

// Null for a dtype that onnxruntime lacks; the composite's body may still run.
Ref Try(std::string_view name, const Op& op, const Attributes& attributes = {}) {
  if (Kernel::Of(name).Widen(op[0].dtype()) == DType::kUnknown) return {};
  return Apply(name, {op[0], op[1], op[2], op[3], op[4]}, attributes);
}

// Whether the operands after the first have the dtype of that, and these dimensions.
bool HasParameters(const Op& op, int count, const Dims& dims) {
  for (int i = 1; i < op.node.operand_count(); ++i) {
    if (op.type(i).WithoutContent() != Type(op[0].dtype(), dims)) return false;
  }
  return op.node.operand_count() == count + 1;
}

Ref BatchNorm(const Op& op) {
  if (op.attr("axis").i() != 1 || !HasParameters(op, 4, {op.type().dim(1)})) return {};
  return Try("BatchNormalization", op, {{"epsilon", op.attr("epsilon")}});
}

Ref LayerNorm(const Op& op) {
  const int64_t axis = op.attr("axis").i();
  const Dims& dims = op.type().dims();
  if (axis < 0 || axis >= op.type().rank() ||
      !HasParameters(op, 2, Dims(dims.begin() + axis, dims.end()))) {
    return {};
  }
  return Try("LayerNormalization", op, {{"axis", axis}, {"epsilon", op.attr("epsilon")}});
}

// Ours runs along the last axis, and does not divide alpha by the size.
Ref Lrn(Op op) {
  const int64_t size = 2 * op.attr("depth_radius").i() + 1;
  const double alpha = op.attr("alpha").f() * static_cast<double>(size);
  if (op.type().rank() != 4 || !(alpha > 0 && op.attr("beta").f() > 0)) return {};
  op.operands[0].real = MoveAxis(op[0], 4, 3, 1);
  const Ref result =
      Try("LRN", op,
          {{"size", size}, {"alpha", alpha}, {"beta", op.attr("beta")}, {"bias", op.attr("bias")}});
  return result ? MoveAxis(result, 4, 1, 3) : result;
}

Ref Blocks(std::string_view name, const Op& op) {
  if (op.attr("layout").s() != "NCHW") return {};
  return Try(name, op, {{"blocksize", op.attr("block_size")}});
}

}  // namespace

Ref ExportComposite(const Op& op) {
  if (composite::DefinitionOf(op.node) == nullptr) return {};
  const std::string& name = op.attr("name").s();
  for (const auto& [composite, counterpart] : kCounterparts) {
    if (name == composite) return Try(counterpart, op);
  }
  if (name == "leaky_relu") return Try("LeakyRelu", op, {{"alpha", op.attr("alpha")}});
  if (name == "gelu") {
    return Try("Gelu", op, {{"approximate", op.attr("approximate").b() ? "tanh" : "none"}});
  }
  if (name == "lrn") return Lrn(op);
  if (name == "batch_norm") return BatchNorm(op);
  if (name == "layer_norm") return LayerNorm(op);
  if (name == "depth_to_space") return Blocks("DepthToSpace", op);
  if (name == "space_to_depth") return Blocks("SpaceToDepth", op);
  return {};
}

}  // namespace inlet::onnx
