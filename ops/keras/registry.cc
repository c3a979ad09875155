#include "ops/keras/registry.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace inlet::keras {
namespace {

using Words = std::vector<std::string_view>;
using TwoWords = std::pair<std::string_view, std::string_view>;

constinit std::mutex registry_mutex;
constinit const Registration* pending = nullptr;

Words Split(std::string_view text, std::string_view separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

// The entries between a pair of brackets.
Words Section(std::string_view signature, char open, char close) {
  const size_t start = signature.find(open);
  if (start == std::string_view::npos) return {};
  return Split(signature.substr(start + 1, signature.find(close) - start - 1), ", ");
}

Json ParseDefault(std::string_view text) {
  if (text == "true" || text == "false") return Json::Bool(text == "true");
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return Json::Int(integer);
  if (double number = 0; absl::SimpleAtod(text, &number)) return Json::Float(number);
  if (!absl::ConsumePrefix(&text, "'")) return {};
  return Json::String(std::string(absl::StripSuffix(text, "'")));
}

void AddParameters(const Words& entries, LayerDef& def) {
  for (std::string_view entry : entries) {
    if (entry == "...") {
      def.ignores_others = true;
      continue;
    }
    LayerDef::Parameter& parameter = def.parameters.emplace_back();
    parameter.is_ignored = absl::ConsumePrefix(&entry, "~");
    parameter.is_variadic = absl::ConsumeSuffix(&entry, "...");
    const TwoWords sides = absl::StrSplit(entry, " = ");
    parameter.names = Split(sides.first, "|");
    if (parameter.is_ignored || !sides.second.empty()) {
      parameter.default_value = ParseDefault(sides.second);
    }
  }
}

LayerDef::WeightDef ParseWeight(std::string_view entry) {
  LayerDef::WeightDef weight;
  weight.is_trained = !absl::ConsumePrefix(&entry, "const ");
  weight.is_read = !absl::ConsumePrefix(&entry, "~");
  const TwoWords sides = absl::StrSplit(entry, " if ");
  const size_t slash = sides.first.rfind('/');
  if (slash != std::string_view::npos) weight.path = sides.first.substr(0, slash);
  weight.names = Split(sides.first.substr(slash + 1), "|");
  weight.condition = sides.second;
  return weight;
}

LayerDef Parse(const Registration& registration) {
  LayerDef def{.registration = &registration, .names = Split(registration.names, " ")};
  const TwoWords sides = absl::StrSplit(registration.signature, absl::MaxSplits(" # ", 1));
  AddParameters(Section(sides.first, '(', ')'), def);
  def.argument_count = def.parameters.size();
  AddParameters(Section(sides.first, '{', '}'), def);
  // A default may hold brackets too.
  const std::string_view last = sides.first.substr(sides.first.find_last_of(")}") + 1);
  for (const std::string_view entry : Section(last, '[', ']')) {
    def.weights.push_back(ParseWeight(entry));
  }
  def.limit = sides.second;
  return def;
}

struct Registry {
  std::deque<LayerDef> defs;
  std::map<std::pair<Registration::Owner, std::string_view>, const LayerDef*> by_name;
};

// Signatures are parsed when a model first needs one. The caller holds the mutex.
const Registry& UpToDateRegistry() {
  static auto* const registry = new Registry();
  for (; pending != nullptr; pending = pending->next) {
    const LayerDef& def = registry->defs.emplace_back(Parse(*pending));
    for (const std::string_view name : def.names) registry->by_name[{pending->owner, name}] = &def;
  }
  return *registry;
}

// What every layer may have, and what only training uses.
bool IsCommon(std::string_view key) {
  static constexpr std::string_view kKeys[] = {
      "name", "trainable", "dtype", "batch_input_shape", "batch_shape", "seed", "training", "mask"};
  return std::ranges::count(kKeys, key) > 0 || key.ends_with("_initializer") ||
         key.ends_with("_regularizer") || key.ends_with("_constraint");
}

}  // namespace

Registration::Registration(std::string_view names, std::string_view signature, Lower lower,
                           std::string_view variant, Owner owner)
    : names(names), signature(signature), lower(lower), variant(variant), owner(owner) {
  const std::lock_guard lock(registry_mutex);
  next = std::exchange(pending, this);
}

int LayerDef::FindParameter(std::string_view name) const {
  for (int i = 0; i < std::ssize(parameters); ++i) {
    for (const std::string_view spelling : parameters[i].names) {
      if (spelling == name) return i;
    }
  }
  return -1;
}

bool LayerDef::Accepts(std::string_view key, const Json& value) const {
  return ignores_others || value.is_null() || FindParameter(key) >= 0 || IsCommon(key);
}

bool LayerDef::Holds(const WeightDef& weight, const Json& config) const {
  const auto holds = [&](std::string_view term) {
    const bool is_negated = absl::ConsumePrefix(&term, "!");
    const TwoWords sides = absl::StrSplit(term, '=');
    Json value = config[sides.first];
    if (const int index = FindParameter(sides.first); value.is_null() && index >= 0) {
      value = parameters[index].default_value.value_or(Json());
    }
    if (sides.second.empty()) return value.is_true() != is_negated;
    return (sides.second == (value.is_null() ? "null" : value.text)) != is_negated;
  };
  if (absl::StrContains(weight.condition, " or ")) {
    return std::ranges::any_of(Split(weight.condition, " or "), holds);
  }
  return std::ranges::all_of(Split(weight.condition, " and "), holds);
}

const LayerDef* FindLayer(std::string_view name, Registration::Owner owner) {
  const std::lock_guard lock(registry_mutex);
  const auto& by_name = UpToDateRegistry().by_name;
  const auto found = by_name.find({owner, name});
  return found == by_name.end() ? nullptr : found->second;
}

std::vector<const LayerDef*> AllLayers() {
  const std::lock_guard lock(registry_mutex);
  std::vector<const LayerDef*> all;
  for (const LayerDef& def : UpToDateRegistry().defs) all.push_back(&def);
  std::ranges::sort(all, {}, [](const LayerDef* def) { return def->registration->names; });
  return all;
}

}  // namespace inlet::keras
