#include "frontend/tensorflow/import/node_builder.h"

#include <algorithm>
#include <utility>

#include "frontend/tensorflow/decode.h"
#include "ir/builder.h"
#include "ir/status.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

// Annotations say nothing of what a node computes, and only these two are of use.
bool IsIgnored(std::string_view name) {
  if (name.starts_with('_')) return name != "_variable_placement" && name != "_var_format";
  return name == "input_tensor_desc" || name == "output_tensor_desc" || name == "op_def";
}

// As in a map, the last entry of a name counts.
void Put(std::vector<NamedAttribute>& list, std::string_view name, Attribute value) {
  std::erase_if(list, [&](const NamedAttribute& entry) { return entry.name == name; });
  list.push_back({std::string(name), std::move(value)});
}

absl::Status CheckAttributeCount(const proto::NodeDef& def) {
  constexpr int kMaxAttributes = 1000;
  INLET_REQUIRE(def.attr_size() <= kMaxAttributes, "has more than ", kMaxAttributes, " attributes");
  return absl::OkStatus();
}

tf::DTypeList DTypesOf(absl::Span<const Value> values) {
  tf::DTypeList dtypes;
  for (const Value value : values) dtypes.push_back(value.dtype());
  return dtypes;
}

absl::StatusOr<Types> Infer(const OpDef& op, absl::Span<const Value> operands,
                            const Attributes& attributes, absl::Span<Region* const> regions = {}) {
  const auto operand_types = OperandTypes(operands);
  TypeContext context(op, operand_types, attributes, regions);
  INLET_RETURN_IF_ERROR(op.infer(context));
  return std::move(context.results());
}

}  // namespace

absl::Status NodeBuilder::Spend(int64_t bytes) {
  constexpr int64_t kBytesPerNode = 256;
  constexpr int64_t kFewestNodes = 1 << 20;
  const int64_t limit = std::max(module_.limits().max_nodes, kFewestNodes);
  if ((spent_ += bytes) / kBytesPerNode <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("with its calls inlined and its constants filled in, the graph takes more room "
                   "than the limit of ",
                   module_.limits().max_nodes, " nodes allows"));
}

absl::StatusOr<Attribute> NodeBuilder::Decode(const proto::AttrValue& value) {
  INLET_ASSIGN_OR_RETURN(Attribute decoded, DecodeAttribute(value, module_.limits()));
  constexpr int64_t kSmall = 256;
  if (decoded.kind() == Attribute::Kind::kTensor && std::ssize(decoded.tensor().bytes()) > kSmall) {
    const auto listed = static_cast<int64_t>(value.ByteSizeLong());
    INLET_RETURN_IF_ERROR(
        Spend(std::max<int64_t>(std::ssize(decoded.tensor().bytes()) - listed, 0)));
  }
  return decoded;
}

absl::StatusOr<const NodeBuilder::Checked*> NodeBuilder::Check(const tf::Operator& op,
                                                               const proto::NodeDef& def,
                                                               const Bindings& bindings,
                                                               absl::Span<const Value> operands) {
  INLET_RETURN_IF_ERROR(CheckAttributeCount(def));
  stated_.clear();
  bool is_reusable = true;
  for (const proto::AttrEntry& entry : def.attr()) {
    if (IsIgnored(entry.key())) continue;
    absl::StatusOr<Attribute> value = Decode(Bound(entry.value(), bindings));
    if (!value.ok()) return WithContext(value.status(), "attribute " + Quoted(entry.key()));
    // Comparing weights would read them.
    is_reusable &= value->kind() != Attribute::Kind::kTensor;
    Put(stated_, entry.key(), *std::move(value));
  }
  tf::DTypeList dtypes = DTypesOf(operands);
  is_reusable &= std::ranges::find(dtypes, DType::kUnknown) == dtypes.end();
  Recent& recent = recent_[&op];
  if (is_reusable && recent.is_reusable && recent.operands == dtypes &&
      std::ranges::is_permutation(stated_, recent.stated, [](const auto& a, const auto& b) {
        return a.name == b.name && a.value == b.value;
      })) {
    return &recent.checked;
  }

  if (is_reusable) recent.stated = stated_;
  recent.is_reusable = false;
  Attributes attributes(std::exchange(stated_, {}));
  op.signature.Complete(attributes, dtypes);
  INLET_ASSIGN_OR_RETURN(Types results, Infer(op, operands, attributes));
  INLET_ASSIGN_OR_RETURN(const tf::DTypeList expected, op.signature.InputDTypes(attributes));
  for (size_t i = 0; i < operands.size(); ++i) {
    if (dtypes[i] == DType::kUnknown)
      operands[i].set_type(operands[i].type().WithDType(expected[i]));
  }
  recent.operands = std::move(dtypes);
  recent.checked = {std::move(attributes), std::move(results)};
  recent.is_reusable = is_reusable;
  return &recent.checked;
}

absl::StatusOr<Node*> NodeBuilder::AddRegistered(const tf::Operator& op, const proto::NodeDef& def,
                                                 const Bindings& bindings, const Site& site) {
  INLET_ASSIGN_OR_RETURN(const Checked* checked, Check(op, def, bindings, site.operands));
  return Insert(op, site, checked->attributes, checked->results);
}

absl::StatusOr<Node*> NodeBuilder::AddUnknown(const proto::NodeDef& def, const Bindings& bindings,
                                              const Site& site, int ports) {
  INLET_RETURN_IF_ERROR(CheckAttributeCount(def));
  std::vector<NamedAttribute> stated;
  for (const proto::AttrEntry& entry : def.attr()) {
    if (IsIgnored(entry.key()) && entry.key() != "_output_shapes") continue;
    absl::StatusOr<Attribute> value = Decode(Bound(entry.value(), bindings));
    if (absl::IsResourceExhausted(value.status())) return value.status();
    if (value.ok()) Put(stated, entry.key(), *std::move(value));
  }
  Put(stated, "_op", def.op());
  const Attributes attributes(std::move(stated));
  Types results;
  std::string_view listed = attributes.Has("Tout") ? "Tout" : "output_types";
  if (def.op() == "RestoreV2") listed = "dtypes";
  for (const DType dtype : attributes.OrEmpty(listed, Attribute::Kind::kDTypes).dtypes()) {
    results.emplace_back(dtype);
  }
  if (std::ssize(results) < ports) results.resize(ports);
  if (results.empty()) results.emplace_back(DType::kControl);
  return Insert(tf::kUnknown, site, attributes, results);
}

absl::StatusOr<Node*> NodeBuilder::Add(std::string_view op, const Site& site,
                                       Attributes attributes) {
  const tf::Operator& definition = *tf::FindOperator(op);
  definition.signature.Complete(attributes, DTypesOf(site.operands));
  INLET_ASSIGN_OR_RETURN(const Types results, Infer(definition, site.operands, attributes));
  return Insert(definition, site, std::move(attributes), results);
}

absl::StatusOr<Value> NodeBuilder::AddConst(Tensor tensor, const Site& site) {
  const DType dtype = tensor.dtype();
  INLET_ASSIGN_OR_RETURN(const Node* node, Add("Const", {site.region, site.origin},
                                               {{"dtype", dtype}, {"value", std::move(tensor)}}));
  return node->result();
}

absl::StatusOr<Node*> NodeBuilder::AddBarrier(const Site& site) {
  if (site.operands.empty()) return Add("NoOp", site);
  const tf::DTypeList dtypes = DTypesOf(site.operands);
  return Add("IdentityN", site, {{"T", std::vector<DType>(dtypes.begin(), dtypes.end())}});
}

absl::StatusOr<Node*> NodeBuilder::AddStructure(const OpDef& op, const Site& site,
                                                absl::Span<Region* const> regions) {
  INLET_ASSIGN_OR_RETURN(const Types results, Infer(op, site.operands, {}, regions));
  return Insert(op, site, {}, results, regions);
}

absl::StatusOr<Node*> NodeBuilder::Insert(const OpDef& op, const Site& site, Attributes attributes,
                                          absl::Span<const Type> results,
                                          absl::Span<Region* const> regions) {
  const int64_t limit = module_.limits().max_nodes;
  if (std::max(module_.node_id_limit(), module_.value_id_limit() / 2) >= limit) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "with its calls inlined, the graph grows past the limit of ", limit, " nodes"));
  }
  Node* node = module_.AddNode(*site.region, nullptr, op, site.operands, std::move(attributes),
                               results, regions, site.controls);
  node->set_origin(site.origin);
  return node;
}

}  // namespace inlet
