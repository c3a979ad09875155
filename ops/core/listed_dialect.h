#ifndef INLET_OPS_CORE_LISTED_DIALECT_H_
#define INLET_OPS_CORE_LISTED_DIALECT_H_

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "ir/op_def.h"

namespace inlet::core {

// A dialect whose operators are a fixed list.
class ListedDialect final : public Dialect {
 public:
  ListedDialect(std::string_view name, absl::Span<const OpDef* const> operators)
      : name_(name), sorted_(operators.begin(), operators.end()) {
    std::ranges::sort(sorted_, {}, &OpDef::name);
  }

  std::string_view name() const override { return name_; }

  const OpDef* Find(std::string_view op) const override {
    const auto found = std::ranges::lower_bound(sorted_, op, {}, &OpDef::name);
    return found != sorted_.end() && (*found)->name == op ? *found : nullptr;
  }

  std::vector<const OpDef*> Operators() const override { return sorted_; }

 private:
  std::string_view name_;
  std::vector<const OpDef*> sorted_;
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_LISTED_DIALECT_H_
