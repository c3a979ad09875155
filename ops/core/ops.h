#ifndef INLET_OPS_CORE_OPS_H_
#define INLET_OPS_CORE_OPS_H_

#include "ir/graph.h"
#include "ir/op_def.h"

// The core operators, for `node.Is(core::kConv)`. docs/core.md defines each.
namespace inlet::core {

const Dialect& CoreDialect();

using inlet::kConst;

// Structure.
extern const OpDef kIf, kWhile, kComposite, kCall, kAssert, kRandom;

// Element-wise.
extern const OpDef kAbs, kNeg, kSign, kFloor, kCeil, kRound, kExp, kExpm1, kLog, kLog1p, kSqrt,
    kRsqrt, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
    kErf, kErfc, kSigmoid, kRelu, kNot, kReal, kImag;
extern const OpDef kAdd, kSub, kMul, kDiv, kRem, kFloorDiv, kMod, kPow, kMax, kMin, kAtan2, kAnd,
    kOr, kXor, kShiftLeft, kShiftRight, kComplex, kEq, kNe, kLt, kLe;
extern const OpDef kSelect, kClamp, kCast, kQuantize, kDequantize;

// Shapes and data movement.
extern const OpDef kShape, kEnsureShape, kReshape, kSqueeze, kExpandDims, kBitcast, kTranspose,
    kBroadcast, kConcat, kSlice, kPad, kTile, kIota;

// Indexing.
extern const OpDef kGather, kGatherNd, kScatterNd, kPut, kNonZero;

// Along axes.
extern const OpDef kReduce, kArgReduce, kCumulate, kSoftmax, kLogSoftmax, kTopK, kUnique,
    kSearchSorted;

// Networks and signals.
extern const OpDef kMatMul, kConv, kConvTranspose, kPool, kResize, kFft, kNms;

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_OPS_H_
