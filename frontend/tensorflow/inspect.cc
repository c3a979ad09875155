#include "frontend/tensorflow/inspect.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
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

class Inspector {
 public:
  Inspector(Model& model, Inspection& report) : model_(model), report_(report) {}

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
    for (const TensorEntry& output : signature->value().outputs()) {
      roots_.push_back(NodeOfTensor(model_.nodes(), output.value().name()));
    }
    for (const TensorEntry& input : signature->value().inputs()) {
      cuts_.push_back(NodeOfTensor(model_.nodes(), input.value().name()));
    }
    return absl::OkStatus();
  }

  void TryResults() {
    ResultCandidates results = FindResults(model_);
    const std::vector<PartialType> types = InferTensorTypes(model_, results.tensors, Limits());
    for (size_t i = 0; i < types.size(); ++i) {
      report_.outputs.push_back({results.tensors[i], "", types[i].dtype, types[i].shape});
    }
    if (results.tensors.empty()) {
      report_.notes.emplace_back("found no result that nothing uses; name one with ",
                                 Hint{Option::kOutputs});
    } else if (results.is_training && results.tensors.size() > 1) {
      report_.notes.emplace_back("this graph also trains; choose its results with ",
                                 Hint{Option::kOutputs});
      // Graphs tend to be built towards their main result.
      results.tensors = {results.tensors.back()};
      report_.import_options.push_back({Option::kOutputs, results.tensors[0]});
    }
    for (const std::string& tensor : results.tensors)
      roots_.push_back(NodeOfTensor(model_.nodes(), tensor));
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
    bool lacks_operator = false;
    for (auto& [name, op] : operators_) {
      op.name = name;
      op.supported = tf::FindOperator(name) != nullptr;
      lacks_operator |= op.needed && !op.supported;
      report_.operators.push_back(std::move(op));
    }
    std::ranges::stable_sort(report_.operators, std::greater(), &Inspection::Operator::count);
    if (lacks_operator) report_.import_options.push_back(WayAroundUnsupported(needed));
  }

  // Operators that no numbers are fed into, such as decoders and pipelines, are best cut off.
  Hint WayAroundUnsupported(const std::vector<bool>& needed) {
    const NodeGraph& graph = model_.nodes();
    const auto is_unsupported = [&](int node) {
      const std::string& op = graph.def(node).op();
      return tf::FindOperator(op) == nullptr && Function(op) == nullptr;
    };
    std::vector<int> sources;
    std::set<std::string> tensors;
    for (int node = 0; node < graph.size(); ++node) {
      if (!needed[node] || is_unsupported(node)) continue;
      for (const Edge input : graph.inputs(node)) {
        if (input.node < 0 || input.is_control() || !needed[input.node] ||
            !is_unsupported(input.node))
          continue;
        sources.push_back(input.node);
        tensors.insert(absl::StrCat(graph.name(input.node), ":", input.port));
      }
    }
    const std::vector<bool> above = Ancestors(graph, sources);
    bool takes_numbers = sources.empty();
    for (int node = 0; node < graph.size(); ++node) {
      takes_numbers |= above[node] && IsPlaceholderOp(graph.def(node).op()) &&
                       IsData(DecodeDType(FindAttr(graph.def(node), "dtype").type()));
    }
    if (takes_numbers) return {Option::kKeepUnsupported};
    return {Option::kInputs, absl::StrJoin(tensors, ",")};
  }

  Model& model_;
  Inspection& report_;
  std::vector<int> roots_;  // The nodes of the outputs to try.
  std::vector<int> cuts_;   // Those of the signature's inputs.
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
  for (const proto::MetaGraphDef* meta : file->meta_graphs()) {
    for (const SignatureEntry* entry : Signatures(*meta)) {
      report.signatures.push_back({TagsOf(*meta), entry->key(), Describe(entry->value().inputs()),
                                   Describe(entry->value().outputs())});
    }
  }

  const absl::StatusOr<int> chosen = ChooseMetaGraph(*file, selection.tags);
  if (!selection.tags.empty()) INLET_RETURN_IF_ERROR(chosen.status());
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                         Model::Open(std::move(file), chosen.value_or(0), selection.key));
  if (!chosen.ok() || !selection.tags.empty()) {
    report.import_options.push_back(
        {Option::kTags, absl::StrJoin(TagsOf(model->meta_graph()), ",")});
  }
  INLET_ASSIGN_OR_RETURN(const std::optional<CheckpointFiles> checkpoint,
                         LocateCheckpoint(selection.checkpoint, location, content.container));
  if (!selection.checkpoint.empty()) {
    report.import_options.push_back({Option::kCheckpoint, selection.checkpoint});
  }
  INLET_RETURN_IF_ERROR(Inspector(*model, report).Run(selection));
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
