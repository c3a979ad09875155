#include "tools/onnx/nodes.h"

#include <algorithm>
#include <cmath>

#include "tools/onnx/operators.h"

namespace inlet::onnx {
namespace {

Ref ValueOf(const NodeInput& input) {
  const Ref* value = std::get_if<Ref>(&input.held);
  return value != nullptr ? *value : Ref();
}

Ref Resolve(GraphWriter& writer, const NodeInput& input, DType dtype) {
  if (const auto* vector = std::get_if<Ints>(&input.held)) {
    return writer.Constant(Tensor::FromInts(DType::kInt64, {std::ssize(*vector)}, *vector));
  }
  if (const auto* integer = std::get_if<int64_t>(&input.held)) {
    if (dtype == DType::kString) return writer.Constant(Tensor::FromStrings({}, {""}));
    return writer.Constant(Tensor::FromInts(dtype, {}, {*integer}));
  }
  if (const auto* number = std::get_if<double>(&input.held)) {
    return writer.Constant(Tensor::FromDoubles(dtype, {}, {*number}));
  }
  return ValueOf(input);
}

}  // namespace

Refs EmitAll(std::string_view op, const NodeInputs& inputs, const Attributes& attributes) {
  GraphWriter& writer = ValueOf(*std::ranges::find_if(inputs, [](const NodeInput& input) {
                          return static_cast<bool>(ValueOf(input));
                        })).writer();
  const OperatorSpec spec = OperatorSpec::Of(op, writer.target());
  DType dtype = DType::kInt64;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (ValueOf(inputs[i]) && spec.IsTyped(i)) dtype = ValueOf(inputs[i]).dtype();
  }
  Refs values;
  for (const NodeInput& input : inputs) {
    values.push_back(Resolve(writer, input, spec.IsTyped(values.size()) ? dtype : DType::kInt64));
  }
  return writer.Apply(op, std::move(values), attributes);
}

Ref Emit(std::string_view op, const NodeInputs& inputs, const Attributes& attributes) {
  return EmitAll(op, inputs, attributes)[0];
}

Ref Like(Ref x, const NodeInput& constant) { return Resolve(x.writer(), constant, x.dtype()); }

// An infinity saturates in an integer dtype.
Ref Lowest(Ref x) { return Like(x, x.dtype() == DType::kBool ? 0 : -HUGE_VAL); }
Ref Highest(Ref x) { return Like(x, HUGE_VAL); }

Ref Cast(Ref x, DType dtype) { return x.writer().Cast(x, dtype); }

Ref Larger(Ref x, const NodeInput& y) {
  if (Has(x.writer().target(), "Max", x.dtype())) return Emit("Max", {x, y});
  return Emit("Where", {Emit("Less", {x, y}), y, x});
}

Ref Smaller(Ref x, const NodeInput& y) {
  if (Has(x.writer().target(), "Min", x.dtype())) return Emit("Min", {x, y});
  return Emit("Where", {Emit("Less", {y, x}), y, x});
}

Ref ShapeOf(Ref x, const Type& type, int64_t begin, int64_t end) {
  Ints sizes;
  bool known = type.has_rank();
  for (int64_t axis = begin; known && axis < std::min<int64_t>(end, type.rank()); ++axis) {
    known = type.dim(axis).is_static();
    if (known) sizes.push_back(type.dim(axis).value());
  }
  if (known) return Like(x, sizes);
  const Ref shape = Emit("Shape", {x});
  return begin == 0 && end == kEnd ? shape : Emit("Slice", {shape, Ints{begin}, Ints{end}});
}

Ref Squeeze(Ref x, const Ints& axes) { return axes.empty() ? x : Emit("Squeeze", {x, axes}); }

// One axis at a time, since OpenCV takes no more.
Ref Unsqueeze(Ref x, const Ints& axes) {
  for (const int64_t axis : axes) x = Emit("Unsqueeze", {x, Ints{axis}});
  return x;
}

Ref Transpose(Ref x, const Ints& permutation) {
  return std::ranges::is_sorted(permutation) ? x : Emit("Transpose", {x}, {{"perm", permutation}});
}

Ref MoveAxis(Ref x, int rank, int64_t from, int64_t to) {
  Ints permutation = Sequence(0, rank);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return Transpose(x, permutation);
}

Ref Concat(const NodeInputs& parts, int64_t axis) {
  return Emit("Concat", parts, {{"axis", axis}});
}

Ref Gather(Ref x, const NodeInput& indices, int64_t axis) {
  return Emit("Gather", {x, indices}, {{"axis", axis}});
}

// Where Pad takes no strings, their places are padded instead, counted from 1.
Ref Pad(Ref x, Ref pads, Ref filler, const Attributes& attributes) {
  if (x.dtype() != DType::kString || Has(x.writer().target(), "Pad", x.dtype())) {
    return Emit("Pad", {x, pads, filler}, attributes);
  }
  const Ref pool =
      Concat({Unsqueeze(filler ? filler : Like(x, 0), {0}), Emit("Reshape", {x, Ints{-1}})});
  x.writer().NeedOpset(14, "padding strings");
  const Ref places = Emit("Reshape", {Emit("Range", {1, Gather(ShapeOf(pool), 0), 1}), ShapeOf(x)},
                          {{"allowzero", true}});
  return Gather(pool, Emit("Pad", {places, pads}, attributes));
}

Ref Reduce(std::string_view op, Ref x, const Ints& axes, bool keep_dims) {
  if (axes.empty()) return x;  // ONNX would reduce them all.
  if (op == "ReduceSum" || x.writer().target().opset >= 18) {
    return Emit(op, {x, axes}, {{"keepdims", keep_dims}});
  }
  return Emit(op, {x}, {{"axes", axes}, {"keepdims", keep_dims}});
}

}  // namespace inlet::onnx
