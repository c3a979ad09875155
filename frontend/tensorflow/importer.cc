#include "frontend/importer.h"

#include <algorithm>
#include <utility>

#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/emitter.h"
#include "frontend/tensorflow/import/interface.h"
#include "ir/status.h"
#include "ops/tf/signature.h"
#include "passes/lower/lower.h"

namespace inlet {
namespace {

bool DeclaresItsType(const proto::NodeDef& def) {
  return IsPlaceholderOp(def.op()) || def.op() == "PlaceholderWithDefault";
}

class Importer {
 public:
  Importer(GraphSource& source, const NodeGraph& graph, const Limits& limits, bool is_lenient)
      : source_(source),
        graph_(graph),
        module_(std::make_unique<Module>(Level::kTf, std::make_shared<Context>(limits))),
        emission_{NodeBuilder(*module_), FunctionLibrary(source, module_->limits()), is_lenient} {}

  absl::StatusOr<std::unique_ptr<Module>> Import(const ModelSignature& signature) && {
    INLET_REQUIRE(!signature.outputs.empty(), "no outputs are named");
    std::vector<Edge> targets;
    for (const TensorSpec& output : signature.outputs) {
      INLET_ASSIGN_OR_RETURN(targets.emplace_back(), FindTensor(graph_, output.name));
    }
    INLET_RETURN_IF_ERROR(AddCuts(signature));
    INLET_ASSIGN_OR_RETURN(const Plan plan, MakePlan(graph_, targets, cuts_, module_->limits()));
    std::vector<int> placeholders;
    std::vector<int> variables;
    ForEachNode(plan.steps, [&](int node) {
      if (IsPlaceholderOp(graph_.def(node).op())) placeholders.push_back(node);
      if (IsVariableOp(graph_.def(node).op())) variables.push_back(node);
    });
    std::ranges::sort(placeholders);
    for (const int node : placeholders) {
      if (!cuts_.contains(Edge{node, 0})) INLET_RETURN_IF_ERROR(AddInput({node, 0}, {}, {}));
    }

    Emitter emitter(emission_, graph_, plan, cuts_);
    INLET_RETURN_IF_ERROR(emitter.Emit(module_->main()));
    INLET_RETURN_IF_ERROR(SetOutputs(emitter, signature.outputs, targets));
    if (!emission_.is_lenient) {
      INLET_RETURN_IF_ERROR(CheckInputDTypes());
      INLET_RETURN_IF_ERROR(AttachStoredValues(emitter, variables));
    }
    return std::move(module_);
  }

 private:
  std::string NameOf(Edge edge, const TensorSpec& spec) const {
    return spec.alias.empty() ? absl::StrCat(graph_.name(edge.node), ":", edge.port) : spec.alias;
  }

  Site MainSite(Edge edge) const {
    return {&module_->main(), module_->context().MakeOrigin(graph_.name(edge.node))};
  }

  absl::StatusOr<Type> DeclaredType(Edge edge) {
    const proto::NodeDef& def = graph_.def(edge.node);
    INLET_REQUIRE(edge.port == 0, "that node has 1 result");
    const char* like = def.op() == "PlaceholderV2" ? "PlaceholderV2" : "Placeholder";
    INLET_ASSIGN_OR_RETURN(const NodeBuilder::Checked* checked,
                           emission_.builder.Check(*tf::FindOperator(like), def, {}, {}));
    return tf::DeclaredType(checked->results[0].dtype(), DeclaredShape(def, source_.graph()));
  }

  // Imports what lies above the tensors that are cut in the middle, to learn their types. Faults
  // there only leave things unknown, unless such a tensor does not exist.
  absl::StatusOr<absl::flat_hash_map<Edge, Type>> InferAbove(absl::Span<const TensorSpec> specs,
                                                             absl::Span<const Edge> edges) {
    ModelSignature above;
    std::vector<Edge> wanted;
    for (size_t i = 0; i < specs.size(); ++i) {
      if (DeclaresItsType(graph_.def(edges[i].node))) {
        above.inputs.push_back(specs[i]);
      } else {
        above.outputs.push_back({specs[i].name});
        wanted.push_back(edges[i]);
      }
    }
    absl::flat_hash_map<Edge, Type> types;
    if (wanted.empty()) return types;
    const auto module = Importer(source_, graph_, module_->limits(), true).Import(above);
    if (absl::IsOutOfRange(module.status())) return Invalid(module.status().message());
    if (!module.ok()) return types;
    InferShapes(**module);
    for (size_t i = 0; i < wanted.size(); ++i) {
      const Type& type = (*module)->outputs()[i].type();
      types[wanted[i]] = tf::DeclaredType(type.dtype(), tf::StaticPart(type));
    }
    return types;
  }

  absl::Status AddCuts(const ModelSignature& signature) {
    std::vector<TensorSpec> specs;
    for (const PinnedTensor& pinned : signature.pinned) specs.push_back({pinned.name});
    specs.insert(specs.end(), signature.inputs.begin(), signature.inputs.end());
    std::vector<Edge> edges;
    for (const TensorSpec& spec : specs) {
      INLET_ASSIGN_OR_RETURN(edges.emplace_back(), FindTensor(graph_, spec.name));
      // Before the first new symbol, which must not take one of these names.
      INLET_RETURN_IF_ERROR(ApplySpec({}, spec, true, module_->context()).status());
    }
    INLET_ASSIGN_OR_RETURN(auto inferred, InferAbove(specs, edges));
    for (size_t i = 0; i < specs.size(); ++i) {
      if (const auto earlier = cuts_.find(edges[i]); earlier != cuts_.end()) {
        const bool is_pinned_input = i >= signature.pinned.size() && !earlier->second.is_argument();
        INLET_REQUIRE(is_pinned_input, Quoted(specs[i].name), " is listed twice");
      } else if (i < signature.pinned.size()) {
        INLET_RETURN_IF_ERROR(WithContext(Pin(edges[i], signature.pinned[i], inferred[edges[i]]),
                                          "setting " + Quoted(specs[i].name)));
      } else {
        INLET_RETURN_IF_ERROR(AddInput(edges[i], specs[i], inferred[edges[i]]));
      }
    }
    return absl::OkStatus();
  }

  void Cut(Edge edge, Value value) {
    cuts_[edge] = value;
    cuts_[Edge{edge.node, Edge::kControl}] = value;
  }

  absl::Status Pin(Edge edge, const PinnedTensor& pinned, Type type) {
    if (DeclaresItsType(graph_.def(edge.node))) {
      INLET_ASSIGN_OR_RETURN(type, DeclaredType(edge));
    }
    INLET_ASSIGN_OR_RETURN(Tensor tensor, ParseLiteral(pinned.value, type));
    INLET_ASSIGN_OR_RETURN(const Value value,
                           emission_.builder.AddConst(std::move(tensor), MainSite(edge)));
    Cut(edge, value);
    return absl::OkStatus();
  }

  absl::Status AddInput(Edge edge, const TensorSpec& spec, const Type& inferred) {
    const bool is_declared = DeclaresItsType(graph_.def(edge.node));
    absl::StatusOr<Type> type = is_declared ? DeclaredType(edge) : inferred;
    if (type.ok()) type = ApplySpec(*type, spec, !is_declared, module_->context());
    if (type.ok()) type = CheckSize(*type);
    const std::string name = NameOf(edge, spec);
    if (!type.ok()) return WithContext(type.status(), "input " + Quoted(name));
    Cut(edge, module_->AddInput(name, *type));
    return absl::OkStatus();
  }

  absl::StatusOr<Type> CheckSize(const Type& type) const {
    Shape sizes;
    for (const Dim dim : type.dims()) sizes.push_back(dim.is_static() ? dim.value() : 1);
    INLET_REQUIRE(type.rank() <= module_->limits().max_rank, "its rank is past the limit of ",
                  module_->limits().max_rank);
    INLET_REQUIRE(ElementCount(sizes).has_value(), "no tensor can have the type ", type);
    return type;
  }

  absl::Status CheckInputDTypes() const {
    for (size_t i = 0; i < module_->inputs().size(); ++i) {
      const std::string& name = module_->input_names()[i];
      INLET_REQUIRE(module_->inputs()[i].dtype() != DType::kUnknown,
                    "nothing tells the dtype of input ", Quoted(name),
                    "; state it, as in --inputs='", Printable(name), "[?]=float32'");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Output(const Emitter& emitter, const TensorSpec& spec, Edge edge) {
    absl::StatusOr<Value> value = emitter.Get(edge);
    if (!value.ok()) return absl::OutOfRangeError(value.status().message());
    INLET_ASSIGN_OR_RETURN(const Type type,
                           ApplySpec(Type(value->dtype()), spec, true, module_->context()));
    if (value->dtype() == DType::kUnknown) value->set_type(value->type().WithDType(type.dtype()));
    if (!type.has_rank() || !IsData(type.dtype())) return value;
    Site site = MainSite(edge);
    site.operands = {*value};
    INLET_ASSIGN_OR_RETURN(
        const Node* node,
        emission_.builder.Add("EnsureShape", site, {{"shape", tf::StaticPart(type)}}));
    return node->result();
  }

  absl::Status SetOutputs(const Emitter& emitter, absl::Span<const TensorSpec> specs,
                          absl::Span<const Edge> edges) {
    std::vector<std::string> names;
    std::vector<Value> values;
    for (size_t i = 0; i < specs.size(); ++i) {
      names.push_back(NameOf(edges[i], specs[i]));
      const absl::StatusOr<Value> value = Output(emitter, specs[i], edges[i]);
      if (!value.ok()) return value.status();
      values.push_back(*value);
    }
    module_->SetOutputs(std::move(names), values);
    return absl::OkStatus();
  }

  // They go in the annotation "_value", so that the module stands alone.
  absl::Status AttachStoredValues(const Emitter& emitter, absl::Span<const int> variables) {
    if (variables.empty()) return absl::OkStatus();
    std::vector<const proto::NodeDef*> defs;
    for (const int node : variables) defs.push_back(&graph_.def(node));
    INLET_ASSIGN_OR_RETURN(std::vector<std::optional<Tensor>> stored, source_.StoredValues(defs));
    for (size_t i = 0; i < variables.size(); ++i) {
      if (!stored[i] || cuts_.contains(Edge{variables[i], 0})) continue;
      INLET_ASSIGN_OR_RETURN(const Value handle, emitter.Get({variables[i], 0}));
      Attributes attributes = handle.node()->attrs();
      attributes.Set("_value", *std::move(stored[i]));
      handle.node()->set_attrs(std::move(attributes));
    }
    return absl::OkStatus();
  }

  GraphSource& source_;
  const NodeGraph& graph_;
  std::unique_ptr<Module> module_;
  Emission emission_;
  Cuts cuts_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ImportGraph(GraphSource& source,
                                                    const ModelSignature& signature,
                                                    const Limits& limits) {
  INLET_ASSIGN_OR_RETURN(const NodeGraph graph, NodeGraph::Of(source.graph()));
  return ImportGraph(source, graph, signature, limits);
}

absl::StatusOr<std::unique_ptr<Module>> ImportGraph(GraphSource& source, const NodeGraph& graph,
                                                    const ModelSignature& signature,
                                                    const Limits& limits) {
  return Importer(source, graph, limits, false).Import(signature);
}

}  // namespace inlet
