#include "tools/cli/feeds.h"

#include <algorithm>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "support/mapped_file.h"
#include "support/npy.h"
#include "support/suggest.h"
#include "tools/json/strings.h"

namespace inlet::cli {
namespace {

// Something that can be fed.
struct Slot {
  std::string_view name;
  const Type* type;
  const Variable* variable = nullptr;  // Null for an input.
  const Feed* feed = nullptr;

  bool lacks_value() const {
    return feed == nullptr && (variable == nullptr || (variable->argument && !variable->stored));
  }
};

absl::StatusOr<std::vector<Slot>> FillSlots(const Module& module, const std::vector<Feed>& feeds) {
  std::vector<Slot> slots;
  for (size_t i = 0; i < module.inputs().size(); ++i) {
    slots.push_back({module.input_names()[i], &module.inputs()[i].type()});
  }
  for (const Variable& variable : module.variables()) {
    slots.push_back({variable.name, &variable.type, &variable});
  }
  absl::flat_hash_map<std::string_view, Slot*> by_name;
  for (Slot& slot : slots) by_name.emplace(absl::StripSuffix(slot.name, ":0"), &slot);

  for (const Feed& feed : feeds) {
    Slot*& slot = by_name[absl::StripSuffix(feed.name, ":0")];
    if (slot == nullptr) {
      // An input that goes by a signature's key also answers to its tensor's name.
      const auto input = std::ranges::find(module.inputs(), module.FindTensor(feed.name));
      if (input != module.inputs().end()) slot = &slots[input->index()];
    }
    if (slot == nullptr) {
      Suggester suggester(feed.name);
      for (const Slot& each : slots) suggester.Consider(absl::StripSuffix(each.name, ":0"));
      const std::string hint = suggester.Hint();
      return Invalid("the feed ", Quoted(feed.name), " is neither an input nor a parameter",
                     hint.empty() ? Diagnostic("; ", Hint{Option::kInputs}, " or ",
                                               Hint{Option::kKeepVariables}, " may make it one")
                                  : Diagnostic(hint));
    }
    INLET_REQUIRE(slot->feed == nullptr, Quoted(slot->name), " is fed twice");
    slot->feed = &feed;
  }
  return slots;
}

// Makes values that most models accept: floats in [0, 1), and 0 or 1 for what may be an index
// or is a string.
class RandomTensors {
 public:
  RandomTensors(uint64_t seed, const std::vector<Slot>& slots) : bits_(seed) {
    for (const Slot& slot : slots) {
      if (slot.feed == nullptr) continue;
      const Tensor& value = slot.feed->value;
      for (int axis = 0; axis < value.rank(); ++axis) {
        if (slot.type->dim(axis).is_symbol()) sizes_[slot.type->dim(axis)] = value.dim(axis);
      }
    }
  }

  // A size that no feed tells is 1.
  absl::StatusOr<Tensor> Make(const Type& type, const Limits& limits) {
    INLET_REQUIRE(type.has_rank(), "its rank is unknown; feed it, or give it a shape in ",
                  Hint{Option::kInputs});
    Shape shape;
    for (const Dim dim : type.dims()) {
      shape.push_back(dim.is_static() ? dim.value() : sizes_.try_emplace(dim, 1).first->second);
    }
    const std::optional<int64_t> count = ElementCount(shape);
    INLET_REQUIRE(count && *count * ByteSize(type.dtype()) <= limits.max_allocated_bytes, type,
                  " is past the limit of ", limits.max_allocated_bytes, " bytes for one tensor");
    INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype(), shape));
    if (type.dtype() == DType::kString) {
      for (String& text : tensor.mutable_data<String>()) text = String(absl::StrCat(bits_() & 1));
      return tensor;
    }
    const DType part = RealPart(type.dtype());
    std::vector<double> values;
    for (int64_t done = 0; done < tensor.byte_size(); done += kChunk * ByteSize(part)) {
      values.resize(std::min(kChunk, (tensor.byte_size() - done) / ByteSize(part)));
      for (double& value : values) value = IsFloat(part) ? NextFraction() : bits_() & 1;
      const Tensor chunk = Tensor::FromDoubles(part, {std::ssize(values)}, values);
      std::ranges::copy(chunk.bytes(), tensor.mutable_bytes() + done);
    }
    return tensor;
  }

 private:
  static constexpr int64_t kChunk = 4096;

  // 24 random bits as a number in [0, 1). The standard's distributions differ between libraries.
  double NextFraction() { return (bits_() >> 40) * 0x1p-24; }

  std::mt19937_64 bits_;
  absl::flat_hash_map<Dim, int64_t> sizes_;
};

}  // namespace

absl::StatusOr<Tensor> ReadTensorFile(const std::string& path) {
  if (!absl::EndsWithIgnoreCase(path, ".json")) return ReadNpy(path);
  INLET_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  absl::StatusOr<Tensor> strings = json::ParseStrings(file->bytes());
  INLET_RETURN_IF_ERROR(WithContext(strings.status(), Quoted(path)));
  return strings;
}

Tensor WithAxesOf(const Type& type, Tensor value) {
  if (value.dtype() != DType::kString || value.size() > 0) return value;
  Shape shape = value.shape();
  while (std::ssize(shape) < type.rank()) {
    const Dim size = type.dim(std::ssize(shape));
    shape.push_back(size.is_static() ? size.value() : 0);
  }
  return value.Reshaped(shape);
}

absl::StatusOr<std::vector<Feed>> ReadFeeds(std::string_view list) {
  std::vector<std::pair<std::string, std::string>> files;
  for (const std::string_view item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    if (absl::StrContains(item, '=')) {
      files.push_back(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    } else {
      // An item without a name is the rest of a path that has a comma.
      INLET_REQUIRE(!files.empty() && !files.back().second.ends_with(".npy") &&
                        !files.back().second.ends_with(".json"),
                    "--feeds: expected NAME=FILE.npy or NAME=FILE.json, not ", Quoted(item));
      absl::StrAppend(&files.back().second, ",", item);
    }
  }
  std::vector<Feed> feeds;
  for (const auto& [name, path] : files) {
    INLET_ASSIGN_OR_RETURN(Tensor value, ReadTensorFile(path));
    feeds.push_back({name, std::move(value)});
  }
  return feeds;
}

absl::StatusOr<std::vector<DType>> FeedDTypes(const Module& module,
                                              const std::vector<Feed>& feeds) {
  INLET_ASSIGN_OR_RETURN(const std::vector<Slot> slots, FillSlots(module, feeds));
  std::vector<DType> dtypes(feeds.size());
  for (const Slot& slot : slots) {
    if (slot.feed != nullptr) dtypes[slot.feed - feeds.data()] = slot.type->dtype();
  }
  return dtypes;
}

absl::StatusOr<BoundFeeds> BindFeeds(const Module& module, const std::vector<Feed>& feeds,
                                     std::optional<uint64_t> seed, Evaluator& evaluator) {
  INLET_ASSIGN_OR_RETURN(const std::vector<Slot> slots, FillSlots(module, feeds));
  RandomTensors random(seed.value_or(0), slots);
  std::vector<Tensor> inputs;
  std::vector<std::string> unfed;
  for (const Slot& slot : slots) {
    Tensor value;
    if (slot.feed != nullptr) {
      value = WithAxesOf(*slot.type, slot.feed->value);
    } else if (!slot.lacks_value()) {
      continue;
    } else if (seed) {
      absl::StatusOr<Tensor> made = random.Make(*slot.type, module.limits());
      INLET_RETURN_IF_ERROR(WithContext(made.status(), "no random value for " + Quoted(slot.name)));
      value = *std::move(made);
      unfed.push_back(absl::StrCat(Quoted(slot.name), " ", Type::Of(value)));
    } else {
      unfed.push_back(absl::StrCat(Quoted(slot.name), " ", *slot.type));
      continue;
    }
    if (slot.variable == nullptr) {
      inputs.push_back(std::move(value));
    } else {
      INLET_RETURN_IF_ERROR(evaluator.SetVariable(slot.name, std::move(value)));
    }
  }

  constexpr size_t kMostNames = 8;
  if (unfed.size() > kMostNames) {
    unfed[kMostNames - 1] = absl::StrCat("and ", unfed.size() - kMostNames + 1, " more");
    unfed.resize(kMostNames);
  }
  return BoundFeeds{std::move(inputs), absl::StrJoin(unfed, ", ")};
}

}  // namespace inlet::cli
