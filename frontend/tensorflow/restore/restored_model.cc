#include "frontend/tensorflow/restore/restored_model.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/effects.h"
#include "frontend/tensorflow/read/object_graph.h"
#include "frontend/tensorflow/restore/plain_saver.h"
#include "ir/status.h"

namespace inlet {
namespace {

VariableId IdOf(const proto::NodeDef& variable) {
  return IdOfVariable(FindAttr(variable, "container").s(), FindAttr(variable, "shared_name").s(),
                      variable.name());
}

DType DTypeOf(const proto::NodeDef& variable) {
  return DecodeDType(FindAttr(variable, "dtype").type());
}

// -1 if the model has no saver, and TensorFlow would restore each variable by its name.
absl::StatusOr<int> FindRestoreOp(const Model& model) {
  if (model.file().content().container != Container::kGraphDef) {
    const std::string& name = model.meta_graph().saver_def().restore_op_name();
    const int node = NodeOfTensor(model.nodes(), name);
    INLET_REQUIRE(node >= 0 || name.empty(), "the saver's node ", Quoted(name), " does not exist");
    return node;
  }
  // A GraphDef does not say which saver is its own, so the first is taken.
  const auto& nodes = model.graph().node();
  const auto first = std::ranges::find_if(nodes, [](const proto::NodeDef& node) {
    return node.name().ends_with("/restore_all") ||
           absl::StrContains(FindAttr(node, "f").func().name(), "_traced_restore");
  });
  return first == nodes.end() ? -1 : static_cast<int>(first - nodes.begin());
}

// Of the three places where a SavedModel may name it, TensorFlow takes the newest. -1 for none.
int FindInitOp(const Model& model) {
  if (model.file().content().container != Container::kSavedModel) return -1;
  for (const auto& signature : model.meta_graph().signature_def()) {
    if (signature.key() != "__saved_model_init_op" || signature.value().outputs().empty()) continue;
    return NodeOfTensor(model.nodes(), signature.value().outputs(0).value().name());
  }
  for (std::string_view key : kInitCollections) {
    for (const auto& collection : model.meta_graph().collection_def()) {
      const auto& names = collection.value().node_list().value();
      if (collection.key() == key && !names.empty()) return NodeOfTensor(model.nodes(), names[0]);
    }
  }
  return -1;
}

// A model without an init operation may still say how its tables are filled.
std::vector<int> FindTableInitializers(const Model& model) {
  if (const int init_op = FindInitOp(model); init_op >= 0) return {init_op};
  if (const int all = model.nodes().Find("init_all_tables"); all >= 0) return {all};
  std::vector<int> nodes;
  for (const auto& collection : model.meta_graph().collection_def()) {
    if (collection.key() != "table_initializer") continue;
    for (const std::string& name : collection.value().node_list().value()) {
      nodes.push_back(NodeOfTensor(model.nodes(), name));
    }
  }
  return nodes;
}

// Whether running `target` could touch one of `variables`, judged without importing it.
bool MayReach(Model& model, int target, const LoadedVariables& variables) {
  const bool has_tables = std::ranges::any_of(
      variables, [](const auto& entry) { return entry.first.second.ends_with(":keys"); });
  const auto is_listed = [&](const proto::NodeDef& node) {
    return IsVariableOp(node.op()) ? variables.contains(IdOf(node))
                                   : IsTableOp(node.op()) && has_tables;
  };
  const std::vector<bool> runs = Ancestors(model.nodes(), {target});
  for (int node = 0; node < model.nodes().size(); ++node) {
    if (runs[node] && is_listed(model.nodes().def(node))) return true;
  }
  // A function can also open a variable by its shared name.
  return std::ranges::any_of(model.file().function_names(), [&](std::string_view name) {
    const proto::FunctionDef* function = model.FindFunction(name).value_or(nullptr);
    return function == nullptr || std::ranges::any_of(function->node_def(), is_listed);
  });
}

struct StoredPlace {
  std::string key;
  std::string slice;  // As ParseBox reads it.
};

// By node: where TensorFlow's default saver keeps each part of a partitioned variable.
absl::flat_hash_map<int, StoredPlace> FindParts(const Model& model) {
  absl::flat_hash_map<int, StoredPlace> parts;
  for (const auto& collection : model.meta_graph().collection_def()) {
    if (collection.key() != kVariablesCollection) continue;
    for (const std::string& bytes : collection.value().bytes_list().value()) {
      proto::VariableDef variable;
      if (!variable.ParseFromString(bytes) || !variable.has_save_slice_info_def()) continue;
      const auto& part = variable.save_slice_info_def();
      std::string slice = absl::StrJoin(part.full_shape(), " ");
      for (int i = 0; i < std::min(part.var_offset_size(), part.var_shape_size()); ++i) {
        absl::StrAppend(&slice, i == 0 ? " " : ":", part.var_offset(i), ",", part.var_shape(i));
      }
      parts[NodeOfTensor(model.nodes(), variable.variable_name())] = {part.full_name(), slice};
    }
  }
  return parts;
}

}  // namespace

absl::StatusOr<Checkpoint*> RestoredModel::OpenCheckpoint() {
  if (checkpoint_ == nullptr) {
    if (!options_.checkpoint->remark.empty() && options_.note) {
      options_.note(options_.checkpoint->remark);
    }
    INLET_ASSIGN_OR_RETURN(checkpoint_, Checkpoint::Open(*options_.checkpoint, options_.limits));
  }
  return checkpoint_.get();
}

absl::Status RestoredModel::VerifyChecksums() {
  if (checkpoint_ == nullptr || !options_.verify_checksums) return absl::OkStatus();
  return checkpoint_->VerifyChecksums(options_.progress);
}

absl::StatusOr<LoadingProgram> RestoredModel::Prepare(int target,
                                                      std::optional<std::string_view> filename,
                                                      LoadedVariables& variables) {
  Limits limits = options_.limits;
  limits.max_trips = std::min(limits.max_trips, limits.max_folded_trips);
  INLET_ASSIGN_OR_RETURN(
      std::unique_ptr<Module> module,
      ImportEffects(model_, model_.nodes(), target, limits, /*defer_faults=*/!filename));
  LoadingProgram program(std::move(module), filename, assets_);
  INLET_RETURN_IF_ERROR(program.Select(variables));
  return program;
}

// Returns false, having changed nothing, if the saver has to run as a program.
absl::StatusOr<bool> RestoredModel::RunPlainSaver(int restore_op, std::string_view filename,
                                                  LoadedVariables& variables) {
  const auto restores = ReadPlainSaver(model_, restore_op, filename);
  if (!restores) return false;
  std::vector<std::pair<LoadedVariable*, const PlainRestore*>> needed;
  absl::flat_hash_set<const LoadedVariable*> seen;
  for (const PlainRestore& restore : *restores) {
    const auto variable = variables.find(IdOf(*restore.variable));
    if (variable == variables.end()) continue;
    if (!seen.insert(&variable->second).second) return false;  // The order would matter.
    needed.emplace_back(&variable->second, &restore);
  }
  for (const auto& [variable, restore] : needed) {
    INLET_ASSIGN_OR_RETURN(Checkpoint* const checkpoint, OpenCheckpoint());
    INLET_ASSIGN_OR_RETURN(variable->value, checkpoint->Read({.variable = variable->node,
                                                              .key = restore->key,
                                                              .slice = restore->slice,
                                                              .dtype = DTypeOf(*restore->variable),
                                                              .shape = variable->shape}));
  }
  return true;
}

absl::Status RestoredModel::RunSaver(int restore_op, LoadedVariables& variables) {
  std::string_view filename = model_.meta_graph().saver_def().filename_tensor_name();
  filename = filename.substr(0, filename.find(':'));
  INLET_ASSIGN_OR_RETURN(const bool is_plain, RunPlainSaver(restore_op, filename, variables));
  if (is_plain) return VerifyChecksums();
  INLET_ASSIGN_OR_RETURN(LoadingProgram program, Prepare(restore_op, filename, variables));
  if (program.needs_checkpoint()) {
    INLET_ASSIGN_OR_RETURN(Checkpoint* const checkpoint, OpenCheckpoint());
    INLET_RETURN_IF_ERROR(program.Restore(*checkpoint));
    INLET_RETURN_IF_ERROR(VerifyChecksums());
  }
  return program.Run(variables);
}

// TensorFlow 2's loader finds variables by the object graph, and so also those that the saver
// lacks, such as all of Keras 3's.
absl::Status RestoredModel::RestoreByKeys(bool names_are_keys, LoadedVariables& variables) {
  const auto has_value = [](const auto& entry) { return entry.second.value.has_value(); };
  if (std::ranges::all_of(variables, has_value)) return absl::OkStatus();
  INLET_ASSIGN_OR_RETURN(const proto::SavedObjectGraph* objects, model_.Objects());
  const ObjectGraph object_graph(*objects);
  const std::vector<int> captured = object_graph.CapturedObjects(model_.nodes());
  const absl::flat_hash_map<int, StoredPlace> parts = FindParts(model_);
  for (auto& [id, variable] : variables) {
    const int node = model_.nodes().Find(variable.node);
    if (variable.value || node < 0 || IsTableOp(model_.nodes().def(node).op())) continue;
    StoredPlace place;
    if (captured[node] >= 0) {
      place = {object_graph.CheckpointKey(captured[node])};
    } else if (names_are_keys && !options_.checkpoint->is_missing) {
      place = parts.contains(node) ? parts.at(node) : StoredPlace{variable.node};
    } else {
      continue;
    }
    INLET_ASSIGN_OR_RETURN(Checkpoint* const checkpoint, OpenCheckpoint());
    absl::StatusOr<Tensor> value = checkpoint->Read({.variable = variable.node,
                                                     .key = place.key,
                                                     .slice = place.slice,
                                                     .dtype = DTypeOf(model_.nodes().def(node)),
                                                     .shape = variable.shape});
    // A local variable is in no checkpoint, and the init operation may yet fill it.
    if (absl::IsNotFound(value.status()) && !checkpoint->Has(place.key)) continue;
    INLET_ASSIGN_OR_RETURN(variable.value, std::move(value));
  }
  return VerifyChecksums();
}

absl::Status RestoredModel::Load(absl::Span<const int> init_ops, LoadedVariables& variables) {
  constexpr std::string_view kInit = "running the model's init operation";
  // What the init operation reads has to be restored too, so it is prepared first.
  std::vector<LoadingProgram> inits;
  for (const int init_op : init_ops) {
    if (init_op < 0) continue;
    absl::StatusOr<LoadingProgram> prepared = Prepare(init_op, std::nullopt, variables);
    if (prepared.ok()) {
      inits.push_back(*std::move(prepared));
    } else if (MayReach(model_, init_op, variables)) {
      return WithContext(prepared.status(), kInit);
    }
  }
  if (options_.checkpoint) {
    INLET_ASSIGN_OR_RETURN(const int restore_op, FindRestoreOp(model_));
    absl::Status status = restore_op >= 0 ? RunSaver(restore_op, variables) : absl::OkStatus();
    if (status.ok()) status = RestoreByKeys(restore_op < 0, variables);
    INLET_RETURN_IF_ERROR(WithContext(status, "restoring the variables"));
  }
  for (LoadingProgram& init : inits) INLET_RETURN_IF_ERROR(WithContext(init.Run(variables), kInit));
  if (std::ranges::any_of(inits, &LoadingProgram::is_random) && options_.note) {
    options_.note(
        "the model's init operation overwrites variables with random numbers, in TensorFlow too; "
        "to keep trained values, export it without their initializers");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::optional<Tensor>>> RestoredModel::StoredValues(
    absl::Span<const proto::NodeDef* const> nodes) {
  const auto start = std::chrono::steady_clock::now();
  LoadedVariables variables;
  for (const proto::NodeDef* node : nodes) {
    if (!IsData(DTypeOf(*node))) continue;
    variables.try_emplace(IdOf(*node), node->name(), DeclaredShape(*node, graph()));
  }
  if (!variables.empty()) INLET_RETURN_IF_ERROR(Load({FindInitOp(model_)}, variables));
  std::vector<std::optional<Tensor>> values;
  for (const proto::NodeDef* node : nodes) values.push_back(variables[IdOf(*node)].value);

  const auto valueless = std::ranges::find(values, std::optional<Tensor>());
  const bool has_checkpoint = options_.checkpoint && !options_.checkpoint->is_missing;
  if (valueless != values.end() && !has_checkpoint && options_.note &&
      model_.file().content().container != Container::kGraphDef) {
    options_.note(Diagnostic("found no checkpoint, so variables such as ",
                             Quoted(nodes[valueless - values.begin()]->name()),
                             " have no stored value; name one with ", Hint{Option::kCheckpoint}));
  }
  time_ += std::chrono::steady_clock::now() - start;
  return values;
}

absl::Status RestoredModel::FillTables(absl::Span<Node* const> tables) {
  const auto start = std::chrono::steady_clock::now();
  LoadedVariables variables;
  for (const Node* table : tables) variables.try_emplace(IdOfTable(*table), table->origin().Name());
  // Without its checkpoint, a saved table would seem to be empty.
  if (!options_.checkpoint && model_.file().content().container != Container::kGraphDef) {
    INLET_ASSIGN_OR_RETURN(const int restore_op, FindRestoreOp(model_));
    if (restore_op >= 0) {
      INLET_ASSIGN_OR_RETURN(const LoadingProgram saver, Prepare(restore_op, "", variables));
      INLET_REQUIRE(!saver.needs_checkpoint(),
                    "the model's tables are in a checkpoint; name it with ",
                    Hint{Option::kCheckpoint});
    }
  }
  INLET_RETURN_IF_ERROR(Load(FindTableInitializers(model_), variables));
  const bool has_checkpoint = options_.checkpoint && !options_.checkpoint->is_missing;
  for (Node* table : tables) {
    AnnotateTable(*table, variables);
    if (!has_checkpoint || table->attrs().Has("_keys")) continue;
    INLET_ASSIGN_OR_RETURN(Checkpoint* const checkpoint, OpenCheckpoint());
    const std::string name = table->origin().Name();
    INLET_REQUIRE(!checkpoint->Has(name + "-keys"), "the checkpoint holds the table ", Quoted(name),
                  ", but the model has no saver that restores it");
  }
  time_ += std::chrono::steady_clock::now() - start;
  return absl::OkStatus();
}

}  // namespace inlet
