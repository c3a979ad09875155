#include "ir/origin.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"

namespace inlet {

std::string Origin::Name() const {
  const Rep* rep = rep_;
  while (rep != nullptr && rep->second != nullptr) rep = rep->first;
  std::vector<std::string_view> path;
  for (; rep != nullptr; rep = rep->first) path.push_back(rep->name);
  return absl::StrJoin(path.rbegin(), path.rend(), "/");
}

std::vector<std::string> Origin::Names() const {
  if (rep_ == nullptr) return {};
  if (rep_->second == nullptr) return {Name()};
  std::vector<std::string> names;
  absl::flat_hash_set<const Rep*> seen;
  absl::flat_hash_set<std::string> listed;
  for (std::vector<const Rep*> pending = {rep_}; !pending.empty();) {
    const Rep* rep = pending.back();
    pending.pop_back();
    if (!seen.insert(rep).second) continue;
    if (rep->second != nullptr) {
      pending.insert(pending.end(), {rep->second, rep->first});
    } else if (std::string name = Origin(rep).Name(); listed.insert(name).second) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace inlet
