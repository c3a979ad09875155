#include "ops/core/ops.h"

#include "absl/base/no_destructor.h"
#include "ops/core/listed_dialect.h"

namespace inlet::core {
namespace {

constexpr const OpDef* kOperators[] = {
    &kConst,      &kIf,        &kWhile,
    &kComposite,  &kCall,      &kAssert,
    &kRandom,     &kAbs,       &kNeg,
    &kSign,       &kFloor,     &kCeil,
    &kRound,      &kExp,       &kExpm1,
    &kLog,        &kLog1p,     &kSqrt,
    &kRsqrt,      &kSin,       &kCos,
    &kTan,        &kAsin,      &kAcos,
    &kAtan,       &kSinh,      &kCosh,
    &kTanh,       &kAsinh,     &kAcosh,
    &kAtanh,      &kErf,       &kErfc,
    &kSigmoid,    &kRelu,      &kNot,
    &kReal,       &kImag,      &kAdd,
    &kSub,        &kMul,       &kDiv,
    &kRem,        &kFloorDiv,  &kMod,
    &kPow,        &kMax,       &kMin,
    &kAtan2,      &kAnd,       &kOr,
    &kXor,        &kShiftLeft, &kShiftRight,
    &kComplex,    &kEq,        &kNe,
    &kLt,         &kLe,        &kSelect,
    &kClamp,      &kCast,      &kQuantize,
    &kDequantize, &kShape,     &kEnsureShape,
    &kReshape,    &kSqueeze,   &kExpandDims,
    &kBitcast,    &kTranspose, &kBroadcast,
    &kConcat,     &kSlice,     &kPad,
    &kTile,       &kIota,      &kGather,
    &kGatherNd,   &kScatterNd, &kPut,
    &kNonZero,    &kReduce,    &kArgReduce,
    &kCumulate,   &kSoftmax,   &kLogSoftmax,
    &kTopK,       &kUnique,    &kSearchSorted,
    &kMatMul,     &kConv,      &kConvTranspose,
    &kPool,       &kResize,    &kFft,
    &kNms,
};

}  // namespace

const Dialect& CoreDialect() {
  static const absl::NoDestructor<ListedDialect> dialect("core", kOperators);
  return *dialect;
}

}  // namespace inlet::core
