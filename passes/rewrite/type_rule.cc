#include "passes/rewrite/type_rule.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "ir/builder.h"
#include "ir/module.h"
#include "ir/status.h"

namespace inlet {
namespace {

// An inferred expression wins over a stated one, whose symbols may have lost their definitions.
Type Refined(Value value, const Type& inferred) {
  const Type& stated = value.type();
  const DType dtype = inferred.dtype() == DType::kUnknown ? stated.dtype() : inferred.dtype();
  if (!inferred.has_rank()) return dtype == stated.dtype() ? stated : stated.WithDType(dtype);
  Module& module = value.node()->module();
  Dims dims = inferred.dims();
  for (int axis = 0; axis < inferred.rank(); ++axis) {
    Dim& dim = dims[axis];
    if (stated.dim(axis).is_static() || dim.is_unknown() ||
        dim.size() > module.limits().max_expression_size) {
      dim = stated.dim(axis);
    }
    if (dim.is_unknown()) {
      dim = module.context().symbols().Fresh();
      module.Define(dim, {value, axis});
    }
  }
  const Type type(dtype, std::move(dims));
  const Dims* content = inferred.content() != nullptr ? inferred.content() : stated.content();
  return content != nullptr ? type.WithContent(*content) : type;
}

class ByDefinition : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.infer != nullptr; }

  absl::StatusOr<Types> Infer(const Node& node) const override {
    const auto operands = OperandTypes(node.operands());
    TypeContext context(node.op(), operands, node.attrs(), node.regions());
    INLET_RETURN_IF_ERROR(node.op().infer(context));
    if (!context.keeps_stated_results()) return std::move(context.results());
    Types stated;
    for (const Value result : node.results()) stated.push_back(result.type());
    return stated;
  }
};

}  // namespace

const TypeRule& DefinitionRule() {
  static const absl::NoDestructor<ByDefinition> kRule;
  return *kRule;
}

absl::StatusOr<bool> RefineResults(Node& node, const TypeRule& rule) {
  if (!rule.Recognizes(node.op())) {
    return absl::UnimplementedError(
        absl::StrCat("no type rule recognizes the dialect ", Quoted(node.op().dialect)));
  }
  INLET_ASSIGN_OR_RETURN(const Types inferred, rule.Infer(node));
  INLET_REQUIRE(std::ssize(inferred) == node.result_count(), "it has ", node.result_count(),
                " results, but should have ", inferred.size());
  for (const Value result : node.results()) {
    INLET_REQUIRE(Compatible(result.type(), inferred[result.index()]), "a result is stated as ",
                  result.type(), ", but inferred as ", inferred[result.index()]);
  }
  bool changed = false;
  for (const Value result : node.results()) {
    const Type refined = Refined(result, inferred[result.index()]);
    if (refined == result.type()) continue;
    result.set_type(refined);
    changed = true;
  }
  return changed;
}

}  // namespace inlet
