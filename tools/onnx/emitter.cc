#include "tools/onnx/emitter.h"

#include <algorithm>
#include <utility>

#include "ir/evaluator.h"
#include "ir/status.h"
#include "ops/core/ops.h"
#include "tools/onnx/encoding.h"
#include "tools/onnx/kernels.h"

namespace inlet::onnx {
namespace {

// Constants up to this size are folded, compared by content, and written out even if splats.
constexpr int64_t kSmallBytes = 8 << 10;
// Protobuf parses messages 100 deep, and a subgraph takes three levels.
constexpr int kMaxDepth = 30;

// Enough to work out sizes that are static.
constexpr std::pair<std::string_view, const OpDef*> kFoldable[] = {
    {"Add", &core::kAdd},   {"Sub", &core::kSub},      {"Mul", &core::kMul},
    {"Div", &core::kDiv},   {"Less", &core::kLt},      {"Where", &core::kSelect},
    {"Cast", &core::kCast}, {"Concat", &core::kConcat}};

Tensor Flag(bool value) { return Tensor::FromInts(DType::kBool, {}, {value ? 1 : 0}); }

}  // namespace

Emitter::Emitter(GraphProto& graph, int64_t max_nodes)
    : main_(graph), graph_(&graph), nodes_left_(max_nodes) {
  graph.set_name("main");
}

Emitter::~Emitter() = default;

std::string Emitter::TakeName(std::string_view wish) {
  const std::string stem = wish.empty() ? "value" : Printable(wish);
  std::string name = stem;
  while (!name_uses_.try_emplace(name, 0).second)
    name = absl::StrCat(stem, "#", ++name_uses_[stem]);
  return name;
}

Ref Emitter::NewValue(std::string name, DType dtype) {
  return Ref(&values_.emplace_back(Ref::Rep{this, dtype, std::move(name)}));
}

Ref Emitter::AddInput(const std::string& name, const Type& type, const Tensor* initial) {
  Encode(name, type, *graph_->add_input());
  if (initial != nullptr) {
    AddInitializer(name, *initial);
    needed_.insert(name);
  }
  return NewValue(name, type.dtype());
}

void Emitter::AddOutput(const std::string& name, const Type& type, Ref value) {
  Encode(name, type, *main_.add_output());
  if (NameOf(value) == name) return;
  if (value.rep_->producer == nullptr || output_names_.contains(NameOf(value))) {
    value = Apply("Identity", {value}, {})[0];
  }
  output_names_[NameOf(value)] = name;
  needed_.insert(NameOf(value));
}

Ref Emitter::Constant(const Tensor& tensor) {
  if (tensor.is_splat() && tensor.byte_size() > kSmallBytes) {
    const Ref shape = Constant(Tensor::FromInts(DType::kInt64, {tensor.rank()}, tensor.shape()));
    const auto owner = std::make_shared<Tensor>(tensor);
    const Tensor element = *Tensor::View(tensor.dtype(), {1}, tensor.bytes(), owner);
    return AddResult(AddNode("ConstantOfShape", {shape}, {{"value", element}}), tensor.dtype());
  }
  const Ref value = NewValue(origin_, tensor.dtype());
  value.rep_->constant = tensor;
  return value;
}

const std::string& Emitter::NameOf(Ref value) {
  const Tensor* tensor = value.constant();
  if (tensor == nullptr) return value.rep_->name;
  TensorKey key(tensor->dtype(), tensor->shape(), tensor->bytes(), nullptr);
  if (tensor->byte_size() > kSmallBytes) {
    key = TensorKey(tensor->dtype(), tensor->shape(), "", tensor->bytes().data());
  }
  const std::string*& name = initializers_[key];
  if (name == nullptr) {
    name = &(value.rep_->name = TakeName(value.rep_->name));
    AddInitializer(*name, *tensor);
  }
  return *name;
}

void Emitter::AddInitializer(const std::string& name, const Tensor& tensor) {
  const absl::StatusOr<Tensor> whole = tensor.is_splat() ? tensor.Dense() : tensor;
  if (!whole.ok()) return Fail(whole.status());
  TensorProto& proto = *main_.add_initializer();
  proto.set_name(name);
  Encode(*whole, proto);
}

NodeProto& Emitter::AddNode(std::string_view op, absl::Span<const Ref> inputs,
                            const Attributes& attributes) {
  if (--nodes_left_ < 0) Fail(Invalid("the ONNX graph would exceed the limit on nodes"));
  NodeProto& node = *graph_->add_node();
  node.set_op_type(op);
  node.set_name(TakeName(origin_.empty() ? op : origin_));
  while (!inputs.empty() && !inputs.back()) inputs.remove_suffix(1);
  for (Ref input : inputs) node.add_input(input ? NameOf(input) : "");
  for (const NamedAttribute& entry : attributes.entries()) Encode(entry, *node.add_attribute());
  return node;
}

Ref Emitter::AddResult(NodeProto& node, DType dtype) {
  const Ref value = NewValue(node.output().empty() ? node.name() : TakeName(origin_), dtype);
  value.rep_->producer = graph_;
  node.add_output(value.rep_->name);
  return value;
}

Ref Emitter::Fold(std::string_view op, const Refs& inputs, const Attributes& attributes) {
  std::vector<Tensor> operands;
  for (Ref input : inputs) {
    const Tensor* tensor = input ? input.constant() : nullptr;
    if (tensor == nullptr || tensor->byte_size() > kSmallBytes) return {};
    operands.push_back(*tensor);
  }
  for (const auto& [name, definition] : kFoldable) {
    if (name != op) continue;
    const auto results = EvaluateOp(*definition, operands, attributes, Limits());
    if (results.ok()) return Constant(results->front());
  }
  return {};
}

Ref Emitter::Cast(Ref x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (const Ref folded = Fold("Cast", {x}, {{"dtype", dtype}})) return folded;
  return AddResult(AddNode("Cast", {x}, {{"to", dtype}}), dtype);
}

Refs Emitter::Apply(std::string_view op, Refs inputs, const Attributes& attributes) {
  if (const Ref folded = Fold(op, inputs, attributes)) return {folded};
  const Kernel& kernel = Kernel::Of(op);
  const DType dtype = inputs[kernel.inputs.find('T')].dtype();
  DType wide = kernel.Widen(dtype);
  if (wide == DType::kUnknown) {
    Fail(absl::UnimplementedError(absl::StrCat("onnxruntime has no ", op, " for ", dtype,
                                               "; compute it in float32 in the model")));
    wide = dtype;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && kernel.IsTyped(i)) inputs[i] = Cast(inputs[i], wide);
  }
  NodeProto& node = AddNode(op, inputs, attributes);
  Refs results;
  for (const char kind : kernel.outputs) {
    results.push_back(kind == 'T' ? Cast(AddResult(node, wide), dtype)
                                  : AddResult(node, kind == 'b' ? DType::kBool : DType::kInt64));
  }
  return results;
}

// ONNX has no assertion, but onnxruntime runs every node and names the one whose index is too
// large.
void Emitter::StopIf(Ref fault, std::string_view message) {
  Ref table = Constant(Tensor::FromInts(DType::kFloat32, {1}, {0}));
  if (const Tensor* known = fault.constant()) {
    if (std::ranges::count(known->ToInts(), 0) == known->size()) return;
    // Or it would fail while the model loads, even in a branch that never runs.
    table = Apply("RandomUniformLike", {table}, {})[0];
  }
  NodeProto& node = AddNode("Gather", {table, Cast(fault, DType::kInt64)}, {});
  needed_.insert(NameOf(AddResult(node, DType::kFloat32)));
  node.set_name(TakeName(absl::StrCat(node.name(), ": ", message)));
}

Ref Emitter::AddArgument(const Type& type) { return AddInput(TakeName(origin_), type, nullptr); }

Refs Emitter::AddSubgraph(NodeProto& node, std::string_view name, absl::FunctionRef<Refs()> build) {
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_kind(AttributeProto::GRAPH);
  GraphProto* const outer = std::exchange(graph_, attribute.mutable_g());
  graph_->set_name(absl::StrCat(node.name(), "/", name));
  if (++depth_ > kMaxDepth) Fail(Invalid("ONNX nests only ", kMaxDepth, " branches and loops"));
  const std::string origin = origin_;
  const Refs results = build();
  origin_ = origin;
  for (Ref result : results) {
    // Each output needs a node of its own in the subgraph.
    if (result.rep_->producer != graph_ || needed_.contains(NameOf(result))) {
      result = Apply("Identity", {result}, {})[0];
    }
    needed_.insert(NameOf(result));
    Encode(NameOf(result), Type(result.dtype()), *graph_->add_output());
  }
  --depth_;
  graph_ = outer;
  return results;
}

// If and Loop must have an output, so one that exists for its assertions gets a spare one.
Refs Emitter::If(Ref condition, absl::FunctionRef<Refs()> on_true,
                 absl::FunctionRef<Refs()> on_false) {
  NodeProto& node = AddNode("If", {condition}, {});
  const auto or_spare = [&](Refs results) { return results.empty() ? Refs{condition} : results; };
  Refs results = AddSubgraph(node, "then_branch", [&] { return or_spare(on_true()); });
  AddSubgraph(node, "else_branch", [&] { return or_spare(on_false()); });
  for (Ref& result : results) result = AddResult(node, result.dtype());
  return results;
}

Refs Emitter::Loop(Ref trips, Ref start, Refs initial,
                   absl::FunctionRef<Trip(Ref trip, const Refs& carried)> body) {
  const Ref yes = Constant(Flag(true));
  const bool spare = initial.empty();
  if (spare) initial = {yes};
  Refs inputs = {trips, start ? start : yes};
  inputs.insert(inputs.end(), initial.begin(), initial.end());
  NodeProto& node = AddNode("Loop", inputs, {});
  Refs results = AddSubgraph(node, "body", [&] {
    const Ref number = AddArgument(Type::Scalar(DType::kInt64));
    const Ref running = AddArgument(Type::Scalar(DType::kBool));
    Refs carried;
    for (Ref value : initial) carried.push_back(AddArgument(Type(value.dtype())));
    Trip trip = body(number, spare ? Refs() : carried);
    Refs outputs = spare ? carried : trip.carried;
    outputs.insert(outputs.begin(), trip.again ? trip.again : running);
    outputs.insert(outputs.end(), trip.rows.begin(), trip.rows.end());
    return outputs;
  });
  results.erase(results.begin());
  for (Ref& result : results) result = AddResult(node, result.dtype());
  if (spare) results.erase(results.begin());
  return results;
}

void Emitter::Tidy(GraphProto& graph) {
  const auto rename = [&](std::string& name) {
    if (auto it = output_names_.find(name); it != output_names_.end()) name = it->second;
  };
  auto& nodes = *graph.mutable_node();
  int kept_from = nodes.size();
  for (int i = nodes.size() - 1; i >= 0; --i) {
    NodeProto& node = nodes[i];
    bool needed = std::ranges::any_of(node.output(), [&](auto& s) { return needed_.contains(s); });
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.has_g()) continue;
      Tidy(*attribute.mutable_g());
      needed = true;
    }
    if (!needed) continue;
    needed_.insert(node.input().begin(), node.input().end());
    std::ranges::for_each(*node.mutable_input(), rename);
    std::ranges::for_each(*node.mutable_output(), rename);
    nodes.SwapElements(i, --kept_from);
  }
  nodes.DeleteSubrange(0, kept_from);
}

void Emitter::Finish() {
  Tidy(main_);
  auto& tensors = *main_.mutable_initializer();
  int kept = 0;
  for (int i = 0; i < tensors.size(); ++i) {
    if (needed_.contains(tensors[i].name())) tensors.SwapElements(i, kept++);
  }
  tensors.DeleteSubrange(kept, tensors.size() - kept);
}

}  // namespace inlet::onnx
