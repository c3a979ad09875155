#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "frontend/keras/weights.h"
#include "ir/status.h"

namespace inlet::keras {
namespace {

// As Keras does it: "Conv2DTranspose" gives "conv2d_transpose", and "PReLU" gives "p_re_lu".
std::string SnakeCase(std::string_view name) {
  if (name == "GroupQueryAttention") return "grouped_query_attention";  // Its name in Python.
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i > 0 && absl::ascii_isupper(name[i]) &&
                             (absl::ascii_islower(name[i - 1]) ||
                              (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
    if (starts_word) snake += '_';
    snake += absl::ascii_tolower(name[i]);
  }
  return snake;
}

// Versions differ in the attribute that holds a list of layers.
std::vector<std::string> SpellingsOfPath(const std::string& path) {
  std::vector<std::string> paths;
  for (const char* list : {"/layers/", "/_layer_checkpoint_dependencies/", "/_pipeline_layers/"}) {
    paths.push_back(absl::StrReplaceAll("/" + path, {{"/layers/", list}}).substr(1));
  }
  return paths;
}

class NestedReader {
 public:
  NestedReader(Hdf5File& file, const AssetSource& assets, bool for_unknown)
      : file_(file), assets_(assets), for_unknown_(for_unknown) {}

  // `path` is empty or ends in "/". The layer "dense_7" may be at "layers/dense_1/", if it is the
  // second Dense in its list.
  absl::Status Read(Layer& layer, const std::string& path) {
    if (!visited_.insert(&layer).second) return absl::OkStatus();
    const absl::Status own = layer.def != nullptr ? ReadOwn(layer, path) : ReadUnknown(layer, path);
    INLET_RETURN_IF_ERROR(WithContext(own, Quoted(layer.name)));
    stored_.emplace(layer.name, Stored{&layer, path});
    std::map<std::string, int> uses;
    std::map<std::string, bool> twins_are_shared;
    for (size_t i = 0; i < layer.children.size(); ++i) {
      const auto& [attribute, child] = layer.children[i];
      if (child->is_operation) continue;
      std::string place = absl::StrCat(path, attribute, "/");
      if (attribute == "layers" || attribute == "cells") {
        const std::string name = SnakeCase(child->class_name);
        // A shared layer is stored where it first occurs, and Keras 2 does not count it again.
        const Stored* twin = layer.producer.version < 3 ? FindTwin(*child) : nullptr;
        if (twin != nullptr && !twins_are_shared.contains(name)) {
          const int stored = uses[name] + CountWithoutTwins(layer, i);
          twins_are_shared[name] = !FindVariables(PlaceInList(place, name, stored), "").ok();
        }
        place = twin != nullptr && twins_are_shared[name] ? twin->path
                                                          : PlaceInList(place, name, uses[name]++);
      }
      INLET_RETURN_IF_ERROR(Read(*child, place));
    }
    return absl::OkStatus();
  }

 private:
  struct Stored {
    const Layer* layer;
    std::string path;
  };

  static std::string PlaceInList(const std::string& list, const std::string& name, int index) {
    return index == 0 ? absl::StrCat(list, name, "/") : absl::StrCat(list, name, "_", index, "/");
  }

  // An earlier layer that this may be. The architecture does not reliably mark a shared layer,
  // which then shows only by not being stored again.
  const Stored* FindTwin(const Layer& layer) const {
    const auto first = stored_.find(layer.name);
    const bool fits = first != stored_.end() && first->second.layer->type == layer.type;
    return fits ? &first->second : nullptr;
  }

  // Of the children from `first` on that have its class.
  int CountWithoutTwins(const Layer& parent, size_t first) const {
    const std::string& name = parent.children[first].layer->class_name;
    return static_cast<int>(std::count_if(
        parent.children.begin() + first, parent.children.end(), [&](const Layer::Child& child) {
          return child.layer->class_name == name && FindTwin(*child.layer) == nullptr;
        }));
  }

  // The group "vars" of the sublayer `inner` of the layer at `path`, and the number of its entries.
  absl::StatusOr<std::pair<std::string, int64_t>> FindVariables(const std::string& path,
                                                                std::string_view inner) {
    std::vector<std::string> places;
    for (const std::string& base : SpellingsOfPath(path)) {
      if (inner.empty()) {
        places.push_back(base.substr(0, base.size() - 1));
      } else {
        places.insert(places.end(), {absl::StrCat(base, inner), absl::StrCat(base, "_", inner)});
      }
    }
    // On Windows, some versions made one name of the whole path.
    for (const char* separator : {"/", "\\"}) {
      for (const std::string& place : places) {
        const std::string group = absl::StrReplaceAll(place, {{"/", separator}}) + "/vars";
        const absl::StatusOr<int64_t> count = file_.CountEntries(group);
        if (count.ok()) return std::pair(group, *count);
        if (!absl::IsNotFound(count.status())) return count.status();
      }
    }
    return absl::NotFoundError(absl::StrCat("its weights are not stored at ", Quoted(places[0])));
  }

  absl::Status ReadOwn(Layer& layer, const std::string& path) {
    if (layer.def->FindParameter("vocabulary") >= 0) return ReadVocabulary(layer, path);
    // An adapter is already a part of the stored kernel.
    std::erase_if(layer.weights, [](const Weight& weight) { return weight.def->names.empty(); });
    if (std::ranges::none_of(layer.weights, [](const Weight& w) { return w.def->is_read; })) {
      return absl::OkStatus();
    }
    std::map<std::string_view, std::vector<Weight*>> by_sublayer;
    for (Weight& weight : layer.weights) by_sublayer[weight.def->path].push_back(&weight);
    for (const auto& [sublayer, weights] : by_sublayer) {
      const auto found = FindVariables(path, sublayer);
      if (absl::IsNotFound(found.status()) && CopyFromTwin(layer)) return absl::OkStatus();
      INLET_ASSIGN_OR_RETURN(const auto variables, found);
      INLET_REQUIRE(variables.second == std::ssize(weights), "it has ", weights.size(),
                    " weights, but ", variables.second, " are stored at ", Quoted(variables.first));
      for (size_t i = 0; i < weights.size(); ++i) {
        if (!weights[i]->def->is_read) continue;
        INLET_ASSIGN_OR_RETURN(weights[i]->value,
                               file_.ReadTensor(absl::StrCat(variables.first, "/", i)));
      }
    }
    return absl::OkStatus();
  }

  // What a lookup layer was adapted to. If it is missing, only a model that needs the layer fails.
  absl::Status ReadVocabulary(Layer& layer, const std::string& path) {
    if (!layer.config["vocabulary"].is_null()) return absl::OkStatus();
    for (const std::string& base : SpellingsOfPath(path)) {
      const absl::StatusOr<Bytes> text = assets_(absl::StrCat("assets/", base, "vocabulary.txt"));
      if (absl::IsNotFound(text.status())) continue;
      INLET_RETURN_IF_ERROR(text.status());
      INLET_ASSIGN_OR_RETURN(Tensor lines, Tensor::View(DType::kUInt8, {std::ssize(text->view())},
                                                        text->view(), text->owner()));
      layer.weights.push_back({.name = "vocabulary", .value = std::move(lines)});
      if (const auto variables = FindVariables(path, ""); variables.ok() && variables->second > 0) {
        INLET_ASSIGN_OR_RETURN(Tensor idf, file_.ReadTensor(variables->first + "/idf_weights"));
        layer.weights.push_back({.name = "idf_weights", .value = std::move(idf)});
      }
      return absl::OkStatus();
    }
    if (layer.producer.version >= 3 && FindTwin(layer) != nullptr) {
      layer.weights = FindTwin(layer)->layer->weights;
    }
    return absl::OkStatus();
  }

  // Keras 3 leaves the later places of a shared layer empty.
  bool CopyFromTwin(Layer& layer) const {
    if (layer.producer.version < 3 || !stored_.contains(layer.name)) return false;
    const Layer& twin = *stored_.at(layer.name).layer;
    if (twin.def != layer.def || twin.weights.size() != layer.weights.size()) return false;
    layer.weights = twin.weights;
    return true;
  }

  absl::Status ReadUnknown(Layer& layer, const std::string& path) {
    if (layer.graph || !for_unknown_) return absl::OkStatus();
    INLET_ASSIGN_OR_RETURN(const std::vector<std::string> entries, file_.ListDescendants(path));
    for (const std::string& entry : entries) {
      if (!absl::StrContains("/" + entry, "/vars/")) continue;
      INLET_ASSIGN_OR_RETURN(Tensor value, file_.ReadTensor(path + entry));
      layer.weights.push_back({.name = entry, .value = std::move(value)});
    }
    return absl::OkStatus();
  }

  Hdf5File& file_;
  const AssetSource& assets_;
  bool for_unknown_;
  std::set<const Layer*> visited_;
  std::map<std::string_view, Stored> stored_;  // The first layer of each name.
};

}  // namespace

absl::Status ReadNestedWeights(Hdf5File& file, const AssetSource& assets, bool for_unknown,
                               Layer& model) {
  return NestedReader(file, assets, for_unknown).Read(model, "");
}

}  // namespace inlet::keras
