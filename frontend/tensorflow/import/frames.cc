#include "frontend/tensorflow/import/frames.h"

#include <algorithm>

#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ir/status.h"

namespace inlet {

Frames::Frames(const NodeGraph& graph, const Cuts& cuts)
    : graph_(&graph),
      cuts_(&cuts),
      frames_(1),
      frame_of_(graph.size()),
      sources_(graph.size()),
      roles_(graph.size()) {}

absl::StatusOr<Frames> Frames::Find(const NodeGraph& graph, absl::Span<const int> order,
                                    const Cuts& cuts) {
  Frames frames(graph, cuts);
  for (const int node : order) {
    const absl::Status status = frames.FindFrame(node);
    if (!status.ok()) return WithContext(status, graph.Describe(node));
  }
  for (const int node : order) {
    const absl::Status status = frames.Classify(node);
    if (!status.ok()) return WithContext(status, graph.Describe(node));
  }
  frames.roles_.resize(graph.size() + frames.frames_.size());
  frames.dependencies_.resize(frames.roles_.size());
  for (const int node : order) frames.Connect(node);
  return frames;
}

const Frames::Frame* Frames::loop(int unit) const {
  return unit > graph_->size() ? &frames_[unit - graph_->size()] : nullptr;
}

std::string Frames::Describe(int unit) const {
  const Frame* frame = loop(unit);
  return frame == nullptr ? graph_->Describe(unit)
                          : absl::StrCat("the loop of ", graph_->Describe(frame->condition));
}

Edge Frames::Source(Edge edge) const {
  return cuts_->contains(edge) || sources_[edge.node].node < 0 ? edge : sources_[edge.node];
}

absl::Status Frames::CheckInputs(int node) const {
  const Role role = graph_->role(node);
  if (!IsControlFlow(role) && role != Role::kIdentity) return absl::OkStatus();
  const absl::Span<const Edge> inputs = graph_->inputs(node);
  const auto count = std::ranges::find_if(inputs, &Edge::is_control) - inputs.begin();
  INLET_REQUIRE(std::ranges::all_of(inputs.subspan(count), &Edge::is_control),
                "a control input comes before a data input");
  INLET_REQUIRE(SwitchWays(graph_->def(node)) > 0, "attribute 'num_outs' is out of range");
  const int expected = role == Role::kSwitch ? 2 : 1;
  INLET_REQUIRE(count == expected || (role == Role::kMerge && count > 1), "takes ", expected,
                " inputs, but has ", count);
  return absl::OkStatus();
}

// Finds the frame of a node from those of its inputs.
absl::Status Frames::FindFrame(int node) {
  INLET_RETURN_IF_ERROR(CheckInputs(node));
  const Role role = roles_[node] = graph_->role(node);
  int frame = -1;
  for (const Edge input : graph_->inputs(node)) {
    if (cuts_->contains(input)) continue;
    if (graph_->role(input.node) == Role::kNextIteration) {
      INLET_REQUIRE(role == Role::kMerge, "only a Merge can follow a NextIteration");
      continue;
    }
    INLET_REQUIRE(frame < 0 || frame == frame_of_[input.node],
                  "its inputs are in different loops; one is ", graph_->Describe(input.node));
    frame = frame_of_[input.node];
  }
  frame = std::max(frame, 0);
  if (role == Role::kEnter) {
    const std::string_view name = FindAttr(graph_->def(node), "frame_name").s();
    const auto [child, is_new] = children_.try_emplace({frame, name}, frames_.size());
    if (is_new) frames_.push_back({.parent = frame});
    frame = child->second;
  } else if (NeedsLoop(role)) {
    INLET_REQUIRE(frame != 0, "is not inside a loop");
    if (role == Role::kLoopCond) {
      int& condition = frames_[frame].condition;
      INLET_REQUIRE(condition < 0, "its loop already has the condition ",
                    graph_->Describe(condition));
      condition = node;
    }
    if (role == Role::kExit) frame = frames_[frame].parent;
  } else if (role == Role::kIdentity || role == Role::kSwitch) {
    sources_[node] = Source(graph_->inputs(node)[0]);
  }
  frame_of_[node] = frame;
  return absl::OkStatus();
}

// Tells the nodes that make up a loop from those of conditionals.
absl::Status Frames::Classify(int node) {
  const absl::Span<const Edge> inputs = graph_->inputs(node);
  const Role role = graph_->role(node);
  if (role == Role::kExit) return AddExit(node);
  if (graph_->IsLoopMerge(node)) return AddVariable(node);
  for (const Edge input : inputs) {
    if (cuts_->contains(input)) continue;
    const Role from = graph_->role(input.node);
    INLET_REQUIRE(from != Role::kSwitch || roles_[input.node] == Role::kSwitch || input.port != 0,
                  "only an Exit can follow the false side of a loop's Switch");
    INLET_REQUIRE(from != Role::kEnter || FindAttr(graph_->def(input.node), "is_constant").b(),
                  "only a loop's Merge can follow ", graph_->Describe(input.node));
  }
  if (role == Role::kEnter) {
    roles_[node] = Role::kArgument;
    if (FindAttr(graph_->def(node), "is_constant").b()) {
      frames_[frame_of_[node]].invariants.push_back(node);
    }
  } else if (role == Role::kSwitch && graph_->role(Source(inputs[1]).node) == Role::kLoopCond) {
    roles_[node] = Role::kIdentity;
  }
  return absl::OkStatus();
}

absl::Status Frames::AddVariable(int merge) {
  const absl::Span<const Edge> inputs = graph_->inputs(merge);
  INLET_REQUIRE(inputs.size() == 2 && !inputs[1].is_control(), "a loop's Merge takes 2 inputs");
  Edge enter = inputs[0];
  Edge next = inputs[1];
  if (graph_->role(enter.node) != Role::kEnter) std::swap(enter, next);
  INLET_REQUIRE(graph_->role(enter.node) == Role::kEnter && !cuts_->contains(enter) &&
                    !cuts_->contains(next) && frame_of_[next.node] == frame_of_[merge] &&
                    !FindAttr(graph_->def(enter.node), "is_constant").b(),
                "a loop's Merge takes an Enter and a NextIteration of that loop");
  std::vector<LoopVariable>& variables = frames_[frame_of_[merge]].variables;
  variable_of_merge_[merge] = static_cast<int>(variables.size());
  variables.push_back({enter.node, merge, next.node});
  roles_[merge] = Role::kArgument;
  return absl::OkStatus();
}

absl::Status Frames::AddExit(int exit) {
  const absl::Span<const Edge> inputs = graph_->inputs(exit);
  const Edge from = inputs[0];
  const auto variable = variable_of_merge_.find(Source(from).node);
  INLET_REQUIRE(inputs.size() == 1 && graph_->role(from.node) == Role::kSwitch && from.port == 0 &&
                    roles_[from.node] == Role::kIdentity && variable != variable_of_merge_.end() &&
                    frames_[frame_of_[from.node]].condition >= 0,
                "an Exit must follow the false side of a loop variable's Switch, and nothing else");
  frames_[frame_of_[variable->first]].variables[variable->second].exits.push_back(exit);
  return absl::OkStatus();
}

void Frames::Connect(int node) {
  const absl::Span<const Edge> inputs = graph_->inputs(node);
  const Role role = graph_->role(node);
  if (role == Role::kExit) {
    dependencies_[node] = {{LoopUnit(frame_of_[inputs[0].node]), Edge::kControl}};
    return;
  }
  if (role == Role::kMerge && roles_[node] == Role::kArgument) return;
  const bool is_loop_switch = role == Role::kSwitch && roles_[node] != role;
  auto& list = dependencies_[role == Role::kEnter ? LoopUnit(frame_of_[node]) : node];
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!cuts_->contains(inputs[i]) && !(is_loop_switch && i == 1)) list.push_back(inputs[i]);
  }
}

}  // namespace inlet
