#include <string>

#include "absl/strings/ascii.h"
#include "ops/tf/nn/layers.h"

// The operators into which TensorFlow's graph optimizers merge several others.
namespace inlet::tf {
namespace {

// Applies the attribute fused_ops, whose steps take their operands from `args` in turn.
Value ApplyFusedOps(Lowering& op, Value x, bool channels_first) {
  const double epsilon = op.attr("epsilon").f();
  const double alpha = op.attr("leakyrelu_alpha").f();
  const Values all = op.inputs("args");
  absl::Span<const Value> args = all;
  for (const std::string& name : op.attr("fused_ops").strings()) {
    const bool is_add = name == "Add" || name == "AddV2";
    const size_t count = name == "FusedBatchNorm" ? 4 : name == "BiasAdd" || is_add ? 1 : 0;
    if (!op.Require(count <= args.size(), "args has too few inputs for ", Quoted(name))) break;
    if (name == "FusedBatchNorm") {
      x = BatchNorm(op, x, args.first(count), channels_first ? 1 : x.rank() - 1, epsilon);
    } else if (name == "BiasAdd") {
      x = AddBias(op, x, args[0], channels_first);
    } else {
      x = is_add ? op.Add(x, args[0]) : Activate(op, name, x, alpha);
    }
    args.remove_prefix(count);
  }
  op.Require(args.empty(), "args has more inputs than fused_ops uses");
  return x;
}

INLET_TF_OP(
    _FusedConv2D,
    "(input: T, filter: T, args: TArgs, host_args: num_host_args * float32) -> (output: T) {TArgs: "
    "list(type), num_args: int, num_host_args: int = 0, strides: list(int), padding: string, "
    "explicit_paddings: list(int) = [], data_format: string = 'NHWC', filter_format: string = "
    "'HWIO', dilations: list(int) = [1, 1, 1, 1], ~use_cudnn_on_gpu: bool = true, fused_ops: "
    "list(string) = [], epsilon: float = 0.0001, leakyrelu_alpha: float = 0.2} # Not quantized.") {
  if (!IsFloat(op.result_dtype()) || !op.inputs("host_args").empty()) {
    return op.Unsupported("a quantized convolution");
  }
  return ApplyFusedOps(op, Convolve(op, op.input("input"), 2), ChannelsFirst(op, 2));
}

INLET_TF_OP(
    _FusedDepthwiseConv2dNative,
    "(input: T, filter: T, args: num_args * T) -> (output: T) {strides: list(int), padding: "
    "string, data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1], fused_ops: "
    "list(string) = [], epsilon: float = 0.0001, leakyrelu_alpha: float = 0.2}") {
  return ApplyFusedOps(op, ConvolveDepthwise(op, op.input("input")), ChannelsFirst(op, 2));
}

INLET_TF_OP(_FusedMatMul,
            "(a: T, b: T, args: num_args * T) -> (product: T) {transpose_a: bool = false, "
            "transpose_b: bool = false, fused_ops: list(string) = [], epsilon: float = 0.0001, "
            "leakyrelu_alpha: float = 0.2}") {
  const Value product = op.MatMul(op.input("a", 2), op.input("b", 2), op.attr("transpose_a").b(),
                                  op.attr("transpose_b").b());
  return ApplyFusedOps(op, product, false);
}

Value MirrorAndConvolve(Lowering& op, Value x) {
  const Value paddings = op.EnsureShape(op.input("paddings"), {4, 2});
  const bool reflect = op.choice("mode", {"REFLECT", "SYMMETRIC"}) == "REFLECT";
  const Value padded = op.MirrorPad(x, op.Gather(paddings, 0, 1), op.Gather(paddings, 1, 1),
                                    reflect ? core::PadMode::kReflect : core::PadMode::kSymmetric);
  return Convolve(op, padded, 2);
}

INLET_TF_OP(FusedPadConv2D,
            "(input: T, paddings: int32, filter: T) -> (output: T) {mode: string, strides: "
            "list(int), padding: string}") {
  return MirrorAndConvolve(op, op.input("input", 4));
}

INLET_TF_OP(
    FusedResizeAndPadConv2D,
    "(input: T, size: int32, paddings: int32, filter: T) -> (output: T) {resize_align_corners: "
    "bool = false, mode: string, strides: list(int), padding: string}") {
  const bool align_corners = op.attr("resize_align_corners").b();
  return MirrorAndConvolve(op, op.Resize(op.input("input"), op.input("size", 1), "linear",
                                         align_corners ? core::Coordinates::kAlignCorners
                                                       : core::Coordinates::kAsymmetric));
}

Value ApplyUnary(Lowering& op, const std::string& name, Value x) {
  if (name == "Inv" || name == "Reciprocal") return op.Div(1, x);
  if (name == "Square") return op.Square(x);
  if (name == "Rint") return op.Round(x);
  for (const OpDef* same :
       {&core::kAbs,   &core::kAcos, &core::kAcosh, &core::kAsin, &core::kAsinh, &core::kAtan,
        &core::kAtanh, &core::kCeil, &core::kCos,   &core::kCosh, &core::kExp,   &core::kExpm1,
        &core::kFloor, &core::kLog,  &core::kLog1p, &core::kNeg,  &core::kRound, &core::kRsqrt,
        &core::kSin,   &core::kSinh, &core::kSqrt,  &core::kTan}) {
    if (same->name == absl::AsciiStrToLower(name)) return op.Unary(*same, x);
  }
  return Activate(op, name, x);
}

INLET_TF_OP(_UnaryOpsComposition, "(x: T) -> (y: T) {op_names: list(string)}") {
  Value x = op.input("x");
  for (const std::string& name : op.attr("op_names").strings()) x = ApplyUnary(op, name, x);
  return x;
}

}  // namespace
}  // namespace inlet::tf
