#ifndef INLET_OPS_CORE_OPS_H_
#define INLET_OPS_CORE_OPS_H_

#include <cstdint>
#include <string>

#include "ir/graph.h"
#include "ir/op_def.h"
#include "ir/view.h"
#include "ops/core/window.h"

// The core operators, which docs/core.md defines. Ask `node.Is(core::kRelu)`, or read a node
// through its view, which has an accessor for each operand and attribute (see ir/view.h):
//
//   if (const auto conv = node.As<core::Conv>()) Emit(conv->feature(), conv->strides());
//
// An operator has no view if it has no attributes and its operands need no names.
namespace inlet::core {

const Dialect& CoreDialect();

// `Value::constant()` gives its tensor.
using inlet::kConst;

// Structure.

extern const OpDef kIf, kWhile, kComposite, kCall, kAssert, kRandom;

struct Composite : View {
  INLET_VIEW(Composite, kComposite, operands(operands), attribute(name, std::string));
};

struct Call : View {
  INLET_VIEW(Call, kCall, operands(operands), attribute(callee, std::string));
};

struct Assert : View {
  INLET_VIEW(Assert, kAssert, operand(condition), attribute(message, std::string));
};

INLET_ENUM(Distribution, (kUniform, "uniform"), (kNormal, "normal"));
struct Random : View {
  INLET_VIEW(Random, kRandom, operand(shape), attribute(dtype, DType),
             attribute(distribution, Distribution));
};

// Element-wise.

extern const OpDef kAbs, kNeg, kSign, kFloor, kCeil, kRound, kExp, kExpm1, kLog, kLog1p, kSqrt,
    kRsqrt, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
    kErf, kErfc, kSigmoid, kRelu, kNot, kReal, kImag;
extern const OpDef kAdd, kSub, kMul, kDiv, kRem, kFloorDiv, kMod, kPow, kMax, kMin, kAtan2, kAnd,
    kOr, kXor, kShiftLeft, kShiftRight, kComplex, kEq, kNe, kLt, kLe;
extern const OpDef kSelect, kClamp, kCast, kQuantize, kDequantize;

struct Select : View {
  INLET_VIEW(Select, kSelect, operand(condition), operand(on_true), operand(on_false));
};

struct Clamp : View {
  INLET_VIEW(Clamp, kClamp, operand(x), operand(low), operand(high));
};

struct Cast : View {
  INLET_VIEW(Cast, kCast, operand(x), attribute(dtype, DType));
};

INLET_ENUM(Rounding, (kHalfEven, "half_even"), (kHalfAway, "half_away"), (kHalfUp, "half_up"));
struct Quantize : View {
  INLET_VIEW(Quantize, kQuantize, operand(x), operand(scale), operand(zero_point),
             attribute(dtype, DType), attribute(low, int64_t), attribute(high, int64_t),
             attribute(rounding, Rounding));
};

struct Dequantize : View {
  INLET_VIEW(Dequantize, kDequantize, operand(x), operand(scale), operand(zero_point));
};

// Shapes and data movement.

extern const OpDef kShape, kEnsureShape, kReshape, kSqueeze, kExpandDims, kBitcast, kTranspose,
    kBroadcast, kConcat, kSlice, kPad, kTile, kIota;

struct EnsureShape : View {
  INLET_VIEW(EnsureShape, kEnsureShape, operand(x), operand(shape));
};

struct Reshape : View {
  INLET_VIEW(Reshape, kReshape, operand(x), operand(shape));
};

struct Squeeze : View {
  INLET_VIEW(Squeeze, kSqueeze, operand(x), attribute(axes, Ints));
};

struct ExpandDims : View {
  INLET_VIEW(ExpandDims, kExpandDims, operand(x), attribute(axes, Ints));
};

struct Bitcast : View {
  INLET_VIEW(Bitcast, kBitcast, operand(x), attribute(dtype, DType));
};

struct Transpose : View {
  INLET_VIEW(Transpose, kTranspose, operand(x), attribute(permutation, Ints));
};

struct Broadcast : View {
  INLET_VIEW(Broadcast, kBroadcast, operand(x), operand(shape));
};

struct Concat : View {
  INLET_VIEW(Concat, kConcat, operands(values), attribute(axis, int64_t));
};

struct Slice : View {
  INLET_VIEW(Slice, kSlice, operand(x), operand(starts), operand(stops), operand(steps),
             attribute(axes, Ints));
};

INLET_ENUM(PadMode, (kConstant, "constant"), (kReflect, "reflect"), (kSymmetric, "symmetric"));
struct Pad : View {
  INLET_VIEW(Pad, kPad, operand(x), operand(low), operand(high), optional_operand(element),
             attribute(mode, PadMode));
};

struct Tile : View {
  INLET_VIEW(Tile, kTile, operand(x), operand(multiples));
};

// Indexing.

extern const OpDef kGather, kGatherNd, kScatterNd, kPut, kNonZero;

struct Gather : View {
  INLET_VIEW(Gather, kGather, operand(x), operand(indices), attribute(axis, int64_t),
             attribute(batch_dims, int64_t));
};

struct GatherNd : View {
  INLET_VIEW(GatherNd, kGatherNd, operand(x), operand(indices));
};

INLET_ENUM(Combine, (kReplace, "replace"), (kAdd, "add"), (kMul, "mul"), (kMin, "min"),
           (kMax, "max"));
struct ScatterNd : View {
  INLET_VIEW(ScatterNd, kScatterNd, operand(x), operand(indices), operand(updates),
             attribute(combine, Combine));
};

struct Put : View {
  INLET_VIEW(Put, kPut, operand(buffer), operand(index), operand(element), attribute(grow, bool));
};

// Along axes.

extern const OpDef kReduce, kArgReduce, kCumulate, kSoftmax, kLogSoftmax, kTopK, kUnique,
    kSearchSorted;

INLET_ENUM(ReduceKind, (kSum, "sum"), (kProd, "prod"), (kMean, "mean"), (kMax, "max"),
           (kMin, "min"), (kAny, "any"), (kAll, "all"));
struct Reduce : View {
  INLET_VIEW(Reduce, kReduce, operand(x), attribute(kind, ReduceKind), attribute(axes, Ints),
             attribute(keep_dims, bool));
};

INLET_ENUM(ArgReduceKind, (kMax, "max"), (kMin, "min"));
struct ArgReduce : View {
  INLET_VIEW(ArgReduce, kArgReduce, operand(x), attribute(kind, ArgReduceKind),
             attribute(axis, int64_t));
};

INLET_ENUM(CumulateKind, (kSum, "sum"), (kProd, "prod"));
struct Cumulate : View {
  INLET_VIEW(Cumulate, kCumulate, operand(x), attribute(kind, CumulateKind),
             attribute(axis, int64_t), attribute(exclusive, bool), attribute(reverse, bool));
};

struct Softmax : View {
  INLET_VIEW(Softmax, kSoftmax, operand(x), attribute(axis, int64_t));
};

struct LogSoftmax : View {
  INLET_VIEW(LogSoftmax, kLogSoftmax, operand(x), attribute(axis, int64_t));
};

struct TopK : View {
  INLET_VIEW(TopK, kTopK, operand(x), operand(k));
};

struct SearchSorted : View {
  INLET_VIEW(SearchSorted, kSearchSorted, operand(sorted), operand(values), attribute(right, bool));
};

// Networks and signals.

extern const OpDef kMatMul, kConv, kConvTranspose, kPool, kResize, kFft, kNms;

struct MatMul : View {
  INLET_VIEW(MatMul, kMatMul, operand(a), operand(b), attribute(transpose_a, bool),
             attribute(transpose_b, bool));
};

// Layouts are strings here, because their spelling depends on the rank. `window()` and
// `filter_order()` say what they mean.
#define INLET_WINDOW_ATTRIBUTES                                                         \
  attribute(layout, std::string), attribute(strides, Ints), attribute(dilations, Ints), \
      optional_attribute(pad_low, Ints), optional_attribute(pad_high, Ints),            \
      optional_attribute(same, bool)

struct Conv : View {
  INLET_VIEW(Conv, kConv, operand(feature), operand(filter), optional_operand(bias),
             INLET_WINDOW_ATTRIBUTES, attribute(groups, int64_t),
             attribute(filter_layout, std::string));
  Window window() const { return Window::From(attrs()); }
  FilterLayout filter_order() const { return FilterLayoutOf(attrs()); }
};

struct ConvTranspose : View {
  INLET_VIEW(ConvTranspose, kConvTranspose, operand(feature), operand(filter), operand(sizes),
             optional_operand(bias), INLET_WINDOW_ATTRIBUTES, attribute(groups, int64_t),
             attribute(filter_layout, std::string));
  Window window() const { return Window::From(attrs()); }
  FilterLayout filter_order() const { return FilterLayoutOf(attrs()); }
};

INLET_ENUM(PoolKind, (kMax, "max"), (kAverage, "avg"));
struct Pool : View {
  INLET_VIEW(Pool, kPool, operand(feature), INLET_WINDOW_ATTRIBUTES, attribute(kind, PoolKind),
             attribute(size, Ints));
  Window window() const { return Window::From(attrs()); }
};

#undef INLET_WINDOW_ATTRIBUTES

INLET_ENUM(ImageLayout, (kNhwc, "NHWC"), (kNchw, "NCHW"));
INLET_ENUM(ResizeMethod, (kNearest, "nearest"), (kLinear, "linear"), (kCubic, "cubic"));
INLET_ENUM(Coordinates, (kAsymmetric, "asymmetric"), (kAlignCorners, "align_corners"),
           (kHalfPixel, "half_pixel"));
struct Resize : View {
  INLET_VIEW(Resize, kResize, operand(x), operand(sizes), attribute(layout, ImageLayout),
             attribute(method, ResizeMethod), attribute(coordinates, Coordinates));
  int height_axis() const { return layout() == ImageLayout::kNchw ? 2 : 1; }
};

INLET_ENUM(FftKind, (kForward, "forward"), (kInverse, "inverse"), (kReal, "real"),
           (kInverseReal, "inverse_real"));
struct Fft : View {
  INLET_VIEW(Fft, kFft, operand(x), optional_operand(length), attribute(kind, FftKind),
             attribute(axis, int64_t));
};

struct Nms : View {
  INLET_VIEW(Nms, kNms, operand(boxes), operand(scores), operand(max_count), operand(iou_threshold),
             operand(score_threshold), optional_operand(sigma));
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_OPS_H_
