#include "ops/host/ops.h"

#include <algorithm>
#include <iterator>

#include "absl/base/no_destructor.h"
#include "ops/host/numeric.h"

namespace inlet::host {
namespace {

constexpr const OpDef* kOperators[] = {
    &kLookup,
    // numeric.h
    &kCtcBeamSearch,
    &kCtcLoss,
    &kEditDistance,
    &kEigh,
    &kMatrixSqrt,
    &kQr,
    &kSortKeys,
    &kSpecial,
    &kSvd,
    &kTridiagonalSolve,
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

const Dialect& HostDialect() {
  static const absl::NoDestructor<Host> dialect;
  return *dialect;
}

}  // namespace inlet::host
