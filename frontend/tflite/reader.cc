// Chooses a subgraph of a TensorFlow Lite file, and imports or describes it.

#include "frontend/reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "frontend/network.h"
#include "frontend/tflite/model.h"
#include "frontend/tflite/translator.h"

namespace inlet::tflite {
namespace {

constexpr std::string_view kPreface = R"(# TensorFlow Lite operators

inlet imports these $COUNT operators of [TensorFlow Lite](tflite.md). Those in capitals are builtin,
and the others are custom. A Flex operator is imported if it is one of
[TensorFlow's](operators.md).

A signature has the operands in parentheses and the options in braces. `name?` may be left out,
`name[]` has one element, `name!` is state that lasts from call to call, `name*4` stands for four
operands, and `name...` for any number.

`inlet ops --format=tflite --emit=markdown` writes this page from the registry.
)";

// The one that was asked for, or the default, or that of the first subgraph. A file without
// signatures has an empty one.
absl::StatusOr<Signature> ChooseSignature(const Model& model, const ReadJob& job) {
  INLET_REQUIRE(job.request.tags.empty() && job.request.checkpoint.empty(),
                "a TensorFlow Lite model has no tags, and takes no checkpoint");
  const std::vector<Signature>& all = model.signatures;
  const std::string& key = job.request.key;
  auto found = std::ranges::find(all, key.empty() ? "serving_default" : key, &Signature::key);
  if (found != all.end()) return *found;
  const std::string keys = absl::StrJoin(
      all, ", ", [](std::string* text, const Signature& each) { *text += Quoted(each.key); });
  INLET_REQUIRE(key.empty(), "there is no signature ", Quoted(key), "; the file has ",
                all.empty() ? "none" : keys);
  found = std::ranges::find(all, 0, &Signature::subgraph);
  if (found == all.end()) return Signature();
  if (all.size() > 1) {
    job.Note(Diagnostic("using signature ", Quoted(found->key), "; choose among ", keys, " with ",
                        Hint{Option::kSignature}));
  }
  return *found;
}

// Visits the operators of the subgraphs that `op` runs, and of theirs, unless those are `seen`.
void VisitSubgraphs(const Model& model, const OperatorDef& op, std::set<int>& seen,
                    absl::FunctionRef<void(const OperatorDef&)> visit) {
  for (std::vector<int> pending = op.subgraphs; !pending.empty();) {
    const int next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    for (const OperatorDef& inner : model.subgraphs[next].operators) {
      visit(inner);
      pending.insert(pending.end(), inner.subgraphs.begin(), inner.subgraphs.end());
    }
  }
}

// A subgraph as a network. A tensor that no operator computes gets a step before its first use.
struct Plan {
  Network network;
  std::vector<const OperatorDef*> operators;  // For each step; null for such a tensor.
};

// If the caller names the outputs, an assignment runs only for the sake of a later read.
absl::StatusOr<Plan> PlanOf(const Model& model, const Signature& signature, bool has_own_outputs) {
  const Subgraph& graph = model.subgraphs[signature.subgraph];
  Plan plan = {{.inputs = graph.inputs, .outputs = graph.outputs}};
  Network& network = plan.network;
  for (const TensorDef& tensor : graph.tensors) {
    network.tensors.push_back({tensor.name, tensor.dtype, tensor.shape});
  }
  for (const Signature::Entries* entries : {&signature.outputs, &signature.inputs}) {
    for (const auto& [key, tensor] : *entries) network.tensors[tensor].key = key;
  }
  std::vector<bool> is_ready(graph.tensors.size());
  for (const int input : graph.inputs) is_ready[input] = true;
  const auto add_sources = [&](const std::vector<int>& tensors) {
    for (const int tensor : tensors) {
      if (tensor == kAbsent || is_ready[tensor]) continue;
      is_ready[tensor] = true;
      network.steps.push_back({.name = graph.tensors[tensor].name, .results = {tensor}});
      plan.operators.push_back(nullptr);
    }
  };
  int64_t visits = 0;
  std::vector<size_t> unread;  // The steps that assign, with no read after them so far.
  for (const OperatorDef& op : graph.operators) {
    add_sources(op.inputs);
    for (const int output : op.outputs) is_ready[output] = true;
    Network::Step step = {op.name, op.inputs, op.outputs};
    bool reads = false, assigns = false;
    const auto visit = [&](const OperatorDef& each) {
      ++visits;
      if (!each.code->is_supported()) step.unsupported.push_back(each.code->name);
      reads |= each.Is("READ_VARIABLE");
      assigns |= each.Is("ASSIGN_VARIABLE");
      step.has_effect |= each.Is("CALL_ONCE") || each.Is("HASHTABLE_IMPORT") ||
                         (each.code->is_custom && each.outputs.empty());
    };
    visit(op);
    std::set<int> seen;
    VisitSubgraphs(model, op, seen, visit);
    if (visits > model.limits.max_nodes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("with its subgraphs inlined, the graph grows past the limit of ",
                       model.limits.max_nodes, " nodes"));
    }
    for (; reads && !unread.empty(); unread.pop_back()) {
      network.steps[unread.back()].has_effect = true;
    }
    if (assigns) unread.push_back(network.steps.size());
    step.has_effect |= assigns && !has_own_outputs;
    network.steps.push_back(std::move(step));
    plan.operators.push_back(&op);
  }
  add_sources(graph.outputs);
  return plan;
}

// What to say of a file whose operators a vendor's compiler has replaced by its own machine code.
std::string CompiledFor(const Model& model) {
  for (const OperatorCode& code : model.codes) {
    if (code.is_supported() || (code.name != "edgetpu-custom-op" && code.name != "ethos-u")) {
      continue;
    }
    return absl::StrCat("this file was compiled for an ",
                        code.name == "ethos-u" ? "Ethos-U" : "Edge TPU",
                        ", so import the file that it was compiled from");
  }
  return "";
}

// The converter may know an output's size from something that it then dropped. That is believed
// only where inlet finds none, and the inputs cannot be resized. A run checks it.
void AddStatedSizes(const Subgraph& graph, Module& module) {
  const auto is_static = [](Value value) { return value.type().StaticShape().has_value(); };
  if (!std::ranges::all_of(module.inputs(), is_static)) return;
  core::Builder builder(module);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const TensorDef& stated = graph.tensors[graph.outputs[i]];
    const Value output = module.outputs()[i];
    if (!stated.is_shape_sure || is_static(output)) continue;
    builder.set_origin(output.node()->origin());
    const Value checked = builder.EnsureShape(output, *stated.shape);
    if (builder.TakeStatus().ok()) {
      module.main().boundary().set_operand(static_cast<int>(i), checked);
    }
  }
}

absl::StatusOr<std::unique_ptr<Module>> ImportModel(const Model& model, ReadJob& job) {
  job.BeginStage("import");
  INLET_ASSIGN_OR_RETURN(const Signature signature, ChooseSignature(model, job));
  INLET_ASSIGN_OR_RETURN(const Plan plan, PlanOf(model, signature, !job.request.outputs.empty()));
  Module module(Level::kTf, std::make_shared<Context>(job.options.limits));
  Translator translator(model, module, job.options);
  NetworkPart part(plan.network, translator);
  const absl::Status selected = part.Select(job.request, job.options.keep_unsupported);
  if (absl::IsUnimplemented(selected) && !CompiledFor(model).empty()) {
    return WithContext(selected, CompiledFor(model));
  }
  INLET_RETURN_IF_ERROR(selected);
  Translator::Frame frame = {model.subgraphs[signature.subgraph]};
  for (const int step : part.steps()) {
    const Values operands = part.Begin(step);
    const OperatorDef* op = plan.operators[step];
    INLET_RETURN_IF_ERROR(part.End(
        step, op != nullptr ? translator.Translate(*op, operands, frame)
                            : Values{translator.Source(
                                  frame.graph.tensors[plan.network.steps[step].results[0]])}));
  }
  INLET_RETURN_IF_ERROR(part.Finish());
  job.BeginStage("lower");
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> core, translator.Lower());
  if (job.request.inputs.empty() && job.request.outputs.empty()) AddStatedSizes(frame.graph, *core);
  return core;
}

void CountOperators(const Model& model, const Subgraph& graph, Inspection& report) {
  std::map<std::string_view, Inspection::Operator> operators;
  const auto count = [&](const OperatorDef& op) {
    Inspection::Operator& entry = operators[op.code->name];
    if (entry.count++ == 0) entry = {op.code->name, 1, op.code->is_supported(), true, op.name};
    ++report.node_count;
  };
  std::set<int> seen;
  for (const OperatorDef& op : graph.operators) {
    count(op);
    VisitSubgraphs(model, op, seen, count);
  }
  report.function_count = std::ssize(seen);
  for (const auto& [name, entry] : operators) report.operators.push_back(entry);
  std::ranges::stable_sort(report.operators, std::greater(), &Inspection::Operator::count);
}

absl::StatusOr<Inspection> InspectModel(const Model& model, const ReadJob& job) {
  INLET_ASSIGN_OR_RETURN(const Signature chosen, ChooseSignature(model, job));
  Inspection report = {.container = "TensorFlow Lite", .producer = "TensorFlow Lite"};
  const auto describe = [&](const Signature& signature, const Signature::Entries& entries) {
    std::vector<Inspection::TensorInfo> described;
    for (const auto& [key, index] : entries) {
      const TensorDef& tensor = model.subgraphs[signature.subgraph].tensors[index];
      described.push_back({tensor.name, std::string(key), tensor.dtype, tensor.shape});
    }
    return described;
  };
  for (const Signature& each : model.signatures) {
    report.signatures.push_back(
        {{}, std::string(each.key), describe(each, each.inputs), describe(each, each.outputs)});
  }
  const Subgraph& graph = model.subgraphs[chosen.subgraph];
  if (model.signatures.empty()) {
    Signature::Entries inputs, outputs;
    for (const int input : graph.inputs) inputs.emplace_back("", input);
    for (const int output : graph.outputs) outputs.emplace_back("", output);
    report.inputs = describe(chosen, inputs);
    report.outputs = describe(chosen, outputs);
  }
  std::set<const char*> buffers;
  for (const Subgraph& each : model.subgraphs) {
    for (const TensorDef& tensor : each.tensors) {
      if (buffers.insert(tensor.data.data()).second) {
        report.constant_bytes += std::ssize(tensor.data);
      }
    }
  }
  CountOperators(model, graph, report);
  if (const std::string note = CompiledFor(model); !note.empty()) report.notes.emplace_back(note);
  if (model.signatures.size() > 1) {
    report.import_options.push_back({Option::kSignature, std::string(chosen.key)});
  }
  return report;
}

class LiteReader final : public Reader {
 public:
  std::string_view name() const override { return "tflite"; }

  bool Recognizes(std::string_view bytes) const override {
    return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3";
  }

  absl::StatusOr<Inspection> Inspect(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(const Model model, ReadModel(job.bytes, job.owner, job.options.limits));
    return InspectModel(model, job);
  }

  absl::StatusOr<std::unique_ptr<Module>> Import(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(const Model model, ReadModel(job.bytes, job.owner, job.options.limits));
    return ImportModel(model, job);
  }

  OperatorList ListOperators() const override {
    OperatorList list = {.preface = kPreface};
    for (const Operator& op : AllOperators()) {
      std::string signature = absl::StrCat("(", op.operand_text, ")");
      if (!op.options.empty()) {
        absl::StrAppend(&signature, " {", absl::StrJoin(OptionNames(op.options), ", "), "}");
      }
      list.entries.push_back({std::string(op.name), signature, std::string(op.limit)});
    }
    return list;
  }
};

const bool kRegistered = RegisterReader(std::make_unique<LiteReader>());

}  // namespace
}  // namespace inlet::tflite
