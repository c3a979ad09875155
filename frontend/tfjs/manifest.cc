#include "frontend/tfjs/manifest.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>

#include "ir/status.h"
#include "support/model_folder.h"

namespace inlet::tfjs {
namespace {

// The shards of one group, read from start to end as if they were one file.
class Shards {
 public:
  absl::Status Add(const std::string& main_file, const std::string& path) {
    INLET_REQUIRE(!main_file.empty(), "the weights are in files, which a model in memory lacks");
    const std::filesystem::path folder = std::filesystem::path(main_file).parent_path();
    INLET_ASSIGN_OR_RETURN(files_.emplace_back(), OpenModelFile(main_file, folder / path));
    left_ += std::ssize(files_.back()->bytes());
    return absl::OkStatus();
  }

  absl::Status Skip(int64_t size) {
    INLET_RETURN_IF_ERROR(Require(size));
    Advance(size, nullptr);
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Take(DType dtype, const Shape& shape) {
    const int64_t size = *ElementCount(shape) * ByteSize(dtype);
    INLET_RETURN_IF_ERROR(Require(size));
    while (size > 0 && Rest().empty()) ++current_, offset_ = 0;
    if (size > 0 && size <= std::ssize(Rest())) {
      const auto view = Tensor::View(dtype, shape, Rest().substr(0, size), files_[current_]);
      Advance(size, nullptr);
      return view;
    }
    INLET_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(dtype, shape));
    Advance(size, copy.mutable_bytes());
    return copy;
  }

  // A shard that is too short or too long shifts every weight after it, so the sum must be exact.
  absl::Status CheckEnd() const {
    INLET_REQUIRE(left_ == 0, Describe(), " ", left_, " bytes more than the manifest lists");
    return absl::OkStatus();
  }

 private:
  std::string_view Rest() const { return files_[current_]->bytes().substr(offset_); }

  std::string Describe() const {
    if (files_.empty()) return "a group with no shards has";
    const std::string last = Printable(files_.back()->path());
    if (files_.size() == 1) return last + " has";
    return absl::StrCat("the shards from ", Printable(files_[0]->path()), " to ", last, " have");
  }

  absl::Status Require(int64_t size) const {
    if (size <= left_) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(Describe(), " ", size - left_,
                                            " bytes too few for it; is a download cut short?"));
  }

  void Advance(int64_t size, char* out) {
    left_ -= size;
    while (size > 0) {
      while (Rest().empty()) ++current_, offset_ = 0;
      const std::string_view part = Rest().substr(0, size);
      if (out != nullptr) out = std::ranges::copy(part, out).out;
      offset_ += part.size();
      size -= std::ssize(part);
    }
  }

  std::vector<std::shared_ptr<const MappedFile>> files_;
  size_t current_ = 0, offset_ = 0;
  int64_t left_ = 0;
};

absl::StatusOr<Tensor> Dequantize(const Tensor& stored, const Json& quantization, DType dtype) {
  const bool is_half = stored.dtype() == DType::kFloat16;
  INLET_REQUIRE(dtype == DType::kFloat32 || dtype == DType::kInt32, dtype, " cannot be quantized");
  INLET_REQUIRE(is_half || (quantization["scale"].is_number() && quantization["min"].is_number()),
                "its quantization has no scale and min");
  const double scale = is_half ? 1 : quantization["scale"].number;
  const double least = is_half ? 0 : quantization["min"].number;
  INLET_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(dtype, stored.shape()));
  for (int64_t i = 0; i < stored.size(); ++i) {
    const double value = is_half ? stored.DoubleAt(i) : stored.DoubleAt(i) * scale + least;
    if (dtype == DType::kFloat32) {
      values.mutable_data<float>()[i] = static_cast<float>(value);
    } else {
      // JavaScript rounds halves up.
      values.mutable_data<int32_t>()[i] =
          static_cast<int32_t>(std::llrint(std::floor(value + 0.5)));
    }
  }
  return values;
}

// Each follows its length.
absl::StatusOr<std::vector<std::string>> TakeStrings(Shards& shards, int64_t count) {
  std::vector<std::string> strings;
  for (int64_t i = 0; i < count; ++i) {
    INLET_ASSIGN_OR_RETURN(const Tensor length, shards.Take(DType::kUInt32, {}));
    INLET_ASSIGN_OR_RETURN(const Tensor text, shards.Take(DType::kUInt8, {length.IntAt(0)}));
    strings.emplace_back(text.bytes());
  }
  return strings;
}

absl::Status ReadWeight(const Json& entry, Shards& shards, StoredWeights& weights) {
  StoredWeight weight;
  for (const Json& size : entry["shape"].items)
    weight.shape.push_back(size.is_int() ? size.integer : -1);
  const std::optional<int64_t> count = ElementCount(weight.shape);
  INLET_REQUIRE(count, "no tensor has the shape ", entry["shape"].Excerpt());
  const Json& quantization = entry["quantization"];
  const DType dtype = ParseDType(entry["dtype"].text).value_or(DType::kUnknown);
  const DType stored = quantization.is_dict()
                           ? ParseDType(quantization["dtype"].text).value_or(DType::kUnknown)
                           : dtype;
  if (dtype == DType::kString) {
    INLET_ASSIGN_OR_RETURN(weight.strings, TakeStrings(shards, *count));
  } else {
    INLET_REQUIRE(IsNumeric(dtype) && IsNumeric(stored), "its dtype is unknown");
    if (entry["group"].text == "optimizer") return shards.Skip(*count * ByteSize(stored));
    // A bool is any byte but zero.
    INLET_ASSIGN_OR_RETURN(
        weight.tensor, shards.Take(stored == DType::kBool ? DType::kUInt8 : stored, weight.shape));
    if (quantization.is_dict()) {
      INLET_ASSIGN_OR_RETURN(weight.tensor, Dequantize(weight.tensor, quantization, dtype));
    } else if (dtype == DType::kBool) {
      weight.tensor = Tensor::FromInts(dtype, weight.shape, weight.tensor.ToInts());
    }
  }
  INLET_REQUIRE(weights.emplace(entry["name"].text, std::move(weight)).second,
                "it is listed twice");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StoredWeights> ReadManifest(const Json& manifest, const std::string& main_file) {
  StoredWeights weights;
  std::set<std::filesystem::path> seen;
  for (const Json& group : manifest.items) {
    if (group["weights"].items.empty()) continue;
    Shards shards;
    for (const Json& path : group["paths"].items) {
      // Otherwise a small model could stand for any amount of memory.
      INLET_REQUIRE(seen.insert(std::filesystem::path(path.text).lexically_normal()).second,
                    "the shard ", Quoted(path.text), " is listed twice");
      INLET_RETURN_IF_ERROR(shards.Add(main_file, path.text));
    }
    for (const Json& entry : group["weights"].items) {
      INLET_RETURN_IF_ERROR(
          WithContext(ReadWeight(entry, shards, weights), "weight " + Quoted(entry["name"].text)));
    }
    INLET_RETURN_IF_ERROR(shards.CheckEnd());
  }
  return weights;
}

}  // namespace inlet::tfjs
