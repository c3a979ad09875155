#include "ops/tf/registry.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "ir/type_context.h"
#include "ops/tf/lowering.h"
#include "ops/tf/structure.h"

namespace inlet::tf {
namespace {

// The head of a list that only grows, also while models load: a plug-in may be loaded at any time.
constinit std::atomic<const Registration*> last_registration = nullptr;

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
  explicit Entry(const Registration* registration) : registration_(registration) {}

  const Operator* Get() {
    absl::call_once(once_, [&] {
      absl::StatusOr<OpSignature> signature = OpSignature::Parse(registration_->signature);
      CHECK(signature.ok()) << registration_->name << ": " << signature.status().message();
      operator_ = std::make_unique<Operator>(OpDef{.dialect = "tf",
                                                   .name = registration_->name,
                                                   .traits = kNeedsLowering,
                                                   .infer = InferDTypes,
                                                   .find_operand = FindOperand},
                                             *std::move(signature), registration_->lower);
    });
    return operator_.get();
  }

 private:
  const Registration* registration_;
  absl::once_flag once_;
  std::unique_ptr<Operator> operator_;
};

// The registrations up to `last`, by name. It never changes, so a lookup needs no lock.
struct Table {
  const Table* previous;  // Kept, since another thread may be reading it.
  const Registration* last;
  absl::flat_hash_map<std::string_view, Entry*> entries;
};

// Makes a new table, which shares the old one's entries, whenever there are new registrations.
const Table& CurrentTable() {
  static constinit std::atomic<const Table*> current = nullptr;
  static constinit std::mutex mutex;
  const auto is_complete = [](const Table* table) {
    return table != nullptr && table->last == last_registration;
  };
  if (const Table* table = current; is_complete(table)) return *table;
  const std::lock_guard lock(mutex);
  const Table* old = current;
  if (is_complete(old)) return *old;
  auto* table = new Table{old, last_registration};
  if (old != nullptr) table->entries = old->entries;
  const Registration* known = old != nullptr ? old->last : nullptr;
  for (const Registration* r = table->last; r != known; r = r->next) {
    CHECK(table->entries.emplace(r->name, new Entry(r)).second)
        << r->name << " is registered twice";
  }
  current = table;
  return *table;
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
    : name(name), signature(signature), lower(lower), next(last_registration) {
  while (!last_registration.compare_exchange_weak(next, this)) {
  }
}

const Operator* FindOperator(std::string_view name) {
  const auto& entries = CurrentTable().entries;
  const auto found = entries.find(name);
  return found == entries.end() ? nullptr : found->second->Get();
}

std::vector<const Operator*> AllOperators() {
  std::vector<const Operator*> all;
  for (const auto& [name, entry] : CurrentTable().entries) all.push_back(entry->Get());
  std::ranges::sort(all, {}, &Operator::name);
  return all;
}

const Operator* AsOperator(const OpDef& op) {
  const Operator* registered = FindOperator(op.name);
  return registered == &op ? registered : nullptr;
}

const Dialect& TfDialect() {
  static const auto* const dialect = new TfDialectImpl();
  return *dialect;
}

}  // namespace inlet::tf
