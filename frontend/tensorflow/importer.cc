#include "frontend/importer.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "frontend/tensor_specs.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/prune.h"
#include "frontend/tensorflow/import/tensor_names.h"
#include "frontend/tensorflow/import/translator.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "ops/tf/signature.h"
#include "passes/inference/type_inference.h"

namespace inlet {
namespace {

bool DeclaresItsType(const proto::NodeDef& def) {
  return IsPlaceholderOp(def.op()) || def.op() == "PlaceholderWithDefault";
}

bool IsResourceVariable(const Place& place) {
  return place.def->op() == "VarHandleOp" && place.calls.empty();
}

// What the file notes of a tensor's shape. It may be stale, so it is the last resort.
PartialShape NotedShape(const Place& place) {
  const auto& shapes = FindAttr(*place.def, "_output_shapes").list().shape();
  return place.edge.port < shapes.size() ? DecodeShape(shapes[place.edge.port]) : std::nullopt;
}

// It goes in an annotation, so that the module stands alone.
void SetValue(Node& variable, Tensor value) {
  Attributes attributes = variable.attrs();
  attributes.Set("_value", std::move(value));
  variable.set_attrs(std::move(attributes));
}

class Importer {
 public:
  // With OnFault::kIgnore it imports only to learn types.
  Importer(GraphSource& source, const NodeGraph& graph, const Limits& limits, OnFault on_fault)
      : source_(source),
        graph_(graph),
        module_(std::make_unique<Module>(Level::kTf, std::make_shared<Context>(limits))),
        names_(source, graph, module_->limits()),
        translation_{NodeBuilder(*module_), FunctionLibrary(source, module_->limits()), on_fault} {}

  absl::StatusOr<std::unique_ptr<Module>> Import(const ModelSignature& signature) {
    INLET_REQUIRE(!signature.outputs.empty(), "no outputs are named");
    for (const TensorSpec& output : signature.outputs) {
      INLET_ASSIGN_OR_RETURN(Place place, names_.Find(output.name));
      ScopeOf(place).outputs.emplace_back(place.edge, outputs_.size());
      outputs_.push_back(std::move(place));
    }
    INLET_RETURN_IF_ERROR(AddCuts(signature));
    INLET_ASSIGN_OR_RETURN(const Plan plan, PlanGraph());
    std::vector<int> placeholders;
    std::vector<int> variables;
    ForEachNode(plan.steps, [&](int node) {
      if (IsPlaceholderOp(graph_.def(node).op())) placeholders.push_back(node);
      if (IsVariableOp(graph_.def(node).op())) variables.push_back(node);
    });
    INLET_RETURN_IF_ERROR(AddPlaceholders(std::move(placeholders)));

    Translator translator(translation_, graph_, plan, scope_);
    if (const absl::Status status = translator.Emit(module_->main()); !status.ok()) {
      // An earlier fault is likely the cause.
      return translation_.deferred_faults.empty() ? status : translation_.deferred_faults[0].second;
    }
    INLET_RETURN_IF_ERROR(SetOutputs(signature.outputs));
    if (translation_.on_fault == OnFault::kIgnore) return std::move(module_);

    std::optional<Liveness> liveness;
    if (MayHaveDeadNodes()) liveness = FindLiveness(*module_, translation_.rules, is_required_);
    const Subgraph* live = liveness ? &liveness->live : nullptr;
    INLET_RETURN_IF_ERROR(CheckFaults(live));
    INLET_RETURN_IF_ERROR(AttachStoredValues(translator, variables, live));
    INLET_RETURN_IF_ERROR(FillTables(live));
    return liveness ? Prune(std::move(module_), *liveness) : std::move(module_);
  }

 private:
  static std::string NameOf(const Place& place, const TensorSpec& spec) {
    return spec.alias.empty() ? place.Name() : spec.alias;
  }

  Site MainSite(const Place& place) const {
    return {&module_->main(), module_->context().MakeOrigin(place.node_name)};
  }

  Scope& ScopeOf(const Place& place) {
    Scope* scope = &scope_;
    for (const int call : place.calls) {
      std::unique_ptr<Scope>& inner = scope->calls[call];
      if (inner == nullptr) inner = std::make_unique<Scope>();
      scope = inner.get();
    }
    return *scope;
  }

  // After Import: an error if an output names a result that its node does not have.
  absl::Status MissingResult() const {
    for (const auto& [place, value] : translation_.outputs) INLET_RETURN_IF_ERROR(value.status());
    return absl::OkStatus();
  }

  bool IsCutInTheMiddle() const { return !middle_cuts_.empty() || !scope_.calls.empty(); }

  // A plan for the graph itself has only what is needed, but a function is inlined whole.
  bool MayHaveDeadNodes() const {
    return IsCutInTheMiddle() || !translation_.copy_bytes.empty() ||
           absl::c_any_of(module_->inputs(), [&](Value input) {
             return !is_required_[input.index()] && input.is_unused();
           });
  }

  absl::StatusOr<Plan> PlanGraph() const {
    absl::StatusOr<Plan> plan = MakePlan(graph_, scope_.Targets(), scope_.cuts, module_->limits());
    if (plan.ok() || absl::IsResourceExhausted(plan.status())) return plan;
    constexpr size_t kMostSuspects = 8;
    std::vector<Edge> named = middle_cuts_;
    for (const auto& [edge, place] : scope_.outputs) named.push_back(edge);
    named.resize(std::min(named.size(), kMostSuspects));
    for (const Edge edge : named) {
      INLET_RETURN_IF_ERROR(CheckOutsideDataflow(graph_, edge, module_->limits()));
    }
    return plan;
  }

  absl::StatusOr<Type> DeclaredType(const Place& place) {
    const proto::NodeDef& def = *place.def;
    INLET_REQUIRE(place.edge.port == 0, "that node has 1 result");
    const char* like = def.op() == "PlaceholderV2" ? "PlaceholderV2" : "Placeholder";
    INLET_ASSIGN_OR_RETURN(const NodeBuilder::Checked* checked,
                           translation_.builder.Check(*tf::FindOperator(like), def, {}, {}));
    const PartialShape shape = DeclaredShape(def, source_.graph());
    for (const int64_t size : shape.value_or(Ints())) {
      INLET_REQUIRE(size <= Dim::kLargest, "no tensor can have the size ", size);
    }
    return tf::DeclaredType(checked->results[0].dtype(), shape);
  }

  // Imports what lies above the tensors that are cut in the middle, to learn their types. Faults
  // there only leave things unknown, unless such a tensor does not exist.
  absl::StatusOr<std::vector<Type>> InferAbove(absl::Span<const TensorSpec> specs,
                                               absl::Span<const Place> places) {
    ModelSignature above;
    std::vector<size_t> wanted;
    for (size_t i = 0; i < specs.size(); ++i) {
      if (DeclaresItsType(*places[i].def)) {
        above.inputs.push_back(specs[i]);
      } else {
        above.outputs.push_back({places[i].Name()});
        wanted.push_back(i);
      }
    }
    std::vector<Type> types(specs.size());
    if (wanted.empty()) return types;
    Importer importer(source_, graph_, module_->limits(), OnFault::kIgnore);
    const auto module = importer.Import(above);
    INLET_RETURN_IF_ERROR(importer.MissingResult());
    if (module.ok()) TypeInference().Run(**module).IgnoreError();  // The rest stays unknown.
    for (size_t i = 0; i < wanted.size(); ++i) {
      const Type type = module.ok() ? (*module)->outputs()[i].type() : Type();
      types[wanted[i]] = tf::DeclaredType(
          type.dtype(), type.has_rank() ? tf::StaticPart(type) : NotedShape(places[wanted[i]]));
    }
    return types;
  }

  absl::Status AddCuts(const ModelSignature& signature) {
    std::vector<TensorSpec> specs;
    for (const PinnedTensor& pinned : signature.pinned) specs.push_back({pinned.name});
    specs.insert(specs.end(), signature.inputs.begin(), signature.inputs.end());
    std::vector<Place> places;
    for (const TensorSpec& spec : specs) {
      INLET_ASSIGN_OR_RETURN(places.emplace_back(), names_.Find(spec.name));
      // Before the first new symbol, which must not take one of these names.
      INLET_RETURN_IF_ERROR(ApplySpec({}, spec, true, module_->context()).status());
    }
    INLET_ASSIGN_OR_RETURN(const std::vector<Type> inferred, InferAbove(specs, places));
    for (size_t i = 0; i < specs.size(); ++i) {
      const bool is_pinned = i < signature.pinned.size();
      const Cuts& cuts = ScopeOf(places[i]).cuts;
      if (const auto earlier = cuts.find(places[i].edge); earlier != cuts.end()) {
        const bool is_pinned_input = !is_pinned && !earlier->second.is_argument();
        INLET_REQUIRE(is_pinned_input || specs[i].if_needed, Quoted(specs[i].name),
                      " is listed twice");
      } else if (is_pinned) {
        INLET_RETURN_IF_ERROR(WithContext(Pin(places[i], signature.pinned[i], inferred[i]),
                                          "setting " + Quoted(specs[i].name)));
      } else {
        INLET_RETURN_IF_ERROR(AddInput(places[i], specs[i], inferred[i]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddPlaceholders(std::vector<int> nodes) {
    std::ranges::sort(nodes);
    for (const int node : nodes) {
      if (scope_.cuts.contains(Edge{node, 0})) continue;
      const Place place{{}, {node, 0}, &graph_.def(node), std::string(graph_.name(node))};
      const bool holds_numbers = IsNumeric(DecodeDType(FindAttr(*place.def, "dtype").type()));
      INLET_RETURN_IF_ERROR(
          AddInput(place, {.if_needed = IsCutInTheMiddle() || !holds_numbers}, {}));
    }
    return absl::OkStatus();
  }

  // As in TensorFlow, what waits for a fed node still waits for all that is above it.
  void Cut(const Place& place, Value value) {
    Cuts& cuts = ScopeOf(place).cuts;
    cuts[place.edge] = value;
    if (IsPlaceholderOp(place.def->op()) || place.def->input().empty()) {
      cuts[Edge{place.edge.node, Edge::kControl}] = value;
    } else if (place.calls.empty()) {
      middle_cuts_.push_back(place.edge);
    }
  }

  absl::Status Pin(const Place& place, const PinnedTensor& pinned, Type type) {
    if (DeclaresItsType(*place.def)) {
      INLET_ASSIGN_OR_RETURN(type, DeclaredType(place));
    }
    INLET_ASSIGN_OR_RETURN(Tensor tensor, ParseLiteral(pinned.value, type));
    if (IsResourceVariable(place)) {
      pinned_variables_[place.edge.node] = std::move(tensor);
      return absl::OkStatus();
    }
    INLET_ASSIGN_OR_RETURN(const Value value,
                           translation_.builder.AddConst(std::move(tensor), MainSite(place)));
    Cut(place, value);
    return absl::OkStatus();
  }

  absl::Status AddInput(const Place& place, const TensorSpec& spec, const Type& inferred) {
    INLET_REQUIRE(!IsResourceVariable(place), Quoted(place.node_name),
                  " is a variable; make it a parameter with ", Hint{Option::kKeepVariables},
                  ", or give it a value with ", Hint{Option::kPinned});
    const bool is_declared = DeclaresItsType(*place.def);
    absl::StatusOr<Type> type = is_declared ? DeclaredType(place) : inferred;
    if (type.ok()) type = ApplySpec(*type, spec, !is_declared, module_->context());
    if (type.ok()) type = CheckSize(*type);
    const std::string name = NameOf(place, spec);
    if (!type.ok()) return WithContext(type.status(), "input " + Quoted(name));
    Cut(place, module_->AddInput(name, *type));
    is_required_.push_back(!spec.if_needed);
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

  // Here and below, a null `live` stands for the whole module.
  absl::Status CheckFaults(const Subgraph* live) const {
    for (const auto& [node, status] : translation_.deferred_faults) {
      if (live == nullptr || live->Has(*node)) return status;
    }
    for (const Value input : module_->inputs()) {
      const std::string& name = module_->input_names()[input.index()];
      INLET_REQUIRE(input.dtype() != DType::kUnknown || (live != nullptr && !live->Has(input)),
                    "nothing tells the dtype of input ", Quoted(name), "; state it, as in ",
                    Hint{Option::kInputs, name + "[?]=float32"});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Output(Value value, const TensorSpec& spec, const Place& place) {
    Site site = MainSite(place);
    if (IsResourceVariable(place)) {
      site.operands = {value};
      const DType dtype = DecodeDType(FindAttr(*place.def, "dtype").type());
      INLET_ASSIGN_OR_RETURN(const Node* read,
                             translation_.builder.Add("ReadVariableOp", site, {{"dtype", dtype}}));
      value = read->result();
    }
    INLET_ASSIGN_OR_RETURN(const Type type,
                           ApplySpec(Type(value.dtype()), spec, true, module_->context()));
    if (value.dtype() == DType::kUnknown) value.set_type(value.type().WithDType(type.dtype()));
    if (!type.has_rank() || !IsData(type.dtype())) return value;
    site.operands = {value};
    INLET_ASSIGN_OR_RETURN(
        const Node* node,
        translation_.builder.Add("EnsureShape", site, {{"shape", tf::StaticPart(type)}}));
    return node->result();
  }

  absl::Status SetOutputs(absl::Span<const TensorSpec> specs) {
    std::vector<std::string> names;
    std::vector<Value> values;
    for (size_t i = 0; i < specs.size(); ++i) {
      const auto found = translation_.outputs.find(i);
      INLET_REQUIRE(found != translation_.outputs.end(), Quoted(specs[i].name),
                    " is never computed");
      INLET_ASSIGN_OR_RETURN(const Value value, found->second);
      names.push_back(NameOf(outputs_[i], specs[i]));
      INLET_ASSIGN_OR_RETURN(values.emplace_back(), Output(value, specs[i], outputs_[i]));
    }
    module_->SetOutputs(std::move(names), values);
    return absl::OkStatus();
  }

  absl::Status AttachStoredValues(const Translator& translator, absl::Span<const int> variables,
                                  const Subgraph* live) {
    std::vector<const proto::NodeDef*> defs;
    std::vector<Node*> nodes;
    for (const int variable : variables) {
      if (scope_.cuts.contains(Edge{variable, 0})) continue;
      INLET_ASSIGN_OR_RETURN(const Value handle, translator.Get({variable, 0}));
      if (live != nullptr && !live->Has(*handle.node())) continue;
      if (const auto pinned = pinned_variables_.find(variable); pinned != pinned_variables_.end()) {
        SetValue(*handle.node(), pinned->second);
        continue;
      }
      defs.push_back(&graph_.def(variable));
      nodes.push_back(handle.node());
    }
    if (defs.empty()) return absl::OkStatus();
    INLET_ASSIGN_OR_RETURN(std::vector<std::optional<Tensor>> stored, source_.StoredValues(defs));
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (stored[i]) SetValue(*nodes[i], *std::move(stored[i]));
    }
    return absl::OkStatus();
  }

  absl::Status FillTables(const Subgraph* live) {
    std::vector<Node*> tables;
    module_->main().Walk([&](Node& node) {
      if (IsTableOp(node.op().name) && (live == nullptr || live->Has(node)))
        tables.push_back(&node);
    });
    return tables.empty() ? absl::OkStatus() : source_.FillTables(tables);
  }

  GraphSource& source_;
  const NodeGraph& graph_;
  std::unique_ptr<Module> module_;
  TensorNames names_;
  Translation translation_;
  Scope scope_;
  std::vector<Place> outputs_;
  absl::flat_hash_map<int, Tensor> pinned_variables_;
  std::vector<Edge> middle_cuts_;  // Those of the graph itself that have something above them.
  std::vector<bool> is_required_;  // For each input, whether it stays if nothing needs it.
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
  return Importer(source, graph, limits, OnFault::kDefer).Import(signature);
}

}  // namespace inlet
