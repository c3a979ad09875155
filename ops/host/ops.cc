#include "ops/host/ops.h"

#include <algorithm>
#include <iterator>

#include "absl/base/no_destructor.h"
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

class Host final : public Dialect {
 public:
  Host() { std::ranges::sort(sorted_, {}, &OpDef::name); }

  std::string_view name() const override { return "host"; }

  const OpDef* Find(std::string_view op) const override {
    const auto found = std::ranges::lower_bound(sorted_, op, {}, &OpDef::name);
    return found != sorted_.end() && (*found)->name == op ? *found : nullptr;
  }

  std::vector<const OpDef*> Operators() const override { return sorted_; }

 private:
  std::vector<const OpDef*> sorted_{std::begin(kOperators), std::end(kOperators)};
};

}  // namespace

bool IsAroundNetwork(const Node& node) {
  constexpr const OpDef* kArithmetic[] = {&kCtcLoss,  &kEigh,    &kMatrixSqrt, &kQr,
                                          &kSortKeys, &kSpecial, &kSvd,        &kTridiagonalSolve};
  return IsHostOperator(node) && std::ranges::count(kArithmetic, &node.op()) == 0;
}

const Dialect& HostDialect() {
  static const absl::NoDestructor<Host> dialect;
  return *dialect;
}

}  // namespace inlet::host
