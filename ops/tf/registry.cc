#include "ops/tf/registry.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "ir/type_context.h"
#include "ops/tf/lowering.h"
#include "ops/tf/structure.h"

namespace inlet::tf {
namespace {

// Written only by static initializers.
constinit const Registration* last_registration = nullptr;

const OpSignature& SignatureOf(const OpDef& op) {
  return static_cast<const Operator&>(op).signature;
}

OperandRange FindOperand(const Node& node, std::string_view name) {
  return SignatureOf(node.op()).FindInput(name, node.attrs());
}

// Only dtypes: shapes are those of the lowering.
absl::Status InferDTypes(TypeContext& c) {
  const OpSignature& signature = SignatureOf(c.op());
  INLET_REQUIRE(c.regions().empty(), "takes no regions");
  INLET_RETURN_IF_ERROR(signature.CheckAttributes(c.attrs()));
  DTypeList operands;
  for (int i = 0; i < c.operand_count(); ++i) operands.push_back(c.operand(i).dtype());
  INLET_RETURN_IF_ERROR(signature.CheckOperands(c.attrs(), operands));
  INLET_ASSIGN_OR_RETURN(const DTypeList results, signature.OutputDTypes(c.attrs()));
  if (results.empty()) return c.Result(Type(DType::kControl));
  for (const DType dtype : results) c.results().emplace_back(dtype);
  return absl::OkStatus();
}

// A signature is parsed when its operator is first looked up.
class Entry {
 public:
  void set_registration(const Registration* registration) { registration_ = registration; }

  const Operator* Get() {
    absl::call_once(once_, [&] {
      absl::StatusOr<OpSignature> signature = OpSignature::Parse(registration_->signature);
      CHECK(signature.ok()) << registration_->name << ": " << signature.status().message();
      operator_ = std::make_unique<Operator>(OpDef{.dialect = "tf",
                                                   .name = registration_->name,
                                                   .infer = InferDTypes,
                                                   .find_operand = FindOperand},
                                             *std::move(signature), registration_->lower);
    });
    return operator_.get();
  }

 private:
  const Registration* registration_ = nullptr;
  absl::once_flag once_;
  std::unique_ptr<Operator> operator_;
};

const absl::flat_hash_map<std::string_view, Entry*>& Entries() {
  static const auto* const entries = [] {
    size_t count = 0;
    for (const Registration* r = last_registration; r != nullptr; r = r->next) ++count;
    auto* map = new absl::flat_hash_map<std::string_view, Entry*>(count);
    auto* entry = new Entry[count];
    for (const Registration* r = last_registration; r != nullptr; r = r->next, ++entry) {
      entry->set_registration(r);
      CHECK(map->emplace(r->name, entry).second) << r->name << " is registered twice";
    }
    return map;
  }();
  return *entries;
}

class TfDialectImpl final : public Dialect {
 public:
  std::string_view name() const override { return "tf"; }

  const OpDef* Find(std::string_view op) const override {
    for (const OpDef* structural : kStructuralOps) {
      if (structural->name == op) return structural;
    }
    return FindOperator(op);
  }

  std::vector<const OpDef*> Operators() const override {
    const std::vector<const Operator*> registered = AllOperators();
    std::vector<const OpDef*> all(registered.begin(), registered.end());
    all.insert(all.end(), std::begin(kStructuralOps), std::end(kStructuralOps));
    std::ranges::sort(all, {}, &OpDef::name);
    return all;
  }

 private:
  static constexpr const OpDef* kStructuralOps[] = {&kIfRegion, &kCaseRegion, &kWhileRegion,
                                                    &kUnknown};
};

}  // namespace

Registration::Registration(std::string_view name, std::string_view signature,
                           Results (*lower)(Lowering&))
    : name(name),
      signature(signature),
      lower(lower),
      next(std::exchange(last_registration, this)) {}

const Operator* FindOperator(std::string_view name) {
  const auto found = Entries().find(name);
  return found == Entries().end() ? nullptr : found->second->Get();
}

std::vector<const Operator*> AllOperators() {
  std::vector<const Operator*> all;
  for (const auto& [name, entry] : Entries()) all.push_back(entry->Get());
  std::ranges::sort(all, {}, &Operator::name);
  return all;
}

const Operator* AsOperator(const OpDef& op) {
  return op.infer == InferDTypes ? static_cast<const Operator*>(&op) : nullptr;
}

const Dialect& TfDialect() {
  static const auto* const dialect = new TfDialectImpl();
  return *dialect;
}

}  // namespace inlet::tf
