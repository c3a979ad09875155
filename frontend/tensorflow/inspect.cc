#include "frontend/tensorflow/inspect.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "frontend/tensorflow/advice.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/read/locate.h"
#include "frontend/tensorflow/read/model.h"
#include "frontend/tensorflow/read/signature_defs.h"
#include "frontend/tensorflow/results.h"
#include "frontend/tensorflow/selection.h"
#include "ir/status.h"
#include "ops/tf/registry.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;
using TensorInfo = Inspection::TensorInfo;

// Stays far from overflow, whatever sizes a file claims.
void AddBytes(int64_t& total, DType dtype, const PartialShape& shape) {
  if (!shape) return;
  const int64_t bytes = ElementCount(*shape).value_or(0) * ByteSize(dtype);
  total = std::min(total + bytes, int64_t{1} << 62);
}

std::vector<TensorInfo> Describe(const google::protobuf::RepeatedPtrField<TensorEntry>& entries) {
  std::vector<TensorInfo> tensors;
  for (const TensorEntry& entry : entries) {
    const proto::TensorInfo& info = entry.value();
    tensors.push_back({info.name(), entry.key(), DecodeDType(info.dtype()),
                       info.has_tensor_shape() ? DecodeShape(info.tensor_shape()) : std::nullopt});
  }
  return tensors;
}

std::vector<std::string> TagsOf(const proto::MetaGraphDef& meta) {
  return {meta.meta_info_def().tags().begin(), meta.meta_info_def().tags().end()};
}

// A MetaGraph that is tagged "train" has dropout and the like turned on.
int FirstForInference(const ModelFile& file) {
  for (int i = 0; i < std::ssize(file.meta_graphs()); ++i) {
    if (!absl::c_linear_search(TagsOf(*file.meta_graphs()[i]), "train")) return i;
  }
  return 0;
}

class Inspector {
 public:
  Inspector(Model& model, const Limits& limits, Inspection& report)
      : model_(model), limits_(limits), report_(report) {}

  absl::Status Run(const ModelSignature& selection) {
    report_.producer_version = model_.meta_graph().meta_info_def().tensorflow_version();
    const bool has_signatures = !Signatures(model_.meta_graph()).empty();
    if (has_signatures || !selection.key.empty()) {
      INLET_RETURN_IF_ERROR(TrySignature(selection.key));
    } else {
      TryResults();
    }
    std::vector<bool> needed = Ancestors(model_.nodes(), roots_, cuts_);
    for (const int cut : cuts_) {
      if (cut >= 0) needed[cut] = false;
    }
    ListNodes(has_signatures, needed);
    CountOperators(needed);
    Advise();
    return absl::OkStatus();
  }

 private:
  absl::Status TrySignature(const std::string& key) {
    absl::StatusOr<const SignatureEntry*> chosen = ChooseSignature(model_, {.key = key});
    if (!key.empty()) INLET_RETURN_IF_ERROR(chosen.status());
    const SignatureEntry* signature = chosen.ok() ? *chosen : Signatures(model_.meta_graph())[0];
    if (!chosen.ok() || !key.empty()) {
      report_.import_options.push_back({Option::kSignature, signature->key()});
    }
    request_.key = signature->key();
    for (const TensorEntry& output : signature->value().outputs()) {
      has_strings_ |= output.value().dtype() == proto::DT_STRING;
      roots_.push_back(NodeOfTensor(model_.nodes(), output.value().name()));
    }
    for (const TensorEntry& input : signature->value().inputs()) {
      NoteInput(DecodeDType(input.value().dtype()));
      cuts_.push_back(NodeOfTensor(model_.nodes(), input.value().name()));
    }
    return absl::OkStatus();
  }

  void NoteInput(DType dtype) {
    has_strings_ |= dtype == DType::kString;
    takes_numbers_ |= IsNumeric(dtype);
  }

  void TryResults() {
    ResultCandidates results = FindResults(model_, limits_);
    const std::vector<PartialType> types = InferTensorTypes(model_, results.tensors, limits_);
    for (size_t i = 0; i < types.size(); ++i) {
      report_.outputs.push_back({results.tensors[i], "", types[i].dtype, types[i].shape});
      has_strings_ |= types[i].dtype == DType::kString;
    }
    if (results.tensors.empty()) {
      report_.notes.emplace_back("found no result that nothing uses; name one with ",
                                 Hint{Option::kOutputs});
    } else if (results.is_training && results.tensors.size() > 1) {
      report_.notes.emplace_back("this graph also trains; choose its results with ",
                                 Hint{Option::kOutputs});
      // Graphs tend to be built towards their main results.
      constexpr int kMostSuggested = 4;
      results.tensors.erase(
          results.tensors.begin(),
          results.tensors.end() - std::min<int64_t>(kMostSuggested, std::ssize(results.tensors)));
      report_.import_options.push_back({Option::kOutputs, absl::StrJoin(results.tensors, ",")});
    }
    for (const std::string& tensor : results.tensors) {
      roots_.push_back(NodeOfTensor(model_.nodes(), tensor));
      request_.outputs.push_back({tensor});
    }
  }

  void ListNodes(bool has_signatures, const std::vector<bool>& needed) {
    const NodeDefs& nodes = model_.graph().node();
    bool noted_rank = false;
    for (int i = 0; i < nodes.size(); ++i) {
      const proto::NodeDef& node = nodes[i];
      const bool is_input = !has_signatures && node.op().starts_with("Placeholder");
      if (!is_input && !IsVariableOp(node.op())) continue;
      TensorInfo info{node.name(), "", DecodeDType(FindAttr(node, "dtype").type()),
                      DeclaredShape(node, model_.graph())};
      if (!is_input) {
        if (!needed[i] && !roots_.empty()) continue;
        AddBytes(report_.variable_bytes, info.dtype, info.shape);
        report_.variables.push_back(std::move(info));
        continue;
      }
      const bool is_needed = needed[i];
      // Such as the saver's file name.
      if (!is_needed && info.dtype == DType::kString) continue;
      if (is_needed) NoteInput(info.dtype);
      info.name += ":0";
      if (is_needed && !info.shape && IsData(info.dtype) && IsPlaceholderOp(node.op()) &&
          !std::exchange(noted_rank, true)) {
        report_.notes.emplace_back("the rank of ", Quoted(info.name),
                                   " is unknown; state its shape with ", Hint{Option::kInputs});
      }
      report_.inputs.push_back(std::move(info));
    }
  }

  // Null for a damaged function too, of which the report then tells.
  const proto::FunctionDef* Function(std::string_view name) {
    return model_.FindFunction(name).value_or(nullptr);
  }

  void Count(const NodeDefs& nodes) {
    report_.node_count += nodes.size();
    for (const proto::NodeDef& node : nodes) {
      if (Function(node.op()) != nullptr) continue;
      Inspection::Operator& op = operators_[node.op()];
      if (op.count++ == 0) op.example = node.name();
      if (node.op() != "Const") continue;
      const proto::TensorProto& value = FindAttr(node, "value").tensor();
      AddBytes(report_.constant_bytes, DecodeDType(value.dtype()),
               DecodeShape(value.tensor_shape()));
    }
  }

  void MarkNeeded(const std::vector<bool>& needed) {
    absl::flat_hash_set<const proto::FunctionDef*> seen = {nullptr};
    std::vector<const proto::FunctionDef*> pending;
    const auto reach = [&](std::string_view name) {
      const proto::FunctionDef* function = Function(name);
      if (seen.insert(function).second) pending.push_back(function);
    };
    const auto mark = [&](const proto::NodeDef& node) {
      const auto op = operators_.find(node.op());
      if (op != operators_.end() && !std::exchange(op->second.needed, true)) {
        op->second.example = node.name();
      }
      reach(node.op());
      for (const proto::AttrEntry& attribute : node.attr()) {
        if (attribute.key().starts_with('_')) continue;
        if (attribute.value().has_func()) reach(attribute.value().func().name());
        for (const auto& function : attribute.value().list().func()) reach(function.name());
      }
    };
    for (int i = 0; i < model_.graph().node_size(); ++i) {
      if (needed[i]) mark(model_.graph().node(i));
    }
    while (!pending.empty()) {
      const proto::FunctionDef* function = pending.back();
      pending.pop_back();
      std::ranges::for_each(function->node_def(), mark);
    }
  }

  void CountOperators(const std::vector<bool>& needed) {
    Count(model_.graph().node());
    for (std::string_view name : model_.file().function_names()) {
      ++report_.function_count;
      const absl::StatusOr<const proto::FunctionDef*> function = model_.FindFunction(name);
      if (function.ok()) {
        Count((*function)->node_def());
      } else {
        report_.notes.emplace_back(function.status().message());
      }
    }
    MarkNeeded(needed);
    for (auto& [name, op] : operators_) {
      op.name = name;
      op.supported = tf::FindOperator(name) != nullptr;
      report_.operators.push_back(std::move(op));
    }
    std::ranges::stable_sort(report_.operators, std::greater(), &Inspection::Operator::count);
  }

  // Lists the options of a command that has been tried.
  void Advise() {
    const auto is_blocking = [](const auto& op) { return op.needed && !op.supported; };
    const bool lacks_operator = std::ranges::any_of(report_.operators, is_blocking);
    if (roots_.empty() || (!lacks_operator && !has_strings_) ||
        Imports(model_, request_, limits_)) {
      return;
    }
    std::vector<Hint>& options = report_.import_options;
    const std::vector<Hint> cut = SuggestCut(model_, request_, limits_);
    // Opaque calls keep the whole model, but a pipeline or decoder at its start is best cut off.
    if (lacks_operator && (takes_numbers_ || cut.empty()) &&
        Imports(model_, request_, limits_, {.keep_unsupported = true})) {
      options.push_back({Option::kKeepUnsupported});
      return;
    }
    if (cut.empty()) {
      report_.notes.emplace_back("it does not import as it is, and no cut that was tried helps");
    }
    for (const Hint& hint : cut) {
      std::erase_if(options, [&](const Hint& old) { return old.option == hint.option; });
      options.push_back(hint);
    }
  }

  Model& model_;
  const Limits& limits_;
  Inspection& report_;
  ModelSignature request_;  // What the options so far select.
  bool takes_numbers_ = false;
  bool has_strings_ = false;  // Among the inputs and outputs.
  std::vector<int> roots_;    // The nodes of the outputs to try.
  std::vector<int> cuts_;     // Those of the signature's inputs.
  std::map<std::string_view, Inspection::Operator> operators_;
};

}  // namespace

absl::StatusOr<Inspection> InspectModelFile(std::unique_ptr<ModelFile> file,
                                            const ModelLocation& location, const ReadJob& job) {
  const ModelSignature& selection = job.request;
  Inspection report{.producer = "TensorFlow"};
  constexpr std::string_view kContainers[] = {"GraphDef", "MetaGraph", "SavedModel"};
  const Content content = file->content();
  report.container = kContainers[static_cast<int>(content.container)];
  report.is_text = content.is_text;
  if (!file->remark().empty()) report.notes.push_back(file->remark());

  const absl::StatusOr<int> chosen = ChooseMetaGraph(*file, selection.tags);
  if (!selection.tags.empty()) INLET_RETURN_IF_ERROR(chosen.status());
  const int for_inference = FirstForInference(*file);
  INLET_ASSIGN_OR_RETURN(
      const std::unique_ptr<Model> model,
      Model::Open(std::move(file), chosen.value_or(for_inference), selection.key));
  // Opening may have made a signature of a saved function.
  for (const proto::MetaGraphDef* meta : model->file().meta_graphs()) {
    for (const SignatureEntry* entry : Signatures(*meta)) {
      report.signatures.push_back({TagsOf(*meta), entry->key(), Describe(entry->value().inputs()),
                                   Describe(entry->value().outputs())});
    }
  }
  if (!chosen.ok() || !selection.tags.empty()) {
    report.import_options.push_back(
        {Option::kTags, absl::StrJoin(TagsOf(model->meta_graph()), ",")});
  }
  INLET_ASSIGN_OR_RETURN(const std::optional<CheckpointFiles> checkpoint,
                         LocateCheckpoint(selection.checkpoint, location, content.container));
  if (!selection.checkpoint.empty()) {
    report.import_options.push_back({Option::kCheckpoint, selection.checkpoint});
  }
  INLET_RETURN_IF_ERROR(Inspector(*model, job.options.limits, report).Run(selection));
  if (checkpoint &&
      (!checkpoint->v1_tables.empty() || MappedFile::Open(checkpoint->prefix + ".index").ok())) {
    report.checkpoint = checkpoint->prefix;
  } else if (!report.variables.empty()) {
    report.notes.emplace_back("found no checkpoint for the variables; name one with ",
                              Hint{Option::kCheckpoint});
  }
  return report;
}

}  // namespace inlet
