#include "tools/onnx/graph_writer.h"

#include <algorithm>
#include <utility>

#include "ir/evaluator.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "ops/core/ops.h"
#include "support/utf8.h"
#include "tools/onnx/encoding.h"
#include "tools/onnx/operators.h"
#include "tools/onnx/workarounds.h"

namespace inlet::onnx {
namespace {

// Constants up to this size are folded, compared by content, and written out even if splats.
constexpr int64_t kSmallBytes = 8 << 10;
// Protobuf parses messages 100 deep, and a subgraph takes three levels.
constexpr int kMaxDepth = 30;

// Enough to work out sizes that are static.
constexpr std::pair<std::string_view, const OpDef*> kFoldable[] = {
    {"Cast", &core::kCast},   {"Concat", &core::kConcat}, {"Less", &core::kLt},
    {"Max", &core::kMax},     {"Min", &core::kMin},       {"Not", &core::kNot},
    {"Where", &core::kSelect}};

// Of a letter other than 'T' in OperatorSpec::outputs.
DType FixedDType(char kind) {
  switch (kind) {
    case 'b':
      return DType::kBool;
    case 'f':
      return DType::kFloat32;
    case 'w':
      return DType::kInt32;
    default:
      return DType::kInt64;
  }
}

Tensor Flag(bool value) { return Tensor::FromInts(DType::kBool, {}, {value ? 1 : 0}); }

}  // namespace

GraphWriter::GraphWriter(GraphProto& graph, Target target, const Limits& limits)
    : main_(graph),
      graph_(&graph),
      target_(target),
      nodes_left_(limits.max_nodes),
      max_allocated_bytes_(limits.max_allocated_bytes) {
  graph.set_name("main");
}

GraphWriter::~GraphWriter() = default;

void GraphWriter::NeedOpset(int opset, std::string_view feature) {
  if (opset <= need_.opset) return;
  need_ = {opset, absl::StrCat(feature, origin_.empty() ? "" : " in node " + Quoted(origin_))};
}

std::string GraphWriter::TakeName(std::string_view wish) {
  const std::string stem = wish.empty() ? "value" : Printable(wish);
  std::string name = stem;
  while (!name_uses_.try_emplace(name, 0).second)
    name = absl::StrCat(stem, "#", ++name_uses_[stem]);
  return name;
}

Ref GraphWriter::NewValue(std::string name, DType dtype) {
  return Ref(&values_.emplace_back(Ref::Rep{this, dtype, std::move(name)}));
}

Ref GraphWriter::AddInput(const std::string& name, const Type& type, const Tensor* initial) {
  Encode(name, type, *graph_->add_input());
  if (initial != nullptr) {
    AddInitializer(name, *initial);
    needed_.insert(name);
  }
  return NewValue(name, type.dtype());
}

void GraphWriter::AddOutput(const std::string& name, const Type& type, Ref value, bool optional) {
  ValueInfoProto& output = *main_.add_output();
  Encode(name, type, output);
  if (optional) {
    TypeProto& wrapper = *output.mutable_type();
    *wrapper.mutable_optional_type()->mutable_elem_type()->mutable_tensor_type() =
        wrapper.tensor_type();
    wrapper.clear_tensor_type();
    value = AddResult(AddNode("Optional", {value}, {}), type.dtype());
  }
  if (NameOf(value) == name) return;
  if (value.rep_->producer == nullptr || output_names_.contains(NameOf(value))) {
    value = Apply("Identity", {value}, {})[0];
  }
  output_names_[NameOf(value)] = name;
  needed_.insert(NameOf(value));
}

Ref GraphWriter::Constant(const Tensor& tensor) {
  // Sees the stored bytes as real numbers of this shape.
  const auto view = [&](Shape shape) {
    if (tensor.dtype() == DType::kString) {
      return Constant(Tensor::FromStrings({}, {std::string(tensor.StringAt(0))}));
    }
    if (IsComplex(tensor.dtype())) shape.push_back(2);
    const auto owner = std::make_shared<Tensor>(tensor);
    return Constant(*Tensor::View(RealPart(tensor.dtype()), shape, tensor.bytes(), owner));
  };
  if (tensor.is_splat() && (tensor.byte_size() > kSmallBytes || IsComplex(tensor.dtype()))) {
    Shape sizes = tensor.shape();
    if (IsComplex(tensor.dtype())) sizes.push_back(2);
    const Ref shape = Constant(Tensor::FromInts(DType::kInt64, {std::ssize(sizes)}, sizes));
    return Apply("Expand", {view({}), shape}, {})[0];
  }
  if (IsComplex(tensor.dtype())) return view(tensor.shape());
  const Ref value = NewValue(origin_, tensor.dtype());
  value.rep_->constant = tensor;
  return value;
}

Ref GraphWriter::Unshared(Ref value) {
  const Tensor* tensor = value.constant();
  if (tensor == nullptr || tensor->byte_size() > kSmallBytes) return value;
  const Ref copy = NewValue(TakeName(origin_), tensor->dtype());
  AddInitializer(copy.name(), *tensor);
  return copy;
}

const std::string& GraphWriter::NameOf(Ref value) {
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

void GraphWriter::AddInitializer(const std::string& name, const Tensor& tensor) {
  if (tensor.is_splat() && tensor.size() > max_allocated_bytes_ / ByteSize(tensor.dtype())) {
    return Fail(absl::ResourceExhaustedError(absl::StrCat("filling in ", Quoted(name),
                                                          " takes more than the limit of ",
                                                          max_allocated_bytes_, " bytes")));
  }
  const absl::StatusOr<Tensor> whole = tensor.is_splat() ? tensor.Dense() : tensor;
  if (!whole.ok()) return Fail(whole.status());
  for (int64_t i = 0; tensor.dtype() == DType::kString && i < tensor.size(); ++i) {
    if (IsUtf8(tensor.StringAt(i))) continue;
    return Fail(
        Invalid("ONNX's strings are UTF-8, and a constant is not; export the network alone with ",
                Hint{Option::kPart, "numeric"}));
  }
  TensorProto& proto = *main_.add_initializer();
  proto.set_name(name);
  Encode(*whole, proto);
}

NodeProto& GraphWriter::AddNode(std::string_view op, absl::Span<const Ref> inputs,
                                const Attributes& attributes) {
  if (--nodes_left_ < 0) Fail(Invalid("the ONNX graph would exceed the limit on nodes"));
  NodeProto& node = *graph_->add_node();
  node.set_op_type(op);
  if (op == "LabelEncoder") node.set_domain("ai.onnx.ml");
  node.set_name(TakeName(origin_.empty() ? op : origin_));
  while (!inputs.empty() && !inputs.back()) inputs.remove_suffix(1);
  for (Ref input : inputs) node.add_input(input ? NameOf(input) : "");
  for (const NamedAttribute& entry : attributes.entries()) Encode(entry, *node.add_attribute());
  return node;
}

Ref GraphWriter::AddResult(NodeProto& node, DType dtype) {
  const Ref value = NewValue(node.output().empty() ? node.name() : TakeName(origin_), dtype);
  value.rep_->producer = graph_;
  node.add_output(value.rep_->name);
  return value;
}

Ref GraphWriter::Fold(std::string_view op, const Refs& inputs, const Attributes& attributes) {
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

Ref GraphWriter::Cast(Ref x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (const Ref folded = Fold("Cast", {x}, {{"dtype", dtype}})) return folded;
  return AddResult(AddNode("Cast", {x}, {{"to", dtype}}), dtype);
}

Refs GraphWriter::Apply(std::string_view op, Refs inputs, const Attributes& attributes) {
  if (const Ref folded = Fold(op, inputs, attributes)) return {folded};
  // A matmul's flag, or an expanded composite, may add a Transpose to one that is there.
  if (op == "Transpose" && transposes_.contains(inputs[0].rep_)) {
    const auto [source, first] = transposes_.at(inputs[0].rep_);
    Ints both = attributes["perm"].ints();
    for (int64_t& axis : both) axis = first[axis];
    return std::ranges::is_sorted(both) ? Refs{source} : Apply(op, {source}, {{"perm", both}});
  }
  const OperatorSpec spec = OperatorSpec::Of(op, target_);
  NeedOpset(spec.since, op);
  const DType dtype = inputs[spec.inputs.find('T')].dtype();
  if (op == "Equal" && dtype == DType::kString) NeedOpset(19, "comparing strings");
  const auto may_fold = [&](Ref input) {
    return !input || input.constant() != nullptr ||
           (input.dtype() != DType::kString && !op.starts_with("Gather"));
  };
  if (dtype == DType::kString && Needs(target_, Precaution::kHideStrings) &&
      std::ranges::all_of(inputs, may_fold)) {
    Ref& text = inputs[spec.inputs.find('T')];
    const Ref draw =
        Apply("RandomUniformLike", {Constant(Tensor::FromInts(DType::kFloat32, {}, {0}))}, {})[0];
    text = AddResult(AddNode("Where", {Cast(draw, DType::kBool), text, text}, {}), dtype);
  }
  DType wide = spec.Widen(dtype);
  if (wide == DType::kUnknown) {
    const bool in_onnx = Has({kNewestOpset, Runtime::kGeneric}, op, dtype);
    Fail(absl::UnimplementedError(absl::StrCat(in_onnx ? "onnxruntime" : "ONNX", " has no ", op,
                                               " for ", dtype,
                                               "; compute it in float32 in the model")));
    wide = dtype;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && spec.IsTyped(i)) inputs[i] = Cast(inputs[i], wide);
  }
  NodeProto& node = AddNode(op, inputs, attributes);
  Refs results;
  for (const char kind : spec.outputs) {
    results.push_back(kind == 'T' ? Cast(AddResult(node, wide), dtype)
                                  : AddResult(node, FixedDType(kind)));
  }
  if (op == "Transpose") transposes_[results[0].rep_] = {inputs[0], attributes["perm"].ints()};
  return results;
}

// ONNX has no assertion, but an index that is too large is an error, for which a runtime names the
// node.
void GraphWriter::StopIf(Ref fault, std::string_view message) {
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

Ref GraphWriter::AddArgument(const Type& type) {
  return AddInput(TakeName(origin_), type, nullptr);
}

Refs GraphWriter::AddSubgraph(NodeProto& node, std::string_view name,
                              absl::FunctionRef<Refs()> build) {
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(AttributeProto::GRAPH);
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
Refs GraphWriter::If(Ref condition, absl::FunctionRef<Refs()> on_true,
                     absl::FunctionRef<Refs()> on_false) {
  NodeProto& node = AddNode("If", {condition}, {});
  const auto or_spare = [&](Refs results) { return results.empty() ? Refs{condition} : results; };
  Refs results = AddSubgraph(node, "then_branch", [&] { return or_spare(on_true()); });
  AddSubgraph(node, "else_branch", [&] { return or_spare(on_false()); });
  for (Ref& result : results) result = AddResult(node, result.dtype());
  return results;
}

Refs GraphWriter::Loop(Ref trips, Ref start, Refs initial,
                       absl::FunctionRef<Trip(const Refs& carried)> body) {
  const Ref yes = Constant(Flag(true));
  const bool spare = initial.empty();
  if (spare) initial = {yes};
  Refs inputs = {trips, start ? start : yes};
  inputs.insert(inputs.end(), initial.begin(), initial.end());
  NodeProto& node = AddNode("Loop", inputs, {});
  Refs results = AddSubgraph(node, "body", [&] {
    AddArgument(Type::Scalar(DType::kInt64));  // The number of the trip.
    const Ref running = AddArgument(Type::Scalar(DType::kBool));
    Refs carried;
    for (Ref value : initial) carried.push_back(AddArgument(Type(value.dtype())));
    Trip trip = body(spare ? Refs() : carried);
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

void GraphWriter::Tidy(GraphProto& graph) {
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

void GraphWriter::Finish() {
  Tidy(main_);
  auto& tensors = *main_.mutable_initializer();
  int kept = 0;
  for (int i = 0; i < tensors.size(); ++i) {
    if (needed_.contains(tensors[i].name())) tensors.SwapElements(i, kept++);
  }
  tensors.DeleteSubrange(kept, tensors.size() - kept);
}

}  // namespace inlet::onnx
