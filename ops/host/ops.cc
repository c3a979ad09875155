#include "ops/host/ops.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "ops/core/listed_dialect.h"
#include "ops/host/numeric.h"

namespace inlet::host {
namespace {

constexpr const OpDef* kOperators[] = {
    &kCtcBeamSearch, &kCtcLoss,
    &kEditDistance,  &kEigh,
    &kMatrixSqrt,    &kQr,
    &kSortKeys,      &kSpecial,
    &kSvd,           &kTridiagonalSolve,
    &kAppend,        &kChangeCase,
    &kDecodeBase64,  &kDecodeImage,
    &kDecodeUtf8,    &kDecodeWav,
    &kEncodeBase64,  &kEncodeUtf8,
    &kFeatureSteps,  &kFindFeatures,
    &kFixedFeature,  &kFormatNumber,
    &kFromBytes,     &kFullMatch,
    &kHash,          &kJoin,
    &kLength,        &kLookup,
    &kMixHashes,     &kParseNumber,
    &kParseTensor,   &kRaggedFeature,
    &kReplace,       &kSplit,
    &kSplitCsv,      &kStrip,
    &kSubstring,     &kSummarize,
    &kToBytes,       &kScript,
};

}  // namespace

bool IsAroundNetwork(const Node& node) {
  constexpr const OpDef* kArithmetic[] = {&kCtcLoss,  &kEigh,    &kMatrixSqrt, &kQr,
                                          &kSortKeys, &kSpecial, &kSvd,        &kTridiagonalSolve};
  return IsHostOperator(node) && std::ranges::count(kArithmetic, &node.op()) == 0;
}

const Dialect& HostDialect() {
  static const absl::NoDestructor<core::ListedDialect> dialect("host", kOperators);
  return *dialect;
}

}  // namespace inlet::host
