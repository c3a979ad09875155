#include <limits>

#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

using core::ReduceKind;

// ReduceMean has no NaN for nothing, and overflows on integers.
bool HasReduction(const Node& node) {
  const core::Reduce reduce(node);
  return reduce.kind() != ReduceKind::kMean ||
         (IsFloat(reduce.x().dtype()) && MaybeEmpty(reduce.x().type(), reduce.axes()).empty());
}

Refs ExportReduce(const Op& op) {
  const core::Reduce node(op.node);
  const auto reduce = [&](std::string_view name, Ref x) {
    return Reduce(name, x, node.axes(), node.keep_dims());
  };
  switch (node.kind()) {
    case ReduceKind::kSum:
      return {reduce("ReduceSum", op[0])};
    case ReduceKind::kProd:
      return {reduce("ReduceProd", op[0])};
    case ReduceKind::kMean:
      return {reduce("ReduceMean", op[0])};
    case ReduceKind::kMin:
      return {reduce("ReduceMin", op[0])};
    case ReduceKind::kAll:
      return {Emit("Not", {reduce("ReduceMax", Emit("Not", {op[0]}))})};
    default:
      return {reduce("ReduceMax", op[0])};
  }
}

// ONNX does not say where NaN ranks, here or in TopK and Unique.
Refs ArgReduce(const Op& op) {
  const core::ArgReduce node(op.node);
  const bool largest = node.kind() == core::ArgReduceKind::kMax;
  Ref x = op[0];
  if (IsFloat(x.dtype()))
    x = Emit("Where", {Emit("IsNaN", {x}), largest ? Lowest(x) : Highest(x), x});
  return {Emit(largest ? "ArgMax" : "ArgMin", {x}, {{"axis", node.axis()}, {"keepdims", false}})};
}

Refs TopK(const Op& op) {
  Ref key = op[0];
  if (IsFloat(key.dtype())) {
    // Infinity steps down to the largest float64, and NaN takes its place.
    const Ref wide = Cast(key, DType::kFloat64);
    const Ref finite = Smaller(wide, std::numeric_limits<double>::max());
    key = Emit("Where", {Emit("IsNaN", {wide}), Highest(wide), finite});
  }
  const Ref indices = EmitAll("TopK", {key, Unsqueeze(op[1], {0})})[1];
  return {Emit("GatherElements", {op[0], indices}, {{"axis", -1}}), indices};
}

Refs Unique(const Op& op) {
  const auto unique = [](Ref x) { return EmitAll("Unique", {x}, {{"sorted", false}}); };
  Ref key = op[0];
  if (IsFloat(key.dtype())) {
    // A number's key is its place among the distinct ones, and each NaN gets a negative one.
    const Ref nan = Emit("IsNaN", {key});
    const Ref negative = Emit("Sub", {-1, Emit("Range", {0, Squeeze(ShapeOf(key), {0}), 1})});
    key = Emit("Where", {nan, negative, unique(Emit("Where", {nan, 0, key}))[2]});
  }
  const Refs found = unique(key);
  return {Gather(op[0], found[1]), found[2], found[3]};
}

Refs CumSum(const Op& op) {
  const core::Cumulate node(op.node);
  return {Emit("CumSum", {op[0], node.axis()},
               {{"exclusive", node.exclusive()}, {"reverse", node.reverse()}})};
}

// DFT wants a batch axis, and the parts along a last one.
Refs Dft(const Op& op) {
  const core::Fft fft(op.node);
  const bool real = fft.kind() == core::FftKind::kReal;
  NodeInputs inputs = {Unsqueeze(real ? Unsqueeze(op[0], {-1}) : op[0], {0})};
  Attributes attributes = {{"inverse", fft.kind() == core::FftKind::kInverse}, {"onesided", real}};
  if (op.writer.target().opset >= 20) {
    inputs.insert(inputs.end(), {Ref(), fft.axis() + 1});
  } else {
    attributes.Set("axis", fft.axis() + 1);
  }
  return {Squeeze(Emit("DFT", inputs, attributes), {0})};
}

constexpr Rule kRules[] = {
    {&core::kReduce, "", ExportReduce, HasReduction},
    {&core::kArgReduce, "", ArgReduce},
    {&core::kTopK, "", TopK},
    {&core::kUnique, "", Unique},
    {&core::kSoftmax, "Softmax",
     [](const Op& op) { return EmitAll("Softmax", {op[0]}, op.node.attrs()); }},
    {&core::kLogSoftmax, "LogSoftmax",
     [](const Op& op) { return EmitAll("LogSoftmax", {op[0]}, op.node.attrs()); }},
    {&core::kCumulate, "CumSum", CumSum,
     [](const Node& node) { return core::Cumulate(node).kind() == core::CumulateKind::kSum; }},
    {&core::kFft, "DFT", Dft,
     [](const Node& node) { return core::Fft(node).kind() != core::FftKind::kInverseReal; }},
};

}  // namespace

absl::Span<const Rule> AxisRules() { return kRules; }

}  // namespace inlet::onnx
