// XLA's own operators, which compiled text generation and older versions of jax2tf write.

#include <algorithm>
#include <array>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// The attribute dimension_numbers: a protobuf message whose fields all hold axes. Every tag, length
// and axis in it is below 128, and so takes one byte.
class DimensionNumbers {
 public:
  explicit DimensionNumbers(Lowering& op) {
    std::string_view rest = op.attr("dimension_numbers").s();
    const bool is_plain = std::ranges::all_of(rest, [](unsigned char byte) { return byte < 128; });
    while (is_plain && rest.size() >= 2) {
      const bool is_packed = rest[0] % 8 == 2;
      const size_t start = is_packed ? 2 : 1, count = is_packed ? rest[1] : 1;
      if ((!is_packed && rest[0] % 8 != 0) || start + count > rest.size()) break;
      for (const char axis : rest.substr(start, count)) fields_[rest[0] / 8].push_back(axis);
      rest.remove_prefix(start + count);
    }
    op.Require(rest.empty(), "dimension_numbers is damaged");
  }

  const Ints& List(int field) const { return fields_[field]; }
  Ints One(int field) const { return {fields_[field].empty() ? 0 : fields_[field].back()}; }

 private:
  std::array<Ints, 16> fields_;
};

// The fields of the messages. A scatter has those of a gather.
constexpr int kFilterInput = 3, kFilterOutput = 4, kFilterSpace = 6, kInputBatch = 7,
              kInputFeature = 8, kOutputBatch = 9, kOutputFeature = 10, kInputSpace = 11,
              kOutputSpace = 12;
constexpr int kLeftInner = 1, kRightInner = 2, kLeftBatch = 3, kRightBatch = 4;
constexpr int kOffsets = 1, kCollapsed = 2, kIndexed = 3, kIndexVector = 4, kBatching = 5;

template <typename... Lists>
Ints Chain(const Lists&... lists) {
  Ints all;
  (all.insert(all.end(), lists.begin(), lists.end()), ...);
  return all;
}

// The axes of `rank` that `named` leaves out. Fails unless it names distinct axes.
Ints CheckedOtherAxes(Lowering& op, const Ints& named, int rank) {
  Ints others = OtherAxes(named, rank);
  op.Require(std::ssize(others) + std::ssize(named) == rank,
             "dimension_numbers does not fit a tensor of rank ", rank);
  return others;
}

// Moves axis i of `x` to `places[i]`.
Value Place(Lowering& op, Value x, const Ints& places) {
  const int rank = op.Rank(x);
  if (!op.Require(CheckedOtherAxes(op, places, rank).empty(),
                  "dimension_numbers leaves out an axis")) {
    return {};
  }
  Ints permutation(rank);
  for (int i = 0; i < rank; ++i) permutation[places[i]] = i;
  return op.Transpose(x, permutation);
}

// XLA moves a slice that would reach outside until it fits.
Value FittingStart(Lowering& op, Value start, Dim size, Operand length) {
  const Value last = op.Sub(size, length);
  CheckNotNegative(op, last, "the room beside the slice");
  return op.Clamp(start, 0, last);
}

INLET_TF_OP(XlaDynamicSlice,
            "(input: T, start_indices: Tindices, size_indices: Tindices) -> (output: T)") {
  Value x = EnsureAxisPerRow(op, op.input("input"), op.input("start_indices"));
  const int rank = op.Rank(x);
  const Values starts = AsIndices(op, op.input("start_indices"), rank);
  const Values sizes = AsIndices(op, op.input("size_indices"), rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (ProvablyEqual(ContentOf(sizes[axis]), x.dim(axis))) continue;
    const Value start = FittingStart(op, starts[axis], x.dim(axis), sizes[axis]);
    x = op.Gather(x, op.Add(op.Iota(sizes[axis]), start), axis);
  }
  return x;
}

// The axes along which the update is shorter go to the front, where a scatter can index them.
INLET_TF_OP(XlaDynamicUpdateSlice, "(input: T, update: T, indices: Tindices) -> (output: T)") {
  const Value x = EnsureAxisPerRow(op, op.input("input"), op.input("indices"));
  const int rank = op.Rank(x);
  const Value update = op.input("update", rank);
  const Values starts = AsIndices(op, op.input("indices"), rank);
  Ints cut;
  for (int axis = 0; axis < rank; ++axis) {
    if (!ProvablyEqual(update.dim(axis), x.dim(axis))) cut.push_back(axis);
  }
  if (cut.empty()) return update;
  Values indices;
  for (const int64_t axis : cut) {
    const Value start = FittingStart(op, starts[axis], x.dim(axis), update.dim(axis));
    const Value places = AlongAxis(op, op.Add(op.Iota(update.dim(axis)), start),
                                   static_cast<int>(indices.size()), static_cast<int>(cut.size()));
    indices.push_back(op.Broadcast(places, DimsAt(update, cut)));
  }
  const Ints order = Chain(cut, CheckedOtherAxes(op, cut, rank));
  return Place(op,
               op.ScatterNd(op.Transpose(x, order), op.Stack(indices, -1),
                            op.Transpose(update, order), "replace"),
               order);
}

// Puts `gap` elements between those of an axis, and `low` and `high` at its ends. Negative ends
// cut.
Value PadAxis(Lowering& op, Value x, int axis, int64_t low, int64_t high, int64_t gap,
              Operand element) {
  const int rank = op.Rank(x);
  if (!op.Require(gap >= 0, "a dilation or an interior padding is too small")) return {};
  const auto only = [](int count, int place, Dim amount) {
    Dims amounts(count, 0);
    amounts[place] = amount;
    return amounts;
  };
  if (gap > 0) {
    Dims dims = x.dims();
    dims[axis] = dims[axis] * (Dim(gap) + 1);
    x = op.Pad(op.ExpandDims(x, {axis + 1}), Ints(rank + 1, 0), only(rank + 1, axis + 1, gap),
               element);
    x = op.SliceAxis(op.Reshape(x, dims), axis, 0, -gap);
  }
  if (low > 0 || high > 0) {
    x = op.Pad(x, only(rank, axis, Max(low, 0)), only(rank, axis, Max(high, 0)), element);
  }
  if (low >= 0 && high >= 0) return x;
  return op.SliceAxis(x, axis, Max(0 - Dim(low), 0), high < 0 ? high : core::kToEnd);
}

Ints ConstantList(Lowering& op, std::string_view name, int count) {
  Ints list = op.constant_ints(name);
  op.Require(std::ssize(list) == count, name, " must have ", count, " entries");
  list.resize(count);
  return list;
}

INLET_TF_OP(XlaPad,
            "(input: T, padding_value: T, padding_low: Tindices, padding_high: Tindices, "
            "padding_interior: Tindices) -> (output: T) # The paddings are constants.") {
  Value x = EnsureAxisPerRow(op, op.input("input"), op.input("padding_low"));
  const int rank = op.Rank(x);
  const Ints low = ConstantList(op, "padding_low", rank),
             high = ConstantList(op, "padding_high", rank);
  const Ints gaps = ConstantList(op, "padding_interior", rank);
  for (int i = 0; i < rank; ++i) {
    x = PadAxis(op, x, i, low[i], high[i], gaps[i], op.input("padding_value", 0));
  }
  return x;
}

INLET_TF_OP(
    XlaConv,
    "(lhs: T, rhs: T, window_strides: Tindices, padding: Tindices, lhs_dilation: Tindices, "
    "rhs_dilation: Tindices, feature_group_count: Tindices) -> (output: T) {dimension_numbers: "
    "string, ~precision_config: string} # All but lhs and rhs are constants.") {
  const DimensionNumbers axes(op);
  const int rank = static_cast<int>(axes.List(kInputSpace).size());
  if (rank < 1 || rank > 3) return op.Unsupported("other than 1, 2 or 3 spatial axes");
  const auto arranged = [&](std::string_view name, const Ints& order) {
    return op.Transpose(op.Cast(op.input(name, rank + 2), op.result_dtype()), order);
  };
  Value x = arranged("lhs",
                     Chain(axes.One(kInputBatch), axes.List(kInputSpace), axes.One(kInputFeature)));
  const Value filter = arranged(
      "rhs", Chain(axes.List(kFilterSpace), axes.One(kFilterInput), axes.One(kFilterOutput)));
  core::Window window = {.strides = ConstantList(op, "window_strides", rank),
                         .dilations = ConstantList(op, "rhs_dilation", rank)};
  const Ints pads = ConstantList(op, "padding", 2 * rank);
  const Ints spread = ConstantList(op, "lhs_dilation", rank);
  for (int i = 0; i < rank; ++i) {
    const int64_t low = pads[2 * static_cast<size_t>(i)], high = pads[2 * i + 1];
    window.pad_low.push_back(std::max<int64_t>(low, 0));
    window.pad_high.push_back(std::max<int64_t>(high, 0));
    x = PadAxis(op, x, i + 1, low - window.pad_low[i], high - window.pad_high[i],
                std::max<int64_t>(spread[i], 0) - 1, 0);
  }
  return Place(op, op.Conv(x, filter, window, op.constant_int("feature_group_count")),
               Chain(axes.One(kOutputBatch), axes.List(kOutputSpace), axes.One(kOutputFeature)));
}
INLET_TF_OP_WITH(
    XlaConvV2,
    "(lhs: LhsT, rhs: RhsT, window_strides: Tindices, padding: Tindices, lhs_dilation: Tindices, "
    "rhs_dilation: Tindices, feature_group_count: Tindices) -> (output: preferred_element_type) "
    "{dimension_numbers: string, ~precision_config: string, batch_group_count: int = 1} # All but "
    "lhs and rhs are constants. No groups in the batch.",
    LowerXlaConv);

// The result has the batch axes, then the other axes of lhs, then those of rhs.
INLET_TF_OP(
    XlaDot,
    "(lhs: T, rhs: T) -> (output: T) {dimension_numbers: string, ~precision_config: string}") {
  const DimensionNumbers axes(op);
  const Value a = op.Cast(op.input("lhs"), op.result_dtype());
  const Value b = op.Cast(op.input("rhs"), op.result_dtype());
  const Ints &a_batch = axes.List(kLeftBatch), &b_batch = axes.List(kRightBatch);
  const Ints& a_inner = axes.List(kLeftInner);
  const Ints& b_inner = axes.List(kRightInner);
  const Ints rows = CheckedOtherAxes(op, Chain(a_batch, a_inner), op.Rank(a));
  const Ints columns = CheckedOtherAxes(op, Chain(b_batch, b_inner), op.Rank(b));
  if (!op.ok()) return {};
  const Dims batch = DimsAt(a, a_batch), inner = DimsAt(a, a_inner);
  const Value left = op.Transpose(a, Chain(a_batch, rows, a_inner));
  const Value right = op.EnsureShape(op.Transpose(b, Chain(b_batch, b_inner, columns)),
                                     Joined({batch, inner, DimsAt(b, columns)}));
  const Value product =
      op.MatMul(op.Reshape(left, Joined({batch, {Product(DimsAt(a, rows)), Product(inner)}})),
                op.Reshape(right, Joined({batch, {Product(inner), Product(DimsAt(b, columns))}})));
  return op.Reshape(product, Joined({batch, DimsAt(a, rows), DimsAt(b, columns)}));
}
INLET_TF_OP_WITH(XlaDotV2,
                 "(lhs: LhsT, rhs: RhsT) -> (output: preferred_element_type) {dimension_numbers: "
                 "string, ~precision_config: string}",
                 LowerXlaDot);

// The input `name`, with the vectors that place the slices along its last axis.
Value StartVectors(Lowering& op, const DimensionNumbers& axes, std::string_view name) {
  if (!axes.List(kBatching).empty()) return op.Unsupported("a batching dimension");
  const Value starts = AsInt64(op, op.input(name));
  const int64_t axis = axes.One(kIndexVector)[0];
  return EnsureSize(
      op, axis == op.Rank(starts) ? op.ExpandDims(starts, {-1}) : op.MoveAxis(starts, axis, -1), -1,
      axes.List(kIndexed).size());
}

// Each vector of start_indices places a slice. gather_nd reads the axes that those vectors index,
// and a plain slice cuts the others.
INLET_TF_OP(XlaGather,
            "(operand: T, start_indices: Tindices, slice_sizes: Tindices) -> (output: T) "
            "{dimension_numbers: string, ~indices_are_sorted: bool} # No batching dimensions.") {
  const DimensionNumbers axes(op);
  Value x = EnsureAxisPerRow(op, op.input("operand"), op.input("slice_sizes"));
  const Value starts = StartVectors(op, axes, "start_indices");
  const int rank = op.Rank(x), count = static_cast<int>(axes.List(kIndexed).size());
  const Values sizes = AsIndices(op, op.input("slice_sizes"), rank);
  const Ints& indexed = axes.List(kIndexed);
  const Ints others = CheckedOtherAxes(op, indexed, rank);
  if (!op.ok()) return {};
  for (const int64_t axis : others) x = op.SliceAxis(x, axis, 0, sizes[axis]);
  const Dims batch = DimsOf(starts, 0, starts.rank() - 1);
  const int batch_rank = static_cast<int>(batch.size());
  Sizes grid = batch;
  for (const int64_t axis : indexed) grid.parts.emplace_back(sizes[axis]);
  Values indices;
  for (int i = 0; i < count; ++i) {
    const Value size = sizes[indexed[i]];
    const Value start = FittingStart(op, op.Gather(starts, i, -1), x.dim(indexed[i]), size);
    indices.push_back(op.Broadcast(
        op.Add(AppendAxes(op, start, batch_rank + count), AlongAxis(op, op.Iota(size), i, count)),
        grid));
  }
  Ints places = Sequence(0, batch_rank), collapsed = axes.List(kCollapsed);
  for (const int64_t axis : Chain(indexed, others)) places.push_back(batch_rank + axis);
  CheckedOtherAxes(op, collapsed, rank);
  if (!op.ok()) return {};
  for (int64_t& axis : collapsed) axis += batch_rank;
  const Value slices = op.GatherNd(op.Transpose(x, Chain(indexed, others)), op.Stack(indices, -1));
  const Value kept = op.Squeeze(Place(op, slices, places), collapsed);
  const Ints& offsets = axes.List(kOffsets);
  return Place(op, kept, Chain(CheckedOtherAxes(op, offsets, op.Rank(kept)), offsets));
}

// What the function of a reduction or a scatter does with its two arguments.
struct Combiner {
  std::string_view name;  // The importer puts this in place of the function's own name.
  const OpDef* binary;
  core::ReduceKind reduce;
  core::Combine scatter;
};

Combiner ReadCombiner(Lowering& op, std::string_view attribute) {
  using core::Combine, core::ReduceKind;
  constexpr Combiner kCombiners[] = {{"AddV2", &core::kAdd, ReduceKind::kSum, Combine::kAdd},
                                     {"Add", &core::kAdd, ReduceKind::kSum, Combine::kAdd},
                                     {"Mul", &core::kMul, ReduceKind::kProd, Combine::kMul},
                                     {"Maximum", &core::kMax, ReduceKind::kMax, Combine::kMax},
                                     {"Minimum", &core::kMin, ReduceKind::kMin, Combine::kMin},
                                     {"LogicalOr", &core::kOr, ReduceKind::kAny, Combine::kMax},
                                     {"LogicalAnd", &core::kAnd, ReduceKind::kAll, Combine::kMin}};
  for (const Combiner& combiner : kCombiners) {
    if (combiner.name == op.attr(attribute).s()) return combiner;
  }
  op.Unsupported("a function other than one sum, product, minimum, maximum or logical operator");
  return kCombiners[0];
}

#define INLET_ONE_OPERATOR " # The function is one sum, product, minimum or maximum."

INLET_TF_OP(XlaReduce,
            "(input: T, init_value: T) -> (output: T) {dimensions_to_reduce: list(int), reducer: "
            "func}" INLET_ONE_OPERATOR) {
  const Combiner combiner = ReadCombiner(op, "reducer");
  const Value x =
      op.Reduce(combiner.reduce, op.input("input"), op.attr("dimensions_to_reduce").ints());
  return op.Binary(*combiner.binary, x, op.input("init_value", 0));
}

// These reductions can take one axis of the window after the other.
INLET_TF_OP(XlaReduceWindow,
            "(input: T, init_value: T, window_dimensions: Tindices, window_strides: Tindices, "
            "base_dilations: Tindices, window_dilations: Tindices, padding: Tindices) -> (output: "
            "T) {computation: func}" INLET_ONE_OPERATOR " The window is constant.") {
  const Combiner combiner = ReadCombiner(op, "computation");
  Value x = EnsureAxisPerRow(op, op.input("input"), op.input("window_dimensions"));
  const int rank = op.Rank(x);
  const Ints taps = ConstantList(op, "window_dimensions", rank);
  const Ints strides = ConstantList(op, "window_strides", rank);
  const Ints spread = ConstantList(op, "base_dilations", rank);
  const Ints dilations = ConstantList(op, "window_dilations", rank);
  const Ints pads = ConstantList(op, "padding", 2 * rank);
  const Value neutral = op.ReduceAll(combiner.reduce, op.Full({0}, 0, op.result_dtype()));
  for (int axis = 0; axis < rank; ++axis) {
    if (!op.Require(std::min({taps[axis], strides[axis], spread[axis], dilations[axis]}) >= 1,
                    "the window's sizes, strides and dilations must be positive")) {
      return {};
    }
    x = PadAxis(op, x, axis, pads[2 * static_cast<size_t>(axis)], pads[2 * axis + 1],
                spread[axis] - 1, neutral);
    if (taps[axis] == 1 && strides[axis] == 1) continue;
    const Dim extent = Dim(taps[axis] - 1) * dilations[axis] + 1;
    const Dim count = Max(FloorDiv(x.dim(axis) - extent + strides[axis], strides[axis]), 0);
    const Value places = op.Add(op.Mul(RampColumn(op, count), strides[axis]),
                                op.Mul(op.Iota(taps[axis]), dilations[axis]));
    x = op.Reduce(combiner.reduce, op.Gather(x, places, axis), {axis + 1});
  }
  return op.Binary(*combiner.binary, x, op.input("init_value", 0));
}

// Each vector of scatter_indices places a window of updates. One that reaches outside is left out.
INLET_TF_OP(
    XlaScatter,
    "(operand: T, scatter_indices: Tindices, updates: T) -> (output: T) "
    "{update_computation: func, dimension_numbers: string, ~indices_are_sorted: bool} # The "
    "function replaces, or is one sum, product, minimum or maximum. No batching dimensions.") {
  const DimensionNumbers axes(op);
  const core::Combine combine = op.attr("update_computation").s() == "second"
                                    ? core::Combine::kReplace
                                    : ReadCombiner(op, "update_computation").scatter;
  const Value x = op.input("operand");
  Value starts = StartVectors(op, axes, "scatter_indices"), updates = op.input("updates");
  const Ints &offsets = axes.List(kOffsets), &indexed = axes.List(kIndexed);
  const Ints spanned = CheckedOtherAxes(op, axes.List(kCollapsed), op.Rank(x));
  CheckedOtherAxes(op, indexed, x.rank());
  const Dims batch = DimsOf(starts, 0, starts.rank() - 1);
  updates = op.Transpose(updates, Chain(CheckedOtherAxes(op, offsets, op.Rank(updates)), offsets));
  updates = op.EnsureShape(updates, Joined({batch, Dims(spanned.size(), -1)}));
  if (!op.ok()) return {};
  Dims window(x.rank(), 1);
  for (size_t i = 0; i < spanned.size(); ++i) {
    window[spanned[i]] = updates.dim(static_cast<int>(batch.size() + i));
  }
  const Value room = op.Sub(op.ShapeOf(x), op.Vector(window)), strides = Strides(op, op.ShapeOf(x));
  CheckNotNegative(op, room, "the room beside the window");
  starts = op.Reshape(starts, {Product(batch), indexed.size()});
  const Value fits = op.And(op.Ge(starts, 0), op.Le(starts, op.Gather(room, op.Vector(indexed))));
  const Value kept = Positions(op, op.Reduce("all", fits, {1}));
  Value places = op.Reduce(
      "sum", op.Mul(op.Gather(starts, kept), op.Gather(strides, op.Vector(indexed))), {1});
  for (int axis = 0; axis < x.rank(); ++axis) {
    places = op.Add(op.ExpandDims(places, {-1}),
                    op.Mul(op.Iota(window[axis]), op.Gather(strides, axis)));
  }
  updates = op.Gather(op.Reshape(updates, Joined({{Product(batch)}, window})), kept);
  return op.Reshape(ScatterRows(op, Flatten(op, x), places, updates, combine), x.dims());
}

INLET_TF_OP(
    XlaSharding,
    "(input: T) -> (output: T) {~sharding: string = '', ~unspecified_dims: list(int) = []}") {
  return op.input("input");
}

}  // namespace
}  // namespace inlet::tf
