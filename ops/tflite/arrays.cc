// Shapes, data movement and indexing.

#include "ops/tflite/lowering.h"

namespace inlet::tflite {
namespace {

INLET_TFLITE_OP_AS(BROADCAST_ARGS, "(x, y)", kRaw, "BroadcastArgs");
INLET_TFLITE_OP_AS(FILL, "(shape, value[])", kCopied, "Fill");
INLET_TFLITE_OP_AS(ONE_HOT, "(indices, depth[], on[], off[]) {OneHotOptions}", kRaw, "OneHot");
INLET_TFLITE_OP_AS(RANGE, "(start[], limit[], delta[])", kRaw, "Range");
INLET_TFLITE_OP_AS(RANK, "(x)", kReal, "Rank");
INLET_TFLITE_OP_AS(SHAPE, "(x)", kReal, "Shape");
INLET_TFLITE_OP_AS(WHERE, "(x)", kRaw, "Where");
INLET_TFLITE_OP_AS(ZEROS_LIKE, "(x)", kRaw, "ZerosLike");

INLET_TFLITE_OP_AS(BATCH_TO_SPACE_ND, "(x, block_shape, crops) # block_shape must be constant.",
                   kCopied, "BatchToSpaceND");
INLET_TFLITE_OP_AS(BROADCAST_TO, "(x, shape)", kCopied, "BroadcastTo");
INLET_TFLITE_OP_AS(DEPTH_TO_SPACE, "(x) {DepthToSpaceOptions}", kCopied, "DepthToSpace");
INLET_TFLITE_OP_AS(EXPAND_DIMS, "(x, axis[])", kCopied, "ExpandDims");
INLET_TFLITE_OP_AS(MATRIX_DIAG, "(diagonal)", kRaw, "MatrixDiag");
INLET_TFLITE_OP_AS(MATRIX_SET_DIAG, "(x, diagonal)", kCopied, "MatrixSetDiag");
INLET_TFLITE_OP_AS(MIRROR_PAD, "(x, paddings) {MirrorPadOptions}", kCopied, "MirrorPad");
INLET_TFLITE_OP_AS(PACK, "(values...) {PackOptions}", kCopied, "Pack");
INLET_TFLITE_OP_AS(REVERSE_SEQUENCE, "(x, lengths) {ReverseSequenceOptions}", kCopied,
                   "ReverseSequence");
INLET_TFLITE_OP_AS(REVERSE_V2, "(x, axes)", kCopied, "ReverseV2");
INLET_TFLITE_OP_AS(SLICE, "(x, begin, size)", kCopied, "Slice");
INLET_TFLITE_OP_AS(SPACE_TO_BATCH_ND, "(x, block_shape, paddings) # block_shape must be constant.",
                   kCopied, "SpaceToBatchND");
INLET_TFLITE_OP_AS(SPACE_TO_DEPTH, "(x) {SpaceToDepthOptions}", kCopied, "SpaceToDepth");
INLET_TFLITE_OP_AS(SPLIT, "(axis[], x)", kCopied, "Split");
INLET_TFLITE_OP_AS(SPLIT_V, "(x, sizes, axis[])", kCopied, "SplitV");
INLET_TFLITE_OP_AS(SQUEEZE, "(x) {SqueezeOptions}", kCopied, "Squeeze");
INLET_TFLITE_OP_AS(TILE, "(x, multiples)", kCopied, "Tile");
INLET_TFLITE_OP_AS(UNPACK, "(x) {UnpackOptions}", kCopied, "Unpack");

INLET_TFLITE_OP(CONCATENATION, "(values...) {ConcatenationOptions}", kReal) {
  Values values = op.inputs();
  // Scalars are joined into a vector.
  for (Value& value : values) value = value.rank() == 0 ? op.Reshape(value, {1}) : value;
  return {op.Concat(values, op.option("axis").i())};
}

Values Pad(Lowering& op) {
  const Value x = op.input("x"), paddings = op.input("paddings"), value = op.input("value");
  return value ? op.TensorFlow("PadV2", {x, paddings, value}) : op.TensorFlow("Pad", {x, paddings});
}

INLET_TFLITE_OP_WITH(PAD, "(x, paddings, value[]?)", kCopied, Pad);
INLET_TFLITE_OP_WITH(PADV2, "(x, paddings, value[]?)", kCopied, Pad);

// The kernel passes over a second operand that is no vector of int32, and reads its option.
INLET_TFLITE_OP(RESHAPE, "(x, shape?) {ReshapeOptions}", kCopied) {
  const Value x = op.input("x"), sizes = op.input("shape");
  if (sizes && sizes.dtype() == DType::kInt32 && (sizes.rank() == 1 || sizes.rank() < 0)) {
    return op.TensorFlow("Reshape", {x, sizes});
  }
  // The oldest files write a scalar's shape as [0].
  const Ints& shape = op.option("new_shape").ints();
  return {op.Reshape(x, shape == Ints{0} ? Ints() : shape)};
}

// Unlike TensorFlow's, it takes negative axes.
INLET_TFLITE_OP(TRANSPOSE, "(x, permutation)", kCopied) {
  const Value permutation = op.EnsureRank(op.input("permutation"), 1);
  const Value from_end = op.Add(permutation, permutation.dim(0));
  return op.TensorFlow("Transpose",
                       {op.input("x"), op.Select(op.Lt(permutation, 0), from_end, permutation)});
}

// Unlike in TensorFlow, the begin mask also holds for an axis that shrinks.
Value SliceBegin(Lowering& op) {
  const auto both =
      static_cast<uint32_t>(op.option("begin_mask").i() & op.option("shrink_axis_mask").i());
  Value begin = op.input("begin");
  for (int place = 0; place < 32; ++place) {
    if (((both >> place) & 1) == 0) continue;
    begin = op.Select(op.Eq(op.Iota(begin.dim(0)), place), 0, begin);
  }
  return begin;
}

// With `offset`, `end` counts from `begin`.
INLET_TFLITE_OP(STRIDED_SLICE,
                "(x, begin, end, strides) {StridedSliceOptions} # With offset, no begin mask, "
                "ellipsis or new axis.",
                kCopied) {
  const Value x = op.input("x"), begin = SliceBegin(op), strides = op.input("strides");
  Value end = op.input("end");
  if (op.option("offset").b()) {
    for (const char* mask : {"begin_mask", "ellipsis_mask", "new_axis_mask"}) {
      if (op.option(mask).i() != 0) return op.Unsupported(absl::StrCat("an offset with ", mask));
    }
    const Value sizes = op.Cast(op.SliceAxis(op.ShapeOf(x), 0, 0, begin.dim(0)), begin.dtype());
    const Value backward = op.Cast(op.Lt(strides, 0), begin.dtype());
    const Value start = op.Select(op.Lt(begin, 0), op.Add(begin, sizes), begin);
    end = op.Add(end, op.Min(op.Max(start, op.Neg(backward)), op.Sub(sizes, backward)));
  }
  return op.TensorFlow("StridedSlice", {x, begin, end, strides});
}

INLET_TFLITE_OP_AS(GATHER_ND, "(x, indices)", kCopied, "GatherNd");
INLET_TFLITE_OP_AS(SCATTER_ND, "(indices, updates, shape)", kRaw, "ScatterNd");
INLET_TFLITE_OP_AS(SPARSE_TO_DENSE, "(indices, shape, values, fallback[])", kCopied,
                   "SparseToDense");

INLET_TFLITE_OP(GATHER, "(x, indices) {GatherOptions}", kCopied) {
  return {op.Gather(op.input("x"), op.input("indices"), op.option("axis").i(),
                    op.option("batch_dims").i())};
}

INLET_TFLITE_OP(EMBEDDING_LOOKUP, "(indices, weights)", kCopied) {
  return {op.Gather(op.input("weights"), op.input("indices"))};
}

// The starts are clamped so that the update fits.
INLET_TFLITE_OP(DYNAMIC_UPDATE_SLICE, "(x, update, starts)", kCopied) {
  const Value x = op.input("x"), update = op.EnsureRank(op.input("update"), op.Rank(x));
  const Value room = op.Sub(op.ShapeOf(x), op.ShapeOf(update));
  const Value starts = op.EnsureShape(op.Cast(op.input("starts"), DType::kInt64), {x.rank()});
  const Value before = op.Max(op.Min(starts, room), 0), after = op.Sub(room, before);
  const auto padded = [&](Value part, core::Operand element) {
    return op.EnsureShape(op.Pad(part, before, after, element), x.dims());
  };
  const Value inside = padded(op.Full(op.ShapeOf(update), true, DType::kBool), false);
  return {op.Select(inside, padded(update, 0), x)};
}

// Puts `dilations - 1` copies of `value` between the neighbours along each axis.
INLET_TFLITE_OP(DILATE, "(x, dilations, value[]) # dilations must be constant.", kCopied) {
  Value x = op.input("x");
  const Ints dilations = op.ConstantInts(op.input("dilations"), "dilations");
  const int rank = op.Rank(x);
  op.Require(std::ssize(dilations) == rank, "needs a dilation for each axis");
  for (int axis = 0; axis < rank && op.ok(); ++axis) {
    const int64_t step = dilations[axis];
    if (!op.Require(step > 0, "a dilation must be positive") || step == 1) continue;
    Ints gaps(rank + 1, 0);
    gaps[axis + 1] = step - 1;
    Dims dims = x.dims();
    dims[axis] = dims[axis] * step;
    x = op.Pad(op.ExpandDims(x, {axis + 1}), Ints(rank + 1, 0), gaps, op.input("value"));
    x = op.SliceAxis(op.Reshape(x, dims), axis, 0, 1 - step);
  }
  return {x};
}

// The reader translates these itself, since they refer to subgraphs and resources.
INLET_TFLITE_OP_WITH(IF, "(condition, values?...) {IfOptions}", kRaw, nullptr);
INLET_TFLITE_OP_WITH(WHILE, "(values?...) {WhileOptions} # The condition may not assign variables.",
                     kRaw, nullptr);
INLET_TFLITE_OP_WITH(STABLEHLO_COMPOSITE,
                     "(values?...) {StableHLOCompositeOptions} # It becomes its decomposition.",
                     kRaw, nullptr);
INLET_TFLITE_OP_WITH(CALL_ONCE, "() {CallOnceOptions}", kRaw, nullptr);
INLET_TFLITE_OP_WITH(VAR_HANDLE, "() {VarHandleOptions}", kRaw, nullptr);
INLET_TFLITE_OP_WITH(READ_VARIABLE, "(variable)", kRaw, nullptr);
INLET_TFLITE_OP_WITH(ASSIGN_VARIABLE, "(variable, value)", kRaw, nullptr);
INLET_TFLITE_OP_WITH(HASHTABLE, "() {HashtableOptions}", kRaw, nullptr);
INLET_TFLITE_OP_WITH(HASHTABLE_IMPORT, "(table, keys, values) # Only of constants.", kRaw, nullptr);
INLET_TFLITE_OP_WITH(HASHTABLE_FIND, "(table, keys, fallback)", kRaw, nullptr);
INLET_TFLITE_OP_WITH(HASHTABLE_SIZE, "(table)", kRaw, nullptr);

}  // namespace
}  // namespace inlet::tflite
