#include "frontend/tensorflow/import/tensor_names.h"

#include <algorithm>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "frontend/tensor_name.h"
#include "frontend/tensorflow/decode.h"
#include "ir/status.h"

namespace inlet {
namespace {

bool IsLoop(const proto::NodeDef& def) {
  return def.op() == "While" || def.op() == "StatelessWhile";
}

bool IsConditional(const proto::NodeDef& def) {
  const std::string& op = def.op();
  return op == "If" || op == "StatelessIf" || op == "Case" || op == "StatelessCase";
}

absl::Status Inside(std::string_view tensor, bool is_loop, std::string_view nearest) {
  return Invalid(Quoted(tensor), " is inside a ", is_loop ? "loop" : "branch",
                 ", where the graph cannot be cut",
                 nearest.empty() ? "" : "; the nearest tensor outside it is " + Quoted(nearest));
}

// `start` and the nodes that its data flows into, the nearest first.
std::vector<int> Downstream(const NodeGraph& graph, int start) {
  std::vector<std::vector<int>> users(graph.size());
  for (int node = 0; node < graph.size(); ++node) {
    for (const Edge input : graph.inputs(node)) {
      if (input.node >= 0 && !input.is_control()) users[input.node].push_back(node);
    }
  }
  std::vector<int> order = {start};
  std::vector<bool> seen(graph.size());
  seen[start] = true;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const int user : users[order[i]]) {
      if (!seen[user]) order.push_back(user);
      seen[user] = true;
    }
  }
  return order;
}

// The number of the nearest numeric result that `node` flows into, or else of the first; or -1.
int NearestResult(const proto::FunctionDef& def, const Function& function, int node) {
  absl::flat_hash_map<int, int> result_of_node;
  int first = -1;
  for (int i = def.signature().output_arg_size() - 1; i >= 0; --i) {
    if (!IsNumeric(DecodeDType(def.signature().output_arg(i).type()))) continue;
    first = result_of_node[function.results[i].node] = i;
  }
  for (const int user : Downstream(function.graph, node)) {
    if (const auto found = result_of_node.find(user); found != result_of_node.end()) {
      return found->second;
    }
  }
  return first;
}

}  // namespace

const std::vector<TensorNames::Entry>& TensorNames::Entries() {
  if (!entries_.empty()) return entries_;
  for (int node = 0; node < graph_.size(); ++node) {
    entries_.push_back({&graph_.def(node), nullptr, node, -1});
  }
  for (int i = 0; i < std::ssize(entries_) && std::ssize(entries_) < limits_.max_nodes; ++i) {
    const proto::NodeDef& def = *entries_[i].def;
    if (tf::FindOperator(def.op()) == nullptr) {
      AddCallee(i, def.op());
      continue;
    }
    for (const proto::AttrEntry& attribute : def.attr()) {
      if (attribute.key().starts_with('_')) continue;
      if (attribute.value().has_func()) AddCallee(i, attribute.value().func().name());
      for (const auto& branch : attribute.value().list().func()) AddCallee(i, branch.name());
    }
  }
  return entries_;
}

// What cannot be called has no names; importing it says why.
void TensorNames::AddCallee(int caller, std::string_view name) {
  const proto::FunctionDef* function = library_.Find(name).value_or(nullptr);
  if (function == nullptr || std::ssize(entries_) >= limits_.max_nodes) return;
  int depth = 0;
  for (int outer = caller; outer >= 0; outer = entries_[outer].caller) {
    if (entries_[outer].function == function || ++depth > limits_.max_depth) return;
  }
  int node = function->signature().input_arg_size();
  for (const proto::NodeDef& def : function->node_def()) {
    entries_.push_back({&def, function, node++, caller});
  }
}

Place TensorNames::PlaceOf(int entry, int port) const {
  Place place{.edge = {entries_[entry].node, port}, .def = entries_[entry].def};
  std::vector<std::string_view> path = {place.def->name()};
  for (int call = entries_[entry].caller; call >= 0; call = entries_[call].caller) {
    place.calls.push_back(entries_[call].node);
    path.push_back(entries_[call].def->name());
  }
  std::ranges::reverse(place.calls);
  place.node_name = absl::StrJoin(path.rbegin(), path.rend(), "/");
  return place;
}

// The entry of that full name, or else all whose names have that end.
std::vector<int> TensorNames::Matches(std::string_view node_name) {
  const std::string end = absl::StrCat("/", node_name);
  const std::string_view last_part = node_name.substr(node_name.rfind('/') + 1);
  std::vector<int> matches;
  for (int i = 0; i < std::ssize(Entries()); ++i) {
    if (!entries_[i].def->name().ends_with(last_part)) continue;
    const std::string name = PlaceOf(i, 0).node_name;
    if (name == node_name) return {i};
    if (name.ends_with(end)) matches.push_back(i);
  }
  return matches;
}

absl::Status TensorNames::CheckOutsideControlFlow(int entry, int port) {
  int inside = -1;  // The entry whose caller is the outermost control flow.
  for (int i = entry; entries_[i].caller >= 0; i = entries_[i].caller) {
    const proto::NodeDef& caller = *entries_[entries_[i].caller].def;
    if (IsLoop(caller) || IsConditional(caller)) inside = i;
  }
  if (inside < 0) return absl::OkStatus();
  const auto [def, function, node, owner] = entries_[inside];
  const auto prepared = library_.Prepare(*function, {}, Effects::kDeclared);
  const int result = prepared.ok() ? NearestResult(*function, **prepared, node) : -1;
  return Inside(PlaceOf(entry, port).Name(), IsLoop(*entries_[owner].def),
                result < 0 ? "" : PlaceOf(owner, result).Name());
}

absl::StatusOr<Place> TensorNames::Find(std::string_view name, const std::vector<bool>& preferred) {
  INLET_ASSIGN_OR_RETURN(const TensorName tensor, TensorName::Parse(name));
  INLET_REQUIRE(!tensor.is_control(), Quoted(name), " is a control edge, not a tensor");
  if (const int node = graph_.Find(tensor.node); node >= 0) {
    return Place{{}, {node, tensor.index}, &graph_.def(node), tensor.node};
  }
  std::vector<int> matches = Matches(tensor.node);
  if (matches.empty()) {
    Suggester suggester(tensor.node);
    Suggest(suggester);
    return Invalid("there is no node ", Quoted(tensor.node), suggester.Hint());
  }
  const auto is_preferred = [&](int entry) {
    return !preferred.empty() && preferred[PlaceOf(entry, 0).outermost_node()];
  };
  if (absl::c_any_of(matches, is_preferred)) std::erase_if(matches, std::not_fn(is_preferred));

  // The branches of a conditional may use one name.
  constexpr size_t kMostListed = 5;
  std::set<std::string> names;
  for (size_t i = 0; i < matches.size() && names.size() < kMostListed; ++i) {
    names.insert(Quoted(PlaceOf(matches[i], tensor.index).Name()));
  }
  INLET_REQUIRE(names.size() == 1, Quoted(name), " is the end of several names, such as ",
                absl::StrJoin(names, ", "), "; write more of it");
  INLET_RETURN_IF_ERROR(CheckOutsideControlFlow(matches.front(), tensor.index));
  return PlaceOf(matches.front(), tensor.index);
}

bool TensorNames::Knows(std::string_view name) {
  const std::string_view node_name = name.substr(0, name.find(':'));
  return graph_.Find(node_name) >= 0 || !Matches(node_name).empty();
}

void TensorNames::Suggest(Suggester& suggester) {
  for (const Entry& entry : Entries()) suggester.Consider(entry.def->name());
}

absl::Status CheckOutsideDataflow(const NodeGraph& graph, Edge tensor, const Limits& limits) {
  const auto is_outside = [&](Edge edge) {
    const absl::StatusOr<Plan> plan = MakePlan(graph, {edge}, {}, limits);
    return plan.ok() && absl::c_none_of(plan->steps, [](const Step& step) {
             return step.kind == Step::kRequire;
           });
  };
  if (is_outside(tensor)) return absl::OkStatus();
  int tries_left = 16;  // Each plans the graph again.
  for (const int node : Downstream(graph, tensor.node)) {
    const bool is_exit = graph.role(node) == Role::kExit;
    if (!is_exit && (graph.role(node) != Role::kMerge || graph.IsLoopMerge(node))) continue;
    if (--tries_left < 0) break;
    if (!is_outside({node})) continue;
    return Inside(absl::StrCat(graph.name(tensor.node), ":", tensor.port), is_exit,
                  absl::StrCat(graph.name(node), ":0"));
  }
  return absl::OkStatus();
}

}  // namespace inlet
