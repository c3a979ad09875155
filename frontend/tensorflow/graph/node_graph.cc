#include "frontend/tensorflow/graph/node_graph.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/strip.h"
#include "ir/status.h"

namespace inlet {
namespace {

Role RoleOf(std::string_view op) {
  static constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"Const", Role::kConst},
      {"Identity", Role::kIdentity},
      {"PlaceholderWithDefault", Role::kIdentity},
      {"NoOp", Role::kNoOp},
      {"Switch", Role::kSwitch},
      {"RefSwitch", Role::kSwitch},
      {"_SwitchN", Role::kSwitch},
      {"Merge", Role::kMerge},
      {"RefMerge", Role::kMerge},
      {"Enter", Role::kEnter},
      {"RefEnter", Role::kEnter},
      {"Exit", Role::kExit},
      {"RefExit", Role::kExit},
      {"NextIteration", Role::kNextIteration},
      {"RefNextIteration", Role::kNextIteration},
      {"LoopCond", Role::kLoopCond},
  };
  for (const auto& [name, role] : kRoles) {
    if (name == op) return role;
  }
  return Role::kOther;
}

// Takes ":index" off the end of `text`; 0 if it has none.
int TakeIndex(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return 0;
  int index = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, index);
  if (error != std::errc() || stop != end || index < 0) return 0;
  text = text.substr(0, colon);
  return index;
}

}  // namespace

void NodeGraph::Add(std::string_view name, const proto::NodeDef& def, Role role) {
  const uint32_t first_edge =
      nodes_.empty() ? 0 : nodes_.back().first_edge + nodes_.back().edge_count;
  nodes_.push_back({&def, name, first_edge, static_cast<uint32_t>(def.input_size()), role});
}

absl::Status NodeGraph::AddAll(const google::protobuf::RepeatedPtrField<proto::NodeDef>& defs) {
  nodes_.reserve(nodes_.size() + defs.size());
  for (const proto::NodeDef& def : defs) Add(def.name(), def, RoleOf(def.op()));
  if (!nodes_.empty()) edges_.reserve(nodes_.back().first_edge + nodes_.back().edge_count);
  by_name_.reserve(nodes_.size());
  constexpr int kLookAhead = 8;  // A large table is not in the cache.
  for (int node = 0; node < size(); ++node) {
    if (node + kLookAhead < size()) by_name_.prefetch(name(node + kLookAhead));
    INLET_REQUIRE(by_name_.emplace(name(node), node).second, "two nodes are named ",
                  Quoted(name(node)));
  }
  return absl::OkStatus();
}

absl::StatusOr<NodeGraph> NodeGraph::Of(const proto::GraphDef& graph) {
  NodeGraph nodes;
  INLET_RETURN_IF_ERROR(nodes.AddAll(graph.node()));
  for (int user = 0; user < nodes.size(); ++user) {
    for (const std::string& input : nodes.def(user).input()) {
      nodes.edges_.push_back(nodes.FindInGraph(input, user));
    }
  }
  return nodes;
}

absl::StatusOr<NodeGraph> NodeGraph::Of(const proto::FunctionDef& function, PortFinder find_port) {
  NodeGraph nodes;
  for (const auto& argument : function.signature().input_arg()) {
    nodes.Add(argument.name(), proto::NodeDef::default_instance(), Role::kArgument);
  }
  INLET_RETURN_IF_ERROR(nodes.AddAll(function.node_def()));
  for (const proto::NodeDef& def : function.node_def()) {
    for (const std::string& input : def.input()) {
      nodes.edges_.push_back(nodes.FindInFunction(input, find_port));
    }
  }
  return nodes;
}

bool NodeGraph::IsLoopMerge(int node) const {
  return role(node) == Role::kMerge && std::ranges::any_of(inputs(node), [&](Edge input) {
           return input.node >= 0 && role(input.node) == Role::kNextIteration;
         });
}

std::string NodeGraph::Describe(int node) const {
  return absl::StrCat("node ", Quoted(name(node)), " (", Printable(def(node).op()), ")");
}

int NodeGraph::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? -1 : found->second;
}

Edge NodeGraph::FindInGraph(std::string_view text, int user) const {
  const int port = absl::ConsumePrefix(&text, "^") ? Edge::kControl : TakeIndex(text);
  // Most inputs come from the node just before, which saves a cache miss in a large table.
  return {user > 0 && name(user - 1) == text ? user - 1 : Find(text), port};
}

Edge NodeGraph::FindInFunction(std::string_view text, PortFinder find_port) const {
  if (absl::ConsumePrefix(&text, "^")) return {Find(text), Edge::kControl};
  const int index = TakeIndex(text);
  const size_t colon = text.rfind(':');
  const int node = Find(text.substr(0, colon));
  if (node < 0 || colon == std::string_view::npos) return {node, index};
  const int port = find_port(def(node), text.substr(colon + 1), index);
  return port < 0 ? Edge() : Edge{node, port};
}

}  // namespace inlet
