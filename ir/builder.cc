#include "ir/builder.h"

#include <algorithm>
#include <utility>

#include "ir/eval/machine.h"

namespace inlet {
namespace {

// The tensor that `type` describes completely, if it does.
std::optional<Tensor> KnownContent(const Type& type) {
  const Dims* content = type.content();
  if (content == nullptr || !std::ranges::all_of(*content, &Dim::is_static)) return std::nullopt;
  const std::optional<Shape> shape = type.StaticShape();
  if (!shape) return std::nullopt;
  Shape elements;
  for (const Dim element : *content) elements.push_back(element.value());
  return Tensor::FromInts(type.dtype(), *shape, elements);
}

absl::Status InferResults(TypeContext& context) {
  const OpDef& op = context.op();
  if (!op.attributes.empty()) {
    const absl::Status status = CheckAttributes(op, context.attrs());
    if (!status.ok()) return WithContext(status, op.FullName());
  }
  if (op.infer != nullptr) return op.infer(context);
  INLET_REQUIRE(!op.results.ends_with("..."), op.FullName(),
                " needs a type rule to tell how many results it has");
  context.results().resize(DeclaredNames(op.results).size());
  return absl::OkStatus();
}

}  // namespace

absl::InlinedVector<TypeContext::Operand, 4> OperandTypes(absl::Span<const Value> operands) {
  absl::InlinedVector<TypeContext::Operand, 4> types;
  for (const Value operand : operands) {
    types.push_back({&operand.type(), operand.constant(), operand.node()});
  }
  return types;
}

Builder::Builder(Module& module)
    : module_(&module),
      region_(&module.main()),
      max_folded_bytes_(module.limits().max_folded_bytes) {}

void Builder::MoveTo(Region& region, Node* position) {
  region_ = &region;
  position_ = position;
}

void Builder::MoveBefore(Node& node) {
  MoveTo(node.parent(), &node);
  origin_ = node.origin();
}

absl::Status Builder::TakeStatus() { return std::exchange(status_, absl::OkStatus()); }

Value Builder::Fail(absl::Status status) {
  status_.Update(std::move(status));
  return {};
}

bool Builder::CheckSize(const Type& type) {
  const int max_rank = module_->limits().max_rank;
  if (type.rank() > max_rank) {
    Fail(absl::ResourceExhaustedError(
        absl::StrCat("a result has rank ", type.rank(), ", past the limit of ", max_rank)));
  }
  Shape sizes;
  for (const Dim dim : type.dims()) {
    if (dim.is_static()) sizes.push_back(dim.value());
  }
  return Require(ElementCount(sizes).has_value(), "no tensor can have the type ", type);
}

Node* Builder::Add(const OpDef& op, absl::Span<const Value> operands, Attributes attributes,
                   absl::Span<const Type> results, absl::Span<Region* const> regions) {
  for (const Type& type : results) CheckSize(type);
  if (module_->node_id_limit() >= module_->limits().max_nodes) {
    Fail(absl::ResourceExhaustedError(
        absl::StrCat("the graph grows past the limit of ", module_->limits().max_nodes, " nodes")));
  }
  if (!ok()) return nullptr;
  Node* node =
      module_->AddNode(*region_, position_, op, operands, std::move(attributes), results, regions);
  node->set_origin(origin_);
  return node;
}

Value Builder::Const(Tensor tensor) {
  if (!Require(IsData(tensor.dtype()), "a constant cannot be of type ", tensor.dtype())) return {};
  const Type type = Type::Of(tensor);
  Attributes attributes;
  attributes.Set("value", std::move(tensor));
  const Node* node = Add(kConst, {}, std::move(attributes), {&type, 1}, {});
  return node != nullptr ? node->result() : Value();
}

Values Builder::Fold(const OpDef& op, absl::Span<const Value> operands,
                     const Attributes& attributes, const Types& results) {
  if (op.evaluate == nullptr || op.Has(kNondeterministic) || op.Has(kEffect)) return {};
  // Folding would erase a weight's integers and scales, which an accelerator needs.
  if (op.name == "dequantize" && op.dialect == "core") return {};
  if (results.size() == 1) {
    if (std::optional<Tensor> known = KnownContent(results[0])) return {Const(*std::move(known))};
  }
  absl::InlinedVector<Tensor, 4> tensors;
  for (const Value operand : operands) {
    const Tensor* tensor = operand.constant();
    if (tensor == nullptr || tensor->byte_size() > max_folded_bytes_) return {};
    tensors.push_back(*tensor);
  }
  Limits limits = module_->limits();
  limits.max_folded_bytes = max_folded_bytes_;
  if (!module_->SpendOnFolding(1)) return {};
  Machine machine(limits);
  machine.FoldFor(*module_);
  // A node that fails stays: it may sit in a branch that is never taken.
  absl::StatusOr<std::vector<Tensor>> folded = machine.RunOp(op, tensors, attributes);
  if (!folded.ok()) return {};
  int64_t bytes = 0;
  for (const Tensor& tensor : *folded) bytes += tensor.Footprint();
  if (!module_->SpendOnFolding(bytes)) return {};
  Values values;
  for (Tensor& tensor : *folded) values.push_back(Const(std::move(tensor)));
  return values;
}

Values Builder::Apply(const OpDef& op, absl::Span<const Value> operands, Attributes attributes,
                      absl::Span<Region* const> regions) {
  if (!Require(std::ranges::find(operands, Value()) == operands.end(), op.name,
               " lacks an operand")) {
    return {};
  }
  const auto operand_types = OperandTypes(operands);
  TypeContext context(op, operand_types, attributes, regions);
  if (absl::Status status = InferResults(context); !status.ok()) {
    Fail(std::move(status));
    return {};
  }
  if (regions.empty()) {
    if (Values folded = Fold(op, operands, attributes, context.results()); !folded.empty()) {
      return ok() ? folded : Values();
    }
  }
  const Node* node = Add(op, operands, std::move(attributes), context.results(), regions);
  return node != nullptr ? node->results() : Values();
}

Value Builder::Apply1(const OpDef& op, absl::Span<const Value> operands, Attributes attributes) {
  const Values results = Apply(op, operands, std::move(attributes));
  return Require(!results.empty(), op.name, " has no result") ? results.front() : Value();
}

}  // namespace inlet
