#include "ir/module.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace inlet {
namespace {

constinit const OpDef kBoundary = {.dialect = "core", .name = "region"};

}  // namespace

std::optional<int64_t> Variable::ByteSize() const {
  if (type.dtype() == DType::kString)
    return stored ? std::optional(stored->Footprint()) : std::nullopt;
  const Dim bytes = type.ElementCount() * inlet::ByteSize(type.dtype());
  return type.StaticShape() && bytes.is_static() ? std::optional(bytes.value()) : std::nullopt;
}

Module::Module(Level level, std::shared_ptr<Context> context)
    : level_(level), context_(std::move(context)) {
  NewRegion();
}

Module::~Module() {
  for (const auto& region : regions_) {
    for (Node& node : *region) node.attributes_ = {};
  }
}

Region& Module::NewRegion() {
  Region& region = *regions_.emplace_back(new Region(*this));
  region.boundary_ = new (arena_.Allocate<Node>()) Node(kBoundary, node_ids_++);
  region.boundary_->parent_ = &region;
  return region;
}

Value Module::InitValue(Value::Rep* rep, Node* node, size_t index, const Type& type,
                        std::string_view name) {
  const Value value(new (rep) Value::Rep{node, nullptr, nullptr, nullptr,
                                         static_cast<uint32_t>(index), value_ids_++});
  const auto needs_symbol = [&](Dim dim) {
    return !dim.is_static() && (dim.is_unknown() || dim.size() > limits().max_expression_size);
  };
  if (std::ranges::none_of(type.dims(), needs_symbol)) {
    rep->type = context_->Intern(type);
    return value;
  }
  Dims dims = type.dims();
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (!needs_symbol(dims[axis])) continue;
    dims[axis] = context_->symbols().Fresh(name.empty() ? "" : absl::StrCat(name, "_", axis));
    Define(dims[axis], {value, axis});
  }
  rep->type = context_->Intern(Type(type.dtype(), std::move(dims)));
  return value;
}

Node* Module::AddNode(Region& region, Node* position, const OpDef& op,
                      absl::Span<const Value> operands, Attributes attributes,
                      absl::Span<const Type> results, absl::Span<Region* const> regions,
                      absl::Span<const Value> controls) {
  Node* node = new (arena_.Allocate<Node>()) Node(op, node_ids_++);
  node->Link(region, position);
  node->SetDependencies(*this, operands, controls);
  node->attributes_ = std::move(attributes);
  node->result_count_ = results.size();
  node->results_ = arena_.Allocate<Value::Rep>(results.size());
  for (size_t i = 0; i < results.size(); ++i)
    InitValue(node->results_ + i, node, i, results[i], "");
  node->region_count_ = regions.size();
  node->regions_ = arena_.Allocate<Region*>(regions.size());
  std::ranges::copy(regions, node->regions_);
  for (Region* owned : regions) owned->owner_ = node;
  return node;
}

Value Module::AddInput(std::string name, const Type& type) {
  std::string_view stem = name;
  if (stem.ends_with(":0")) stem.remove_suffix(2);
  const Value input = main().AddArgument(type, stem);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const Dim dim = input.dim(axis);
    if (dim.is_symbol() && !Definition(dim).value) Define(dim, {input, axis});
  }
  input_names_.push_back(std::move(name));
  return input;
}

void Module::SetOutputs(std::vector<std::string> names, absl::Span<const Value> results) {
  output_names_ = std::move(names);
  main().SetResults(results);
}

void Module::NameTensor(Origin node, int index, Value value) {
  named_tensors_.push_back({node, index, value});
}

Value Module::FindTensor(std::string_view name) const {
  int index = 0;
  if (const size_t colon = name.rfind(':');
      colon != std::string_view::npos && absl::SimpleAtoi(name.substr(colon + 1), &index)) {
    name = name.substr(0, colon);
  }
  for (const NamedTensor& tensor : named_tensors_) {
    if (tensor.index != index || !name.ends_with(tensor.node.rep()->name)) continue;
    if (const Value value = tensor.value.Current(); value && tensor.node.Name() == name)
      return value;
  }
  return {};
}

SymbolDefinition Module::Definition(Dim symbol) const {
  if (std::cmp_greater_equal(symbol.symbol_id(), definitions_.size())) return {};
  const SymbolDefinition& definition = definitions_[symbol.symbol_id()];
  return {definition.value.Current(), definition.axis};
}

void Module::Define(Dim symbol, SymbolDefinition definition) {
  const size_t id = symbol.symbol_id();
  if (id >= definitions_.size()) definitions_.resize(id + 1);
  definitions_[id] = definition;
}

bool Module::SpendOnFolding(int64_t bytes) {
  if (bytes > limits().max_total_folded_bytes - folded_bytes_) return false;
  folded_bytes_ += bytes;
  return true;
}

}  // namespace inlet
