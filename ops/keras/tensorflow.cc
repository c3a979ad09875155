// Keras runs on TensorFlow's operators, so where one is what a layer means, its lowering is used.

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "ops/keras/idioms.h"
#include "ops/tf/apply/apply.h"
#include "ops/tf/registry.h"

namespace inlet::keras {
namespace {

DType ParseDataType(std::string_view text) {
  const std::string name = absl::AsciiStrToLower(absl::StripPrefix(text, "DT_"));
  if (name == "float") return DType::kFloat32;
  if (name == "double") return DType::kFloat64;
  return name == "half" ? DType::kFloat16 : ParseDType(name).value_or(DType::kUnknown);
}

// An AttrValue in protobuf's JSON, where 64-bit integers are strings and bytes are in base64.
absl::StatusOr<Attribute> ParseAttribute(const Json& value) {
  const auto integer = [](const Json& item) {
    int64_t parsed = 0;
    return absl::SimpleAtoi(item.text, &parsed) ? parsed : item.integer;
  };
  if (value.Find("i")) return integer(value["i"]);
  if (value["f"].is_number()) return value["f"].number;
  if (value.Find("b")) return value["b"].is_true();
  if (value.Find("type")) return ParseDataType(value["type"].text);
  if (std::string text; value.Find("s") && absl::Base64Unescape(value["s"].text, &text))
    return text;
  const Json& list = value["list"];
  INLET_REQUIRE(list.is_dict() && (list.keys.empty() || list.Find("i")), "the attribute ",
                value.Excerpt(), " is not supported");
  Ints integers;
  for (const Json& item : list["i"].items) integers.push_back(integer(item));
  return integers;
}

// How TensorFlow 2.0 to 2.3 saved an operator on a layer's output.
INLET_KERAS_LAYER("TensorFlowOpLayer", "(inputs) {node_def, constants = null}") {
  const Json &node = op.option("node_def"), &constants = op.option("constants");
  const std::string& name = node["op"].text;
  // The reader has checked the configuration, but a call's arguments come before that.
  if (!IsTensorFlowOperator(name)) return op.Unsupported("the operator " + Quoted(name));
  Attributes attributes;
  for (size_t i = 0; i < node["attr"].keys.size(); ++i) {
    if (node["attr"].keys[i].starts_with('_')) continue;
    absl::StatusOr<Attribute> attribute = ParseAttribute(node["attr"].items[i]);
    if (!attribute.ok()) return op.Fail(attribute.status());
    attributes.Set(node["attr"].keys[i], *std::move(attribute));
  }
  const tf::OpSignature& signature = tf::FindOperator(name)->signature;
  signature.Complete(attributes, {});
  op.Fail(signature.CheckAttributes(attributes));
  if (!op.ok()) return {};
  const absl::StatusOr<tf::DTypeList> dtypes = signature.InputDTypes(attributes);
  if (!dtypes.ok()) return op.Fail(dtypes.status());
  const Values tensors = ValuesOf(op.inputs());
  Values operands;
  size_t taken = 0;
  for (const DType dtype : *dtypes) {
    const Json* constant = constants.Find(absl::StrCat(operands.size()));
    if (!op.Require(constant != nullptr || taken < tensors.size(), "it has too few inputs")) break;
    operands.push_back(constant != nullptr ? op.ToValue(*constant, dtype) : tensors[taken++]);
  }
  op.Require(taken == tensors.size(), "it has too many inputs");
  return ApplyTensorFlow(op, name, operands, std::move(attributes));
}

}  // namespace

bool IsTensorFlowOperator(std::string_view name) {
  const tf::Operator* def = tf::FindOperator(name);
  return def != nullptr && def->lower != nullptr;
}

Values ApplyTensorFlow(Lowering& op, std::string_view name, const Values& operands,
                       Attributes attributes) {
  if (!op.ok()) return {};
  absl::StatusOr<Values> results = tf::ApplyOperator(op, name, operands, std::move(attributes));
  op.Fail(results.status());
  return results.value_or(Values());
}

Value ApplyTensorFlow1(Lowering& op, std::string_view name, const Values& operands,
                       Attributes attributes) {
  return Results(ApplyTensorFlow(op, name, operands, std::move(attributes))).first().value;
}

Value Einsum(Lowering& op, const std::string& equation, const Values& operands) {
  std::string bare = equation;
  std::erase(bare, ' ');
  return ApplyTensorFlow1(op, "Einsum", operands,
                          {{"equation", bare}, {"N", static_cast<int>(operands.size())}});
}

}  // namespace inlet::keras
