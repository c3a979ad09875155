// The operators that have a lowering, and the quantization around them.
//
// A scale belongs to a tensor, and a kernel takes the integers of its operands to those of its
// results. Here that becomes `dequantize`, the operator on floats, and `quantize`.

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "frontend/tflite/translator.h"

namespace inlet::tflite {
namespace {

using MaybeLevels = std::optional<Quantization>;

// The scales by which one operator reads its operands and writes its results.
struct Scales {
  std::vector<MaybeLevels> operands, results;
  bool is_hybrid = false;  // Whether it computes in floats, though its weights may be quantized.
};

bool MayHaveScale(const Operator::Operand* operand, const TensorDef& tensor) {
  if (operand == nullptr || operand->name == "indices") return false;
  return ByteSize(tensor.dtype) <= 2 || operand->name.ends_with("bias") ||
         operand->name == "levels";
}

// The scale of the first operand that has one of these names. Null if the signature has none.
MaybeLevels* Named(const OperatorDef& op, Scales& scales,
                   std::initializer_list<std::string_view> names) {
  const std::vector<Operator::Operand>& places = op.code->definition->places;
  for (size_t i = 0; i < std::min(places.size(), op.inputs.size()); ++i) {
    if (op.inputs[i] != kAbsent && std::ranges::count(names, places[i].name) > 0) {
      return &scales.operands[i];
    }
  }
  return nullptr;
}

// A kernel adds a bias to sums of products of integers, whatever scale the file gives it.
void ScaleBias(const Quantization& input, const Quantization& weights, MaybeLevels& bias) {
  const int64_t count = weights.scale.size();
  std::vector<double> scales(count);
  bool is_stated = bias && (bias->scale.size() == count || bias->scale.size() == 1);
  for (int64_t i = 0; i < count; ++i) {
    scales[i] = input.scale.DoubleAt(0) * weights.scale.DoubleAt(i);
    const int64_t own = is_stated ? i % bias->scale.size() : 0;
    is_stated = is_stated && bias->zero_point.IntAt(own) == 0 &&
                std::abs(bias->scale.DoubleAt(own) - scales[i]) <= 1e-6 * scales[i];
  }
  if (is_stated) return;
  const Shape shape = count > 1 ? Shape{count} : Shape();
  bias = {Tensor::FromDoubles(DType::kFloat32, shape, scales),
          Tensor::FromInts(DType::kFloat32, shape, Ints(count, 0))};
}

// One scale for all operands and results keeps the integers as they are. It is the result's, since
// that is where a kernel looks for the zero with which it pads, and for its activation's range.
void ShareScale(const OperatorDef& op, const Subgraph& graph, Scales& scales) {
  const DType dtype = graph.tensors[op.outputs[0]].dtype;
  std::vector<MaybeLevels*> sharers = {scales.results.data()};
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i] == kAbsent) continue;
    const TensorDef& tensor = graph.tensors[op.inputs[i]];
    if (tensor.dtype == dtype && MayHaveScale(op.code->definition->OperandAt(i), tensor)) {
      sharers.push_back(&scales.operands[i]);
    }
  }
  for (MaybeLevels& result : scales.results) {
    if (result) sharers.push_back(&result);
  }
  const auto first = std::ranges::find_if(sharers, &MaybeLevels::has_value);
  if (first == sharers.end() || (**first)->scale.size() > 1) return;
  const Quantization shared = ***first;
  for (MaybeLevels* sharer : sharers) *sharer = shared;
}

absl::StatusOr<Scales> ScalesOf(const OperatorDef& op, const Subgraph& graph) {
  const Operator& definition = *op.code->definition;
  const Levels levels = definition.registration->levels;
  Scales scales = {std::vector<MaybeLevels>(op.inputs.size()),
                   std::vector<MaybeLevels>(op.outputs.size())};
  if (levels == kRaw || op.outputs.empty()) return scales;
  scales.is_hybrid = graph.tensors[op.outputs[0]].dtype == DType::kFloat32;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i] == kAbsent) continue;
    const TensorDef& tensor = graph.tensors[op.inputs[i]];
    if (!MayHaveScale(definition.OperandAt(i), tensor)) continue;
    INLET_ASSIGN_OR_RETURN(scales.operands[i], QuantizationOf(tensor));
  }
  // An SVDF adds its bias to the products of its state and its time weights.
  const MaybeLevels* input = Named(op, scales, {op.Is("SVDF") ? "state" : "input"});
  const MaybeLevels* weights = Named(op, scales, {"filter", "weights", "time_weights"});
  const bool has_weights = weights != nullptr && weights->has_value();
  MaybeLevels* bias = Named(op, scales, {"bias"});
  if (bias != nullptr && input != nullptr && input->has_value() && has_weights &&
      IsInteger(graph.tensors[op.inputs[bias - scales.operands.data()]].dtype)) {
    ScaleBias(**input, **weights, *bias);
  }
  const bool has_levels = std::ranges::any_of(scales.operands, &MaybeLevels::has_value);
  if (op.code->is_custom || (!has_levels && !op.Is("QUANTIZE"))) return scales;
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    const TensorDef& tensor = graph.tensors[op.outputs[i]];
    if (ByteSize(tensor.dtype) > 2 && !has_weights && !op.Is("QUANTIZE")) continue;
    INLET_ASSIGN_OR_RETURN(scales.results[i], QuantizationOf(tensor));
  }
  if (levels == kCopied) ShareScale(op, graph, scales);
  return scales;
}

}  // namespace

// A constant of any size becomes another view of its bytes.
Value Translator::Signed(Value x) {
  if (x.constant() == nullptr || x.constant()->is_splat()) return Bitcast(x, DType::kInt8);
  const auto owner = std::make_shared<const Tensor>(*x.constant());
  return Const(Take(Tensor::View(DType::kInt8, owner->shape(), owner->bytes(), owner)));
}

Value Translator::Dequantized(Value x, const Quantization& levels) {
  return Dequantize(x, Const(levels.scale), Const(levels.zero_point));
}

// The kernels break ties in different ways, so this takes the one that most back ends have.
Value Translator::Quantized(Value x, const Quantization& levels, DType dtype) {
  const int bits = 8 * ByteSize(dtype);
  const int64_t high = INT64_MAX >> std::max(64 - bits - (IsSigned(dtype) ? 0 : 1), 0);
  return Quantize(x, Const(levels.scale), Const(levels.zero_point), dtype,
                  IsSigned(dtype) ? -high - 1 : 0, high, core::Rounding::kHalfEven);
}

Values Translator::Compute(const OperatorDef& op, const Values& operands, const Subgraph& graph) {
  const Operator& definition = *op.code->definition;
  Scales scales = Take(ScalesOf(op, graph));
  Attributes attributes = Take(OptionsOf(op));
  if (!ok()) return {};
  std::vector<int> written = op.outputs;  // And then the tensors that are state.
  Values present;
  Ints absent;
  for (size_t i = 0; i < operands.size(); ++i) {
    Value x = operands[i];
    if (!x) {
      absent.push_back(static_cast<int64_t>(i));
      continue;
    }
    const Operator::Operand* operand = definition.OperandAt(i);
    MaybeLevels& levels = scales.operands[i];
    if (operand != nullptr && operand->is_weights() && scales.is_hybrid) {
      // Such kernels take all weights for signed and symmetric, also those that are called UINT8.
      if (x.dtype() == DType::kUInt8 && levels) x = Signed(x);
      if (x.dtype() == DType::kFloat16) x = Cast(x, DType::kFloat32);
      if (levels) levels->zero_point = Tensor::FromInts(DType::kFloat32, {}, {0});
    }
    if (operand != nullptr && operand->is_state) {
      written.push_back(op.inputs[i]);
      scales.results.push_back(levels);
      if (levels && x.dtype() == DType::kInt16 && operand->name != "output") {
        attributes.Set(kStateLimit, INT16_MAX * levels->scale.DoubleAt(0));
      }
    }
    present.push_back(levels ? Dequantized(x, *levels) : x);
  }
  // This kernel of integers leaves its ReLU to the range of its result.
  if (op.Is("SVDF") && !op.outputs.empty() && scales.results[0]) {
    attributes.Set("activation", "NONE");
  }
  if (!absent.empty()) attributes.Set(kAbsentOperands, std::move(absent));
  Types types;
  for (size_t i = 0; i < written.size(); ++i) {
    const TensorDef& tensor = graph.tensors[written[i]];
    Require(IsData(tensor.dtype), "the type of ", Quoted(tensor.name), " is not supported here");
    types.emplace_back(scales.results[i] ? DType::kFloat32 : tensor.dtype);
  }
  Require(!op.outputs.empty(), "has no results");
  Values results = AddNode(definition, present, std::move(attributes), types);
  for (size_t i = 0; i < results.size(); ++i) {
    const TensorDef& tensor = graph.tensors[written[i]];
    if (scales.results[i]) results[i] = Quantized(results[i], *scales.results[i], tensor.dtype);
    if (i >= op.outputs.size() && tensor.is_state) Write(StateOf(tensor), results[i]);
  }
  results.resize(op.outputs.size());
  return results;
}

}  // namespace inlet::tflite
