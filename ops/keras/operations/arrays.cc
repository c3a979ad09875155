// The operations and TensorFlow functions that move or select elements.

#include <algorithm>
#include <utility>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

using core::Operand;

Value First(Lowering& op) { return op.raw_input().value; }

// An argument that holds sizes or indices, as int64.
Value Indices(Lowering& op, std::string_view name) {
  return op.Cast(op.ToValue(op.option(name), DType::kInt64), DType::kInt64);
}

Value AsVector(Lowering& op, std::string_view name) {
  return idioms::Flatten(op, Indices(op, name));
}

// In Keras 3, an axis of null means that of the flattened tensor.
std::pair<Value, int> TensorAndAxis(Lowering& op, Value x) {
  if (op.is_keras3() && op.option("axis").is_null()) return {idioms::Flatten(op, x), 0};
  return {x, op.Axis(op.integer("axis"), op.Rank(x))};
}

Value FromEnd(Lowering& op, Value indices, Dim size) {
  return op.Select(op.Lt(indices, 0), op.Add(indices, size), indices);
}

Value SliceBy(Lowering& op, Value x, int axis, const Json& slice) {
  const auto bound = [&](std::string_view name, int64_t otherwise) -> Operand {
    if (slice[name].is_null()) return otherwise;
    return op.ToValue(slice[name], DType::kInt64);
  };
  const int64_t step = slice["step"].is_null() ? 1 : op.ToInteger(slice["step"], "a step");
  if (step == 1 && slice["start"].is_null() && slice["stop"].is_null()) return x;
  const Operand start = bound("start", step > 0 ? 0 : -1);
  return op.SliceAxis(x, axis, start, bound("stop", step > 0 ? core::kToEnd : -core::kToEnd), step);
}

// A slice is a dictionary, an ellipsis is "...", and null is a new axis.
INLET_KERAS_LAYER("ops.GetItem tf.__operators__.getitem",
                  "(x|tensor, key|slice_spec, ~var) # Indices are scalars.") {
  Value x = First(op);
  const Json& key = op.option("key");
  const absl::Span<const Json> entries =
      key.is_list() ? absl::MakeConstSpan(key.items) : absl::MakeConstSpan(&key, 1);
  int remaining = static_cast<int>(std::ranges::count_if(
      entries, [](const Json& entry) { return !entry.is_null() && !entry.is_string(); }));
  int axis = 0;
  for (const Json& entry : entries) {
    if (!op.Require(axis + remaining <= op.Rank(x), "it has too many indices")) return {};
    if (entry.is_string()) {
      axis = x.rank() - remaining;
    } else if (entry.is_null()) {
      x = op.ExpandDims(x, {axis++});
    } else if (--remaining; entry.is_dict()) {
      x = SliceBy(op, x, axis++, entry);
    } else {
      const Value index = op.ToValue(entry);
      if (index.rank() != 0 || !IsInteger(index.dtype()))
        return op.Unsupported("an array as index");
      x = op.Gather(x, FromEnd(op, op.Cast(index, DType::kInt64), x.dim(axis)), axis);
    }
  }
  return x;
}

INLET_KERAS_LAYER("tf.shape tf.compat.v1.shape", "(input, out_type = 'int32')") {
  return op.Cast(op.ShapeOf(First(op)), op.dtype("out_type", DType::kInt32));
}

INLET_KERAS_LAYER("ops.Reshape tf.reshape", "(x|tensor, shape|newshape)") {
  return op.Reshape(First(op), AsVector(op, "shape"));
}

INLET_KERAS_LAYER("ops.Ravel", "(x)") { return idioms::Flatten(op, First(op)); }

INLET_KERAS_LAYER("ops.ExpandDims tf.expand_dims", "(x|input, axis)") {
  return op.ExpandDims(First(op), op.integers("axis"));
}

INLET_KERAS_LAYER("ops.Squeeze tf.squeeze tf.compat.v1.squeeze", "(x|input, axis = null)") {
  return ApplyTensorFlow(op, "Squeeze", {First(op)}, {{"squeeze_dims", op.integers("axis")}});
}

INLET_KERAS_LAYER("ops.Transpose tf.transpose tf.compat.v1.transpose",
                  "(x|a, axes|perm = null, conjugate = false)") {
  const Value x = First(op);
  Ints order = op.integers("axes");
  if (!order.empty()) return op.Transpose(x, order);
  order = Sequence(0, op.Rank(x));
  std::ranges::reverse(order);
  return op.Transpose(x, order);
}

INLET_KERAS_LAYER("ops.Swapaxes", "(x, axis1, axis2)") {
  const Value x = First(op);
  Ints order = Sequence(0, op.Rank(x));
  const int first = op.Axis(op.integer("axis1"), x.rank());
  const int second = op.Axis(op.integer("axis2"), x.rank());
  if (op.ok()) std::swap(order[first], order[second]);
  return op.Transpose(x, order);
}

INLET_KERAS_LAYER("ops.Moveaxis", "(x, source, destination) # Of one axis.") {
  return op.MoveAxis(First(op), op.integer("source"), op.integer("destination"));
}

INLET_KERAS_LAYER("ops.Concatenate tf.concat", "(values|xs, axis = 0)") {
  return op.Concat(Promoted(op, ValuesOf(op.inputs())), op.integer("axis"));
}

INLET_KERAS_LAYER("ops.Stack tf.stack", "(values|x, axis = 0)") {
  return op.Stack(Promoted(op, ValuesOf(op.inputs())), op.integer("axis"));
}

constexpr int64_t kMostParts = 1 << 16;

INLET_KERAS_LAYER("ops.Unstack tf.unstack", "(x|value, num = null, axis = 0)") {
  const Value x = First(op);
  const int64_t axis = op.integer("axis");
  const Dim count = op.option("num").is_null() ? x.dim(axis) : Dim(op.integer("num"));
  if (!op.Require(count.is_static() && count.value() <= kMostParts,
                  "the number of parts must be known, and at most ", kMostParts)) {
    return {};
  }
  return ApplyTensorFlow(op, "Unpack", {x}, {{"num", count.value()}, {"axis", axis}});
}

// A list holds the places of the cuts in Keras 3, and the sizes of the parts in TensorFlow.
INLET_KERAS_LAYER("ops.Split tf.split",
                  "(x|value, indices_or_sections|num_or_size_splits, axis = 0, ~num)") {
  const Value x = First(op);
  const int64_t axis = op.integer("axis");
  if (!op.option("indices_or_sections").is_list()) {
    const int64_t count = op.positive("indices_or_sections");
    if (!op.Require(count <= kMostParts, "it has more than ", kMostParts, " parts")) return {};
    return op.Split(x, axis, count);
  }
  const Ints list = op.integers("indices_or_sections");
  if (!op.is_keras3()) {
    return ApplyTensorFlow(op, "SplitV", {x, op.Vector(list), op.Scalar(axis, DType::kInt32)},
                           {{"num_split", static_cast<int>(list.size())}});
  }
  Values parts;
  for (size_t i = 0; i <= list.size(); ++i) {
    parts.push_back(
        op.SliceAxis(x, axis, i == 0 ? 0 : list[i - 1], i < list.size() ? list[i] : core::kToEnd));
  }
  return parts;
}

INLET_KERAS_LAYER("ops.Pad tf.pad tf.compat.v1.pad",
                  "(x|tensor, ~constant_values, pad_width|paddings, mode = 'constant')") {
  const Value x = First(op);
  const Value margins = op.Broadcast(Indices(op, "pad_width"), {op.Rank(x), 2});
  const Value low = op.Gather(margins, 0, 1), high = op.Gather(margins, 1, 1);
  const std::string_view mode = op.choice("mode", {"constant", "reflect", "symmetric"});
  if (mode != "constant") return op.MirrorPad(x, low, high, *ParseEnum<core::PadMode>(mode));
  const Value element = op.tensor("constant_values", x.dtype()).value;
  return element ? op.Pad(x, low, high, op.Cast(element, x.dtype())) : op.Pad(x, low, high);
}

// NumPy lines the counts up with the last axes.
INLET_KERAS_LAYER("ops.Tile tf.tile", "(x|input, repeats|multiples)") {
  const Value x = First(op), counts = AsVector(op, "repeats");
  if (!counts.dim(0).is_static()) return op.Tile(x, counts);
  const int64_t extra = counts.dim(0).value() - op.Rank(x);
  if (extra < 0) return op.Tile(x, op.Pad(counts, {-extra}, {0}, 1));
  if (!op.Require(extra <= op.module().limits().max_rank, "it has too many repeats")) return {};
  return op.Tile(op.ExpandDims(x, Sequence(0, extra)), counts);
}

INLET_KERAS_LAYER("ops.Repeat tf.repeat", "(x|input, repeats, axis = null) # By one count.") {
  const bool is_flat = op.option("axis").is_null();
  const Value x = is_flat ? idioms::Flatten(op, First(op)) : First(op);
  return RepeatElements(op, x, is_flat ? 0 : op.Axis(op.integer("axis"), op.Rank(x)),
                        op.positive("repeats"));
}

INLET_KERAS_LAYER("ops.BroadcastTo tf.broadcast_to", "(x|input, shape)") {
  return op.Broadcast(First(op), AsVector(op, "shape"));
}

INLET_KERAS_LAYER("ops.Flip tf.reverse", "(x|tensor, axis = null)") {
  const Value x = First(op);
  return op.Reverse(x, op.option("axis").is_null() ? Sequence(0, op.Rank(x)) : op.axes("axis", x));
}

INLET_KERAS_LAYER("ops.Roll tf.roll", "(x|input, shift, axis) # With an axis.") {
  return ApplyTensorFlow(op, "Roll", {First(op), AsVector(op, "shift"), AsVector(op, "axis")});
}

INLET_KERAS_LAYER("ops.Take tf.gather tf.compat.v1.gather",
                  "(x|params, indices, axis = 0, batch_dims = 0, ~validate_indices)") {
  const int64_t batch = op.integer("batch_dims");
  auto [x, axis] = TensorAndAxis(op, First(op));
  if (!op.is_keras3() && op.option("axis").is_null()) axis = static_cast<int>(batch);
  const Value indices = Indices(op, "indices");
  return op.Gather(x, op.is_keras3() ? FromEnd(op, indices, x.dim(axis)) : indices, axis, batch);
}

INLET_KERAS_LAYER("tf.slice", "(input_, begin, size)") {
  return ApplyTensorFlow(op, "Slice", {First(op), Indices(op, "begin"), Indices(op, "size")});
}

Results Filled(Lowering& op) {
  const Value x = First(op);
  return op.Full(op.ShapeOf(x), op.variant() == "1" ? 1 : 0, op.dtype("dtype", x.dtype()));
}

Results OfShape(Lowering& op) {
  return op.Full(AsVector(op, "shape"), op.variant() == "1" ? 1 : 0,
                 op.dtype("dtype", DType::kFloat32));
}

INLET_KERAS_LAYER("tf.fill", "(dims, value)") {
  return op.Broadcast(op.ToValue(op.option("value")), AsVector(op, "dims"));
}

INLET_KERAS_LAYER("tf.range", "(start, limit = null, delta = 1, dtype = null)") {
  Values bounds = {First(op), op.tensor("limit").value, op.ToValue(op.option("delta"))};
  if (!bounds[1]) bounds[1] = std::exchange(bounds[0], op.Scalar(0, DType::kInt32));
  bounds = Promoted(op, bounds);
  for (Value& bound : bounds) bound = op.Cast(bound, op.dtype("dtype", bound.dtype()));
  return ApplyTensorFlow(op, "Range", bounds, {{"Tidx", bounds[0].dtype()}});
}

Results Blocks(Lowering& op) {
  const bool channels_first = op.choice("data_format", {"nhwc", "channels_last", "nchw"}) == "nchw";
  return ApplyTensorFlow(op, op.variant(), {First(op)},
                         {{"block_size", op.integer("block_size")},
                          {"data_format", channels_first ? "NCHW" : "NHWC"}});
}

constexpr std::string_view kFilled = "(x|input, dtype = null, ~optimize)";
constexpr std::string_view kBlocks = "(x|input, block_size, data_format = 'NHWC')";

const Registration kArrays[] = {
    {"ops.OnesLike tf.ones_like", kFilled, Filled, "1"},
    {"ops.ZerosLike tf.zeros_like", kFilled, Filled, "0"},
    {"tf.ones", "(shape, dtype = null)", OfShape, "1"},
    {"tf.zeros", "(shape, dtype = null)", OfShape, "0"},
    {"ops.DepthToSpace tf.nn.depth_to_space tf.compat.v1.depth_to_space", kBlocks, Blocks,
     "DepthToSpace"},
    {"ops.SpaceToDepth tf.nn.space_to_depth tf.compat.v1.space_to_depth", kBlocks, Blocks,
     "SpaceToDepth"},
};

INLET_KERAS_LAYER("ops.OneHot tf.one_hot",
                  "(x|indices, num_classes|depth, on_value = null, off_value = null, axis = -1, "
                  "dtype = null, sparse = false)") {
  Value on = op.tensor("on_value").value, off = op.tensor("off_value").value;
  const DType dtype = op.dtype("dtype", on ? on.dtype() : off ? off.dtype() : DType::kFloat32);
  on = on ? op.Cast(op.tensor("on_value", dtype).value, dtype) : op.Scalar(1, dtype);
  off = off ? op.Cast(op.tensor("off_value", dtype).value, dtype) : op.Scalar(0, dtype);
  return OneHot(op, First(op), Indices(op, "num_classes"), op.integer("axis"), on, off);
}

}  // namespace
}  // namespace inlet::keras
