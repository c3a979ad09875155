#include "frontend/read/node_index.h"

namespace inlet {

NodeIndex::NodeIndex(const NodeDefs& nodes) : nodes_(nodes) {
  places_.reserve(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) places_.emplace(nodes[i].name(), i);
}

int NodeIndex::Place(std::string_view input) const {
  const auto found = places_.find(NodeOfInput(input));
  return found == places_.end() ? -1 : found->second;
}

const proto::NodeDef* NodeIndex::Find(std::string_view input) const {
  const int place = Place(input);
  return place < 0 ? nullptr : &nodes_[place];
}

std::vector<int> NodeIndex::Ancestors(const std::vector<int>& roots,
                                      const std::vector<int>& cuts) const {
  std::vector<bool> is_cut(nodes_.size());
  for (const int cut : cuts) {
    if (cut >= 0) is_cut[cut] = true;
  }
  std::vector<bool> seen(nodes_.size());
  std::vector<int> found;
  const auto visit = [&](int place) {
    if (place < 0 || seen[place]) return;
    seen[place] = true;
    found.push_back(place);
  };
  for (const int root : roots) visit(root);
  for (size_t next = 0; next < found.size();) {
    const int place = found[next++];
    if (is_cut[place]) continue;
    for (const std::string& input : nodes_[place].input()) visit(Place(input));
  }
  return found;
}

}  // namespace inlet
