#include "ops/tf/apply/apply.h"

#include <utility>

#include "ops/tf/lowering.h"
#include "ops/tf/registry.h"
#include "ops/tf/store.h"

namespace inlet::tf {

absl::StatusOr<Values> ApplyOperator(core::Builder& builder, std::string_view name,
                                     const Values& operands, Attributes attributes) {
  const Operator* found = FindOperator(name);
  INLET_REQUIRE(found != nullptr && found->lower != nullptr, "there is no operator ", Quoted(name));
  const Operator& def = *found;
  Module scratch(Level::kTf, builder.module().shared_context());
  DTypeList dtypes;
  Values arguments;
  std::vector<Object> objects;
  for (const Value operand : operands) {
    INLET_REQUIRE(operand, "an argument is missing");
    dtypes.push_back(operand.dtype());
    arguments.push_back(scratch.main().AddArgument(Type(operand.dtype())));
    objects.emplace_back(operand);
  }
  def.signature.Complete(attributes, dtypes);
  INLET_RETURN_IF_ERROR(def.signature.CheckAttributes(attributes));
  INLET_RETURN_IF_ERROR(def.signature.CheckOperands(attributes, dtypes));
  INLET_ASSIGN_OR_RETURN(dtypes, def.signature.OutputDTypes(attributes));
  INLET_REQUIRE(!dtypes.empty(), name, " has no results");
  Types types;
  for (const DType dtype : dtypes) {
    INLET_REQUIRE(IsData(dtype), name, " gives a ", dtype);
    types.emplace_back(dtype);
  }
  Node& node =
      *scratch.AddNode(scratch.main(), nullptr, def, arguments, std::move(attributes), types);
  node.set_origin(builder.origin());
  // A lowering may leave out a result that nothing uses.
  Values values;
  for (int i = 0; i < node.result_count(); ++i) values.push_back(node.result(i));
  scratch.SetOutputs(std::vector<std::string>(values.size()), values);

  const auto never = [](const std::string&) { return false; };
  Store store(builder.module(), never);
  Lowering lowering(builder.module(), store);
  lowering.MoveTo(builder.region(), builder.position());
  const Results results = lowering.Lower(node, objects);
  INLET_RETURN_IF_ERROR(lowering.status());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = results.objects[i].value;
    INLET_REQUIRE(values[i], name, " gives no plain tensor");
  }
  return values;
}

}  // namespace inlet::tf
