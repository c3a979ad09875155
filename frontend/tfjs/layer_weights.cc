#include "frontend/tfjs/layer_weights.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/status.h"

namespace inlet::tfjs {
namespace {

using keras::Layer;
using Entries = std::vector<const StoredWeights::value_type*>;

bool IsUnder(std::string_view name, std::string_view scope) {
  return absl::StrContains(absl::StrCat("/", name), absl::StrCat("/", scope, "/"));
}

// A stored name ends in that of the weight, and has the name of its layer or of a wrapper before
// that. It may also have a cell's name and those of the models around it, as in
// "encoder/bidirectional/forward_lstm/lstm_cell/kernel".
class Assigner {
 public:
  explicit Assigner(const StoredWeights& stored) {
    for (const auto& entry : stored) {
      for (const std::string_view part : absl::StrSplit(entry.first, '/')) {
        Entries& entries = by_part_[part];
        if (entries.empty() || entries.back() != &entry) entries.push_back(&entry);
      }
    }
  }

  absl::Status Assign(Layer& layer, std::string_view direction) {
    if (!visited_.insert(&layer).second) return absl::OkStatus();
    around_.push_back(&layer);
    for (keras::Weight& weight : layer.weights) {
      if (!weight.def->is_read) continue;
      const Entries found = Find(weight, direction);
      INLET_REQUIRE(found.size() == 1 && found[0]->second.tensor.dtype() != DType::kUnknown,
                    Quoted(layer.name), ": the manifest lists ", found.size(),
                    " weights that could be its ", weight.name);
      weight.value = found[0]->second.tensor;
    }
    if (layer.def == nullptr && !layer.graph) {
      for (const auto* entry : Under(layer.name)) {
        if (entry->second.tensor.dtype() == DType::kUnknown) continue;
        layer.weights.push_back({.name = entry->first, .value = entry->second.tensor});
      }
    }
    for (const auto& [attribute, child] : layer.children) {
      std::string_view own = attribute;  // "forward_layer" or "backward_layer".
      INLET_RETURN_IF_ERROR(Assign(*child, absl::ConsumeSuffix(&own, "_layer") ? own : direction));
    }
    around_.pop_back();
    return absl::OkStatus();
  }

 private:
  Entries Under(std::string_view scope) const {
    const auto found = by_part_.find(scope.substr(scope.rfind('/') + 1));
    Entries entries = found != by_part_.end() ? found->second : Entries();
    std::erase_if(entries, [&](const auto* entry) { return !IsUnder(entry->first, scope); });
    return entries;
  }

  // Keeps the entries whose names pass `test`, unless none does.
  static void Prefer(Entries& entries, absl::FunctionRef<bool(std::string_view)> test) {
    const auto fails = [&](const auto* entry) { return !test(entry->first); };
    if (!std::ranges::all_of(entries, fails)) std::erase_if(entries, fails);
  }

  Entries Find(const keras::Weight& weight, std::string_view direction) const {
    std::string_view sublayer = weight.def->path;  // Attention names "query_dense" just "query".
    if (!absl::ConsumeSuffix(&sublayer, "_dense")) sublayer = "";
    if (sublayer == "output") sublayer = "attention_output";
    const auto is_other = [&](const auto* entry) {
      const std::string& name = entry->first;
      return std::ranges::count(weight.def->names, name.substr(name.rfind('/') + 1)) == 0 ||
             (!sublayer.empty() && !IsUnder(name, sublayer)) ||
             (!direction.empty() &&
              !absl::StrContains("/" + name, absl::StrCat("/", direction, "_")));
    };
    for (auto owner = around_.rbegin(); owner != around_.rend() && !(*owner)->graph; ++owner) {
      Entries entries = Under((*owner)->name);
      std::erase_if(entries, is_other);
      if (entries.empty()) continue;
      for (const Layer* outer : around_) {
        Prefer(entries, [&](std::string_view name) { return IsUnder(name, outer->name); });
      }
      // The layer "conv" does not own "conv/pointwise/kernel" if there is a "conv/kernel".
      Prefer(entries, [&](std::string_view name) {
        return name.substr(0, name.rfind('/')).ends_with((*owner)->name);
      });
      return entries;
    }
    return {};
  }

  absl::flat_hash_map<std::string_view, Entries> by_part_;
  std::vector<const Layer*> around_;  // The current layer is last.
  std::set<const Layer*> visited_;
};

}  // namespace

absl::Status AssignWeights(const StoredWeights& stored, keras::Layer& model) {
  return Assigner(stored).Assign(model, "");
}

}  // namespace inlet::tfjs
