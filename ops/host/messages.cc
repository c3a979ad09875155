// TensorFlow's messages, read straight from protobuf's wire format. With field numbers:
//
//   Example          {1: Map of Feature}
//   SequenceExample  {1: Map of Feature, 2: Map of FeatureList}
//   Map              {1: repeated {1: key, 2: value}}
//   FeatureList      {1: repeated Feature}
//   Feature          {1: List of bytes} or {2: List of float} or {3: List of int64}
//   List             {1: repeated element}

#include <algorithm>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "ops/host/kernels.h"
#include "ops/host/linked_kernel.h"

namespace inlet::host {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

struct Field {
  uint64_t number;
  uint64_t type;
  std::string_view content;  // Without the tag and any length.
};

absl::Status Malformed() { return Invalid("it is not a serialized tf.Example or SequenceExample"); }

bool TakeVarint(std::string_view& rest, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

absl::Status ForEachField(std::string_view rest,
                          absl::FunctionRef<absl::Status(const Field&)> visit) {
  while (!rest.empty()) {
    uint64_t tag = 0;
    if (!TakeVarint(rest, tag) || tag < 8) return Malformed();
    const uint64_t type = tag & 7;
    uint64_t size = type == kFixed64 ? 8 : 4;
    if (type == kVarint) {
      std::string_view after = rest;
      if (!TakeVarint(after, size)) return Malformed();
      size = rest.size() - after.size();
    } else if (type == kDelimited ? !TakeVarint(rest, size)
                                  : type != kFixed64 && type != kFixed32) {
      return Malformed();
    }
    if (size > rest.size()) return Malformed();
    INLET_RETURN_IF_ERROR(visit({tag >> 3, type, rest.substr(0, size)}));
    rest.remove_prefix(size);
  }
  return absl::OkStatus();
}

// The same for just the messages in the field `number`.
absl::Status ForEachMessage(std::string_view message, uint64_t number,
                            absl::FunctionRef<absl::Status(std::string_view)> visit) {
  return ForEachField(message, [&](const Field& field) {
    if (field.number != number) return absl::OkStatus();
    return field.type == kDelimited ? visit(field.content) : Malformed();
  });
}

absl::Status InRow(const absl::Status& status, std::string_view key, int64_t row) {
  if (status.ok()) return status;
  return WithContext(status, absl::StrCat("feature ", Quoted(key), " of row ", row));
}

absl::Status InferFindFeatures(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));  // C1
  const Dims dims = {std::ssize(FindFeatures(c.attrs()).keys()), c.operand(0).dim(0)};
  INLET_RETURN_IF_ERROR(c.Result({DType::kString, dims}));
  return c.Result({DType::kBool, dims});
}

absl::Status EvaluateFindFeatures(KernelContext& c) {
  const std::vector<std::string>& keys = FindFeatures(c.attrs()).keys();
  const bool lists = FindFeatures(c.attrs()).lists();
  absl::flat_hash_map<std::string_view, int64_t> places;
  for (const std::string& key : keys) {
    INLET_REQUIRE(places.try_emplace(key, places.size()).second, Quoted(key), " is listed twice");
  }
  INLET_ASSIGN_OR_RETURN(Tensor* const features, c.Allocate(0));
  INLET_ASSIGN_OR_RETURN(Tensor* const found, c.Allocate(1));
  int64_t row = 0, bytes = 0;
  const auto read_entry = [&](std::string_view entry) -> absl::Status {
    std::string_view key, value;
    INLET_RETURN_IF_ERROR(ForEachField(entry, [&](const Field& field) {
      if (field.number <= 2) (field.number == 1 ? key : value) = field.content;
      return field.type == kDelimited ? absl::OkStatus() : Malformed();
    }));
    const auto place = places.find(key);
    if (place == places.end()) return absl::OkStatus();
    const int64_t index = place->second * features->dim(1) + row;
    // TensorFlow would take the earlier one for a dense feature, and the later for a sparse one.
    INLET_REQUIRE(lists || !value.empty() || features->StringAt(index).empty(), "it has feature ",
                  Quoted(key), " first with a value and then without");
    features->mutable_data<String>()[index] = String(std::string(value));
    found->mutable_data<bool>()[index] = true;
    return c.CheckBytes(bytes += std::ssize(value));
  };
  for (; row < c.operand(0).size(); ++row) {
    const absl::Status status =
        ForEachMessage(c.operand(0).StringAt(row), lists ? 2 : 1,
                       [&](std::string_view map) { return ForEachMessage(map, 1, read_entry); });
    if (!status.ok()) return WithContext(status, absl::StrCat("row ", row));
  }
  return absl::OkStatus();
}

absl::Status EvaluateFeatureSteps(KernelContext& c) {
  StringList steps(c);
  Ints splits = {0};
  for (int64_t row = 0; row < c.operand(0).size(); ++row) {
    INLET_RETURN_IF_ERROR(
        InRow(ForEachMessage(c.operand(0).StringAt(row), 1,
                             [&](std::string_view step) { return steps.Add(step); }),
              FeatureSteps(c.attrs()).key(), row));
    splits.push_back(steps.size());
  }
  c.SetResult(0, steps.Finish({splits.back()}));
  c.SetResult(1, IntVector(splits));
  return absl::OkStatus();
}

// In the order of a Feature's fields.
constexpr DType kFeatureKinds[] = {DType::kString, DType::kFloat32, DType::kInt64};

absl::Status CheckFeatureDType(DType dtype) {
  INLET_REQUIRE(std::ranges::count(kFeatureKinds, dtype) > 0, "no feature holds ", dtype);
  return absl::OkStatus();
}

// The values of one Feature after another.
class FeatureValues {
 public:
  FeatureValues(const KernelContext& c, DType dtype) : c_(c), dtype_(dtype), strings_(c) {}

  int64_t size() const { return strings_.size() + std::ssize(numbers_) / ByteSize(dtype_); }

  absl::Status Read(std::string_view feature) {
    return ForEachField(feature, [&](const Field& list) {
      if (list.number > 3 || list.type != kDelimited) return Malformed();
      const DType kind = kFeatureKinds[list.number - 1];
      INLET_REQUIRE(kind == dtype_, "it holds ", kind, ", but must hold ", dtype_);
      return ForEachField(list.content, [&](const Field& field) { return Add(field); });
    });
  }

  absl::Status AddAll(const Tensor& values) {
    if (dtype_ != DType::kString) return AddNumbers(values.bytes());
    for (const String& text : values.data<String>())
      INLET_RETURN_IF_ERROR(strings_.Add(text.view()));
    return absl::OkStatus();
  }

  absl::Status Finish(KernelContext& c, Shape shape) {
    if (dtype_ == DType::kString) {
      c.SetResult(0, strings_.Finish(std::move(shape)));
      return absl::OkStatus();
    }
    INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0, std::move(shape)));
    numbers_.copy(result->mutable_bytes(), numbers_.size());
    return absl::OkStatus();
  }

 private:
  // A packed list of numbers has the same content as its elements have one by one.
  absl::Status Add(const Field& field) {
    const WireType single = dtype_ == DType::kString  ? kDelimited
                            : dtype_ == DType::kInt64 ? kVarint
                                                      : kFixed32;
    if (field.number != 1 || (field.type != kDelimited && field.type != single)) return Malformed();
    if (dtype_ == DType::kString) return strings_.Add(field.content);
    if (dtype_ == DType::kFloat32) {
      return field.content.size() % 4 == 0 ? AddNumbers(field.content) : Malformed();
    }
    for (std::string_view rest = field.content; !rest.empty();) {
      uint64_t number = 0;
      if (!TakeVarint(rest, number)) return Malformed();
      INLET_RETURN_IF_ERROR(AddNumbers({reinterpret_cast<const char*>(&number), sizeof(number)}));
    }
    return absl::OkStatus();
  }

  absl::Status AddNumbers(std::string_view bytes) {
    numbers_ += bytes;
    return c_.CheckBytes(std::ssize(numbers_));
  }

  const KernelContext& c_;
  DType dtype_;
  StringList strings_;
  std::string numbers_;
};

absl::Status InferFixedFeature(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));                     // C1
  INLET_RETURN_IF_ERROR(CheckFeatureDType(c.operand(1).dtype()));  // C2
  const Ints& shape = FixedFeature(c.attrs()).shape();
  const std::optional<int64_t> count = ElementCount(shape);
  INLET_REQUIRE(count, "the feature's shape must be known");  // C3
  const Dim given = c.operand(1).ElementCount();
  INLET_REQUIRE(!given.is_static() || given == 0 || given == *count, "the default has ", given,
                " values, but the feature has ", *count);
  Dims dims = {c.operand(0).dim(0)};
  dims.insert(dims.end(), shape.begin(), shape.end());
  return c.Result({c.operand(1).dtype(), dims});
}

absl::Status EvaluateFixedFeature(KernelContext& c) {
  const FixedFeature fixed(c.attrs());
  const int64_t count = ElementCount(fixed.shape()).value_or(0);
  FeatureValues values(c, c.operand(1).dtype());
  const auto read = [&](std::string_view feature) -> absl::Status {
    const int64_t before = values.size();
    INLET_RETURN_IF_ERROR(feature.empty() ? values.AddAll(c.operand(1)) : values.Read(feature));
    if (values.size() - before == count) return absl::OkStatus();
    INLET_REQUIRE(!feature.empty(), "it is missing, and has no default");
    return Invalid("it has ", values.size() - before, " values, but must have ", count);
  };
  for (int64_t row = 0; row < c.operand(0).size(); ++row) {
    INLET_RETURN_IF_ERROR(InRow(read(c.operand(0).StringAt(row)), fixed.key(), row));
  }
  Shape shape = {c.operand(0).size()};
  shape.insert(shape.end(), fixed.shape().begin(), fixed.shape().end());
  return values.Finish(c, std::move(shape));
}

absl::Status InferRaggedFeature(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckFeatureDType(RaggedFeature(c.attrs()).dtype()));  // C2
  return RaggedResults(c, RaggedFeature(c.attrs()).dtype());                   // C1
}

absl::Status EvaluateRaggedFeature(KernelContext& c) {
  const RaggedFeature ragged(c.attrs());
  FeatureValues values(c, ragged.dtype());
  Ints splits = {0};
  for (int64_t row = 0; row < c.operand(0).size(); ++row) {
    INLET_RETURN_IF_ERROR(InRow(values.Read(c.operand(0).StringAt(row)), ragged.key(), row));
    splits.push_back(values.size());
  }
  c.SetResult(1, IntVector(splits));
  return values.Finish(c, {splits.back()});
}

absl::Status InferParseTensor(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 0, DType::kString));  // C1
  const DType dtype = ParseTensor(c.attrs()).dtype();
  INLET_REQUIRE(IsData(dtype), "no tensor holds ", dtype);
  return c.Result(Type(dtype));
}

}  // namespace

constinit const OpDef kFindFeatures = Define<FindFeatures>(
    "find_features", "features, found", InferFindFeatures, EvaluateFindFeatures,
    R"(Looks up `keys` in serialized `tf.Example` or `tf.SequenceExample` messages. `features[k, i]` is the
serialized `Feature` of `keys[k]` in `x[i]`, or with `lists` its `FeatureList`. Of several, the last
counts. If there is none, it is "" and `found[k, i]` is false.)" INLET_X_IS_STRING_VECTOR R"(
(C2) The `keys` differ.)");

constinit const OpDef kFeatureSteps = Define<FeatureSteps>(
    "feature_steps", "features, splits",
    [](TypeContext& c) { return RaggedResults(c, DType::kString); }, EvaluateFeatureSteps,
    R"(The serialized `Feature` messages of each serialized `FeatureList`. Those of `x[i]` are
`features[splits[i]:splits[i + 1]]`. `key` only names the feature.)" INLET_X_IS_STRING_VECTOR);

constinit const OpDef kFixedFeature = Define<FixedFeature>(
    "fixed_feature", "result", InferFixedFeature, EvaluateFixedFeature,
    R"(Row `i` is the values of the serialized `Feature` in `x[i]`, which must fill `shape`. An empty
string gives `fallback`, or an error if that has no elements. `key` only names the feature.)" INLET_X_IS_STRING_VECTOR
    R"(
(C2) `fallback` holds the feature's dtype: string, float32 or int64.
(C3) `fallback` has as many elements as `shape`, or none.)");

constinit const OpDef kRaggedFeature = Define<RaggedFeature>(
    "ragged_feature", "values, splits", InferRaggedFeature, EvaluateRaggedFeature,
    R"(The values of each serialized `Feature`. Those of `x[i]` are `values[splits[i]:splits[i + 1]]`. `key`
only names the feature.)" INLET_X_IS_STRING_VECTOR R"(
(C2) `dtype` is that of the feature: string, float32 or int64.)");

constinit const OpDef kParseTensor = Define<ParseTensor>(
    "parse_tensor", "result", InferParseTensor,
    [](KernelContext& c) { return LinkedKernel::Run(c, "//frontend"); },
    R"(The tensor in a serialized `TensorProto`, which must be of `dtype`. Its rank is not known.

(C1) `x` is a scalar string.)");

}  // namespace inlet::host
