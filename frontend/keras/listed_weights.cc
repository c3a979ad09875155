#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/keras/weights.h"
#include "ir/status.h"

namespace inlet::keras {
namespace {

using Names = std::vector<std::string>;

// Keras splits a list that is too long for one attribute into "name0", "name1" and so on.
absl::StatusOr<Names> ReadList(Hdf5File& file, const std::string& path, const std::string& name) {
  absl::StatusOr<Names> whole = file.ReadStrings(path, name);
  if (!absl::IsNotFound(whole.status())) return whole;
  Names names;
  for (int i = 0;; ++i) {
    const absl::StatusOr<Names> part = file.ReadStrings(path, absl::StrCat(name, i));
    if (absl::IsNotFound(part.status())) return i == 0 ? whole : names;
    INLET_RETURN_IF_ERROR(part.status());
    names.insert(names.end(), part->begin(), part->end());
  }
}

// "kernel", of "model/dense/kernel_1:0".
std::string_view KindOf(std::string_view name) {
  name = name.substr(name.rfind('/') + 1);
  name = name.substr(0, name.find(':'));
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && name[last] == '_' ? name.substr(0, last) : name;
}

bool IsUnder(const std::string& name, const Layer& layer) {
  return absl::StrContains("/" + name, absl::StrCat("/", layer.name, "/"));
}

struct Slot {
  const Layer* layer;
  Weight* weight;
  bool is_trained;         // By the flag of its own layer.
  bool is_trained_within;  // By those of the layers around it too.
};

bool IsFrozen(const Layer& layer) {
  const Json& flag = layer.config["trainable"];
  return !flag.is_null() && !flag.is_true();
}

// In Keras 2 each layer puts its trained weights first, and a frozen one then hands them all on as
// not trained.
void HandOn(std::span<Slot> slots, bool is_trained) {
  std::ranges::stable_partition(slots, &Slot::is_trained);
  for (Slot& slot : slots) slot.is_trained &= is_trained;
}

// What one layer of the model holds at any depth.
struct Contents {
  void Add(Layer& layer, bool is_within_trained) {
    if (!seen.insert(&layer).second) return;
    if (layer.def == nullptr && !layer.graph && !layer.is_operation) unknown.push_back(&layer);
    const bool is_trained = !IsFrozen(layer);
    is_within_trained &= is_trained;
    const auto start = std::ssize(slots);
    for (Weight& weight : layer.weights) {
      if (weight.def == nullptr) continue;
      slots.push_back({&layer, &weight, weight.is_trained && is_trained,
                       weight.is_trained && is_within_trained});
      level_by_level.push_back(slots.back());
      with_guesses.push_back(slots.back());
    }
    for (const Layer::Child& child : layer.children) Add(*child.layer, is_within_trained);
    HandOn(std::span(level_by_level).subspan(start), is_trained);
    const bool seems_frozen = layer.config["trainable"].is_null() &&
                              std::ranges::any_of(layer.children, [](const auto& child) {
                                return IsFrozen(*child.layer);
                              });
    HandOn(std::span(with_guesses).subspan(start), is_trained && !seems_frozen);
  }

  std::vector<Slot> slots;
  std::vector<Slot> level_by_level;  // As Keras 2 lists them.
  // The same if a model that does not say whether it is frozen is, because one of its layers is.
  std::vector<Slot> with_guesses;
  std::vector<Layer*> unknown;
  std::set<const Layer*> seen;
};

Contents ContentsOf(Layer& layer) {
  Contents contents;
  contents.Add(layer, true);
  return contents;
}

// How many names have that of their slot's layer, or -1 if one is plainly another slot's.
int Agreement(const std::vector<Slot>& slots, const Names& names) {
  std::set<std::string_view> kinds;
  for (const Slot& slot : slots) kinds.insert(slot.weight->name);
  int agreement = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::string_view kind = KindOf(names[i]);
    if (kinds.contains(kind) && std::ranges::count(slots[i].weight->def->names, kind) == 0)
      return -1;
    agreement += IsUnder(names[i], *slots[i].layer);
  }
  return agreement;
}

// The trained weights come first. But versions differ in what a frozen model does to the order of
// its layers' weights, and old ones do not save that it is frozen. So the order of the saving
// version holds only if the stored names fit no other better.
absl::StatusOr<std::vector<Slot>> InStoredOrder(const Contents& contents, const Names& names,
                                                const Producer& producer) {
  const auto first = [&](auto is_first) {
    std::vector<Slot> order = contents.slots;
    std::ranges::stable_partition(order, is_first);
    return order;
  };
  std::vector<std::vector<Slot>> orders = {
      contents.level_by_level,
      first(&Slot::is_trained_within),
      first(&Slot::is_trained),
      contents.slots,
      first([](const Slot& slot) { return slot.weight->is_trained; }),
      contents.with_guesses};
  if (producer.version >= 3) std::swap(orders[0], orders[1]);
  const auto agreement = [&](const std::vector<Slot>& order) { return Agreement(order, names); };
  const auto best = std::ranges::max_element(orders, {}, agreement);
  INLET_REQUIRE(agreement(*best) >= 0, "its stored weights are not in the order that it needs");
  return *best;
}

struct Group {
  std::string name;
  std::string path;
  Names weights;
};

// Takes the weights of layers that nothing defines out of the group, where their names tell.
absl::Status TakeUnknown(Hdf5File& file, const Contents& contents, bool keep, Group& group) {
  const bool all_are_its = contents.slots.empty() && contents.unknown.size() == 1;
  for (Layer* layer : contents.unknown) {
    const auto is_its = [&](const std::string& name) {
      return all_are_its || IsUnder(name, *layer);
    };
    layer->weights.clear();
    for (const std::string& name : group.weights) {
      if (!keep || !is_its(name)) continue;
      INLET_ASSIGN_OR_RETURN(Tensor value, file.ReadTensor(group.path + "/" + name));
      layer->weights.push_back({.name = std::string(KindOf(name)), .value = std::move(value)});
    }
    std::erase_if(group.weights, is_its);
  }
  return absl::OkStatus();
}

absl::Status ReadGroup(Hdf5File& file, Group group, bool for_unknown, Layer& layer) {
  const Contents contents = ContentsOf(layer);
  INLET_RETURN_IF_ERROR(TakeUnknown(file, contents, for_unknown, group));
  if (contents.slots.size() != group.weights.size() && !contents.unknown.empty()) {
    return absl::OkStatus();  // Those that are left are an error only if their layer is needed.
  }
  INLET_REQUIRE(contents.slots.size() == group.weights.size(), "it has ", contents.slots.size(),
                " weights, but ", group.weights.size(), " are stored for it");
  INLET_ASSIGN_OR_RETURN(const std::vector<Slot> slots,
                         InStoredOrder(contents, group.weights, layer.producer));
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].weight->def->is_read) continue;
    INLET_ASSIGN_OR_RETURN(slots[i].weight->value,
                           file.ReadTensor(group.path + "/" + group.weights[i]));
  }
  return absl::OkStatus();
}

// Those that hold weights.
absl::StatusOr<std::vector<Group>> ReadGroups(Hdf5File& file, const std::string& root) {
  INLET_ASSIGN_OR_RETURN(const Names layers, ReadList(file, root, "layer_names"));
  std::vector<Group> groups;
  for (const std::string& name : layers) {
    Group group = {name, absl::StrCat(root, "/", name)};
    INLET_ASSIGN_OR_RETURN(group.weights, ReadList(file, group.path, "weight_names"));
    // Some versions store the random generator of an augmentation.
    std::erase_if(group.weights, [](const std::string& w) { return KindOf(w) == "StateVar"; });
    if (!group.weights.empty()) groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace

absl::Status ReadListedWeights(Hdf5File& file, const std::string& root, bool by_name,
                               bool for_unknown, Layer& model) {
  INLET_ASSIGN_OR_RETURN(const std::vector<Group> groups, ReadGroups(file, root));
  std::map<std::string_view, Group> named;
  for (const Group& group : groups) named[group.name] = group;
  std::vector<Layer*> layers;
  std::set<const Layer*> seen;
  bool has_unknown = false;
  for (const Layer::Child& child : model.children) {
    if (!seen.insert(child.layer.get()).second) continue;
    const Contents contents = ContentsOf(*child.layer);
    has_unknown |= !contents.unknown.empty();
    // Before Keras 2.2.3, a Sequential inside another does not save its name.
    by_name &= contents.slots.empty() || named.contains(child.layer->name);
    if (!contents.slots.empty() || !contents.unknown.empty()) layers.push_back(child.layer.get());
  }
  by_name |= has_unknown;  // Whether such a layer has weights is unknown too.
  INLET_REQUIRE(by_name || layers.size() == groups.size(), "the architecture has ", layers.size(),
                " layers with weights, but ", groups.size(), " are stored");
  for (size_t i = 0; i < layers.size(); ++i) {
    const Group& group = by_name ? named[layers[i]->name] : groups[i];
    INLET_RETURN_IF_ERROR(
        WithContext(ReadGroup(file, group, for_unknown, *layers[i]), Quoted(layers[i]->name)));
    named.erase(layers[i]->name);
  }
  // A class of the user's may have weights where the built-in one of that name has none.
  INLET_REQUIRE(!by_name || named.empty(), "weights are stored for ", Quoted(named.begin()->first),
                ", but the architecture has no such layer that takes any");
  return absl::OkStatus();
}

}  // namespace inlet::keras
