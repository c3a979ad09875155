#include "frontend/tensorflow/checkpoint/restored_model.h"

#include <algorithm>
#include <numeric>

#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ir/status.h"
#include "ops/tf/signature.h"

namespace inlet {
namespace {

// A GraphDef does not say which saver is its own; TensorFlow would take the first.
std::vector<int> RestoreRoots(const Model& model) {
  const int stated = NodeOfTensor(model.nodes(), model.meta_graph().saver_def().restore_op_name());
  if (stated >= 0) return {stated};
  const auto& nodes = model.graph().node();
  for (int i = 0; i < nodes.size(); ++i) {
    if (nodes[i].name().ends_with("/restore_all")) return {i};
  }
  std::vector<int> all(nodes.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<std::string_view> InitOps(const proto::MetaGraphDef& meta) {
  std::vector<std::string_view> names;
  for (const auto& signature : meta.signature_def()) {
    if (signature.key() != "__saved_model_init_op") continue;
    for (const auto& output : signature.value().outputs()) names.push_back(output.value().name());
  }
  for (const auto& collection : meta.collection_def()) {
    if (!IsInitCollection(collection.key())) continue;
    for (const std::string& name : collection.value().node_list().value()) names.push_back(name);
  }
  return names;
}

}  // namespace

RestoredModel::Identity RestoredModel::IdentityOf(const proto::NodeDef& variable) {
  const std::string& shared = FindAttr(variable, "shared_name").s();
  return {FindAttr(variable, "container").s(),
          shared.empty() || shared == tf::kAnonymousName ? variable.name() : shared};
}

absl::Status RestoredModel::FindRestores() {
  if (!options_.checkpoint) return absl::OkStatus();
  INLET_ASSIGN_OR_RETURN(
      const std::vector<Assignment> found,
      FindAssignments(model_, model_.nodes(), RestoreRoots(model_), options_.limits));
  for (const Assignment& assignment : found) {
    if (assignment.key.empty()) continue;
    has_saver_ = true;
    std::optional<Assignment>& restore = variables_[IdentityOf(*assignment.variable)].restore;
    if (!restore) restore = assignment;
  }
  return absl::OkStatus();
}

absl::Status RestoredModel::FindInits() {
  if (model_.file().content().container != Container::kSavedModel) return absl::OkStatus();
  std::vector<int> roots;
  for (std::string_view name : InitOps(model_.meta_graph())) {
    roots.push_back(NodeOfTensor(model_.nodes(), name));
  }
  INLET_ASSIGN_OR_RETURN(const std::vector<Assignment> found,
                         FindAssignments(model_, model_.nodes(), roots, options_.limits));
  for (const Assignment& assignment : found) {
    std::optional<Assignment>& init = variables_[IdentityOf(*assignment.variable)].init;
    // Of two writes, either may be the last.
    init = init ? Assignment{assignment.variable} : assignment;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Tensor>> RestoredModel::Read(const proto::NodeDef& node,
                                                          const Variable& variable) {
  CheckpointRequest request{.variable = node.name(),
                            .dtype = DecodeDType(FindAttr(node, "dtype").type()),
                            .shape = DeclaredShape(node, graph())};
  if (!IsData(request.dtype)) return std::nullopt;
  if (variable.init && variable.init->constant != nullptr) {
    absl::StatusOr<Tensor> value = DecodeTensor(*variable.init->constant, options_.limits);
    if (value.ok() && (value->dtype() != request.dtype || !Fits(request.shape, value->shape()))) {
      value = Invalid("its initial value has another type");
    }
    if (value.ok()) return *std::move(value);
    return WithContext(value.status(), absl::StrCat("variable ", Quoted(node.name())));
  }
  if (variable.restore) {
    request.key = variable.restore->key;
    request.slice = variable.restore->slice;
  } else if (options_.names_are_keys && !has_saver_) {
    request.key = node.name();
  }
  if (request.key.empty() || !options_.checkpoint) return std::nullopt;
  // Some exporters ran the initializers of all variables by mistake.
  if (variable.init && variable.init->is_random && !std::exchange(noted_random_, true) &&
      options_.note) {
    options_.note(absl::StrCat("the model's init operation would overwrite variables such as ",
                               Quoted(node.name()),
                               " with random numbers; using their stored values"));
  }
  INLET_REQUIRE(!variable.init || variable.init->is_random, "variable ", Quoted(node.name()),
                " is restored, but then computed anew by the model's init operation, which inlet "
                "does not run; export the model without it");
  if (!checkpoint_) {
    auto opened = Checkpoint::Open(*options_.checkpoint, options_.limits);
    if (!opened.ok()) {
      return WithContext(opened.status(), absl::StrCat("variable ", Quoted(node.name())));
    }
    checkpoint_ = *std::move(opened);
  }
  return checkpoint_->Read(request);
}

absl::StatusOr<std::vector<std::optional<Tensor>>> RestoredModel::StoredValues(
    absl::Span<const proto::NodeDef* const> variables) {
  std::vector<std::optional<Tensor>> values;
  if (variables.empty()) return values;
  const auto start = std::chrono::steady_clock::now();
  const bool is_first = !std::exchange(traced_, true);
  if (is_first) {
    INLET_RETURN_IF_ERROR(FindRestores());
    INLET_RETURN_IF_ERROR(FindInits());
  }
  for (const proto::NodeDef* node : variables) {
    Variable& variable = variables_[IdentityOf(*node)];
    if (!variable.value) {
      INLET_ASSIGN_OR_RETURN(variable.value, Read(*node, variable));
    }
    values.push_back(variable.value);
  }
  if (checkpoint_ && options_.verify_checksums) {
    INLET_RETURN_IF_ERROR(checkpoint_->VerifyChecksums(options_.progress));
  }
  const auto valueless = std::ranges::find(values, std::optional<Tensor>());
  const bool expected_values =
      options_.checkpoint || model_.file().content().container != Container::kGraphDef;
  if (is_first && valueless != values.end() && expected_values && options_.note) {
    const std::string name = Quoted(variables[valueless - values.begin()]->name());
    options_.note(options_.checkpoint
                      ? absl::StrCat("the saver does not restore every variable: ", name,
                                     " has no stored value")
                      : absl::StrCat("found no checkpoint, so variables such as ", name,
                                     " have no stored value; name one with --checkpoint"));
  }
  time_ += std::chrono::steady_clock::now() - start;
  return values;
}

}  // namespace inlet
