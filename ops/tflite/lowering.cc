#include "ops/tflite/lowering.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "ops/tf/apply/apply.h"
#include "ops/tf/registry.h"

namespace inlet::tflite {

Lowering::Lowering(const core::Builder& builder, const Node& node)
    : core::Builder(builder), node_(node), definition_(static_cast<const Operator&>(node.op())) {}

void Lowering::PlaceOperands(absl::Span<const Value> operands) {
  inputs_.assign(operands.begin(), operands.end());
  for (const int64_t place :
       node_.attrs().OrEmpty(kAbsentOperands, Attribute::Kind::kInts).ints()) {
    inputs_.insert(inputs_.begin() + place, Value());
  }
  for (size_t place = 0; place < std::max(inputs_.size(), definition_.places.size()); ++place) {
    const Operator::Operand* operand = definition_.OperandAt(place);
    if (operand == nullptr) {
      Require(!input(place), "takes at most ", definition_.places.size(), " operands");
    } else if (!input(place)) {
      Require(operand->is_optional, "lacks its operand '", operand->name, "'");
    } else if (operand->is_scalar) {
      inputs_[place] = Reshape(inputs_[place], {});
    }
  }
}

void Lowering::Finish(Values& results) {
  if (!Require(std::ssize(results) == result_count(), "gives ", results.size(),
               " results, but the model expects ", result_count())) {
    return;
  }
  if (has_option("fused_activation")) {
    // The kernels can only clamp, and silently skip any other function.
    const std::string& activation = option("fused_activation").s();
    if (activation == "TANH") Unsupported("the fused activation TANH");
    results[0] = Activate(activation, results[0]);
  }
  for (int i = 0; i < result_count(); ++i) {
    Require(results[i].dtype() == result_dtype(i), "result ", i, " is ", results[i].dtype(),
            ", but the model expects ", result_dtype(i));
  }
}

Values Lowering::Lower(core::Builder& builder, const Node& node, absl::Span<const Value> operands) {
  Lowering op(builder, node);
  op.PlaceOperands(operands);
  Values results;
  builder.Fail(CatchMisreads([&] {
    if (op.ok()) results = op.definition_.registration->lower(op);
    if (op.ok()) op.Finish(results);
    return absl::OkStatus();
  }));
  builder.Fail(op.status());
  return builder.ok() ? results : Values();
}

Value Lowering::input(std::string_view name) const {
  const auto found = std::ranges::find(definition_.places, name, &Operator::Operand::name);
  CHECK(found != definition_.places.end()) << definition_.name << " has no operand " << name;
  return input(found - definition_.places.begin());
}

double Lowering::number(std::string_view name) const {
  const Attribute& value = option(name);
  if (value.kind() == Attribute::Kind::kBool) return value.b() ? 1 : 0;
  return value.kind() == Attribute::Kind::kInt ? static_cast<double>(value.i()) : value.f();
}

Values Lowering::TensorFlow(std::string_view name, const Values& operands, Attributes attributes) {
  if (!ok()) return Values(result_count());
  const tf::OpSignature& signature = tf::FindOperator(name)->signature;
  // In a signature that this is used for, a list is the only argument on its side.
  const auto describe = [&](const std::vector<tf::Argument>& arguments, const Values& values) {
    for (size_t i = 0; i < std::min(arguments.size(), values.size()); ++i) {
      const tf::Argument& argument = arguments[i];
      if (!argument.type_attribute.empty() && !attributes.Has(argument.type_attribute)) {
        attributes.Set(argument.type_attribute, values[i].dtype());
      }
      if (!argument.count_attribute.empty()) {
        attributes.Set(argument.count_attribute, static_cast<int>(values.size()));
      }
    }
  };
  describe(signature.inputs(), operands);
  describe(signature.outputs(), node_.results());
  for (const auto& [key, value] : node_.attrs().entries()) {
    if (signature.FindAttribute(key) >= 0 && !attributes.Has(key)) attributes.Set(key, value);
  }
  absl::StatusOr<Values> results = tf::ApplyOperator(*this, name, operands, std::move(attributes));
  Fail(results.status());
  return results.value_or(Values(result_count()));
}

Value Lowering::Activate(std::string_view activation, Value x) {
  if (activation == "NONE") return x;
  if (activation == "RELU") return IsFloat(x.dtype()) ? Relu(x) : Max(x, 0);
  if (activation == "RELU6") return Clamp(x, 0, 6);
  if (activation == "RELU_N1_TO_1") return Clamp(x, -1, 1);
  if (activation == "RELU_0_TO_1") return Clamp(x, 0, 1);
  if (activation == "TANH") return Tanh(x);
  Unsupported(absl::StrCat("the activation ", activation));
  return {};
}

Values Lowering::Unsupported(std::string_view what) {
  Fail(absl::UnimplementedError(absl::StrCat(what, " is not supported")));
  return {};
}

Values AsTensorFlow(Lowering& op) {
  Values operands = op.inputs();
  while (!operands.empty() && !operands.back()) operands.pop_back();
  return op.TensorFlow(op.variant(), operands);
}

}  // namespace inlet::tflite
