#ifndef INLET_IR_TYPE_CONTEXT_H_
#define INLET_IR_TYPE_CONTEXT_H_

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/attribute.h"
#include "ir/op_def.h"
#include "ir/type.h"

namespace inlet {

class Region;

using Types = absl::InlinedVector<Type, 1>;

// All that a type rule sees. The same rule types the graph, with symbols, and checks each node as
// it runs, with every operand constant.
class TypeContext {
 public:
  struct Operand {
    const Type* type;
    const Tensor* constant;          // Null unless known.
    const Node* producer = nullptr;  // Null while running, when there is no graph to ask.
  };

  TypeContext(const OpDef& op, absl::Span<const Operand> operands, const Attributes& attributes,
              absl::Span<Region* const> regions = {})
      : op_(op), operands_(operands), attributes_(attributes), regions_(regions) {}

  // Applies the operator's type rule, or keeps the stated results if it has none.
  absl::Status Infer();

  const OpDef& op() const { return op_; }
  int operand_count() const { return static_cast<int>(operands_.size()); }
  const Type& operand(int i) const { return *operands_[i].type; }
  const Tensor* constant(int i) const { return operands_[i].constant; }
  const Node* producer(int i) const { return operands_[i].producer; }
  const Attributes& attrs() const { return attributes_; }
  const Attribute& attr(std::string_view name) const { return op_.Read(attributes_, name); }
  absl::Span<Region* const> regions() const { return regions_; }

  // Two sizes that must be equal: gives the better known, or an error about `what` if they differ.
  absl::StatusOr<Dim> Unify(Dim a, Dim b, std::string_view what);
  // Where Unify notes the equalities that it could not prove.
  void RecordAssumptionsIn(std::vector<std::pair<Dim, Dim>>* list) { assumptions_ = list; }

  // Adds the next result. It returns OK, so that a rule can end with `return c.Result(type)`.
  absl::Status Result(Type type) {
    results_.push_back(std::move(type));
    return absl::OkStatus();
  }
  Types& results() { return results_; }

  // For an operator that may be unable to tell: the node's results keep the types that they have.
  void KeepStatedResults() { keeps_stated_results_ = true; }
  bool keeps_stated_results() const { return keeps_stated_results_; }

 private:
  const OpDef& op_;
  absl::Span<const Operand> operands_;
  const Attributes& attributes_;
  absl::Span<Region* const> regions_;
  std::vector<std::pair<Dim, Dim>>* assumptions_ = nullptr;
  Types results_;
  bool keeps_stated_results_ = false;
};

}  // namespace inlet

#endif  // INLET_IR_TYPE_CONTEXT_H_
