#include "ops/core/ops.h"

#include <algorithm>
#include <iterator>

#include "absl/base/no_destructor.h"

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

class Core final : public Dialect {
 public:
  Core() { std::ranges::sort(sorted_, {}, &OpDef::name); }

  std::string_view name() const override { return "core"; }

  const OpDef* Find(std::string_view op) const override {
    const auto found = std::ranges::lower_bound(sorted_, op, {}, &OpDef::name);
    return found != sorted_.end() && (*found)->name == op ? *found : nullptr;
  }

  std::vector<const OpDef*> Operators() const override { return sorted_; }

 private:
  std::vector<const OpDef*> sorted_{std::begin(kOperators), std::end(kOperators)};
};

}  // namespace

const Dialect& CoreDialect() {
  static const absl::NoDestructor<Core> dialect;
  return *dialect;
}

}  // namespace inlet::core
