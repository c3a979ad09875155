#include "tools/json/values.h"

#include <cmath>
#include <complex>

#include "absl/strings/str_cat.h"
#include "support/elements.h"
#include "tools/json/strings.h"

namespace inlet::json {
namespace {

// Larger tensors are elided.
constexpr int64_t kMostElements = 64;

// JSON has no words for NaN and the infinities.
Json FloatJson(double value) {
  return std::isfinite(value) ? Json(value) : Json(absl::StrCat(value));
}

Json ElementJson(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) return StringJson(tensor.StringAt(index));
  if (dtype == DType::kBool) return tensor.IntAt(index) != 0;
  if (IsSigned(dtype)) return tensor.IntAt(index);
  if (IsUnsigned(dtype)) return static_cast<uint64_t>(tensor.IntAt(index));
  const std::complex<double> value = ComplexAt(tensor, index);
  if (IsFloat(dtype)) return FloatJson(value.real());
  return Json::array({FloatJson(value.real()), FloatJson(value.imag())});
}

Json TensorJson(const Tensor& tensor) {
  Json json = {{"dtype", DTypeJson(tensor.dtype())},
               {"shape", Ints(tensor.shape().begin(), tensor.shape().end())}};
  if (tensor.size() <= kMostElements) {
    Json& values = json["values"] = Json::array();
    for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(ElementJson(tensor, i));
  } else if (tensor.is_splat()) {
    json["repeated"] = ElementJson(tensor, 0);
  }
  return json;
}

}  // namespace

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json DTypeJson(DType dtype) { return dtype == DType::kUnknown ? Json() : Json(DTypeName(dtype)); }

Json ShapeJson(const PartialShape& shape) { return shape ? Json(*shape) : Json(); }

Json AttributeJson(const Attribute& attribute) {
  using enum Attribute::Kind;
  // clang-format off
  switch (attribute.kind()) {
    case kBool: return attribute.b();
    case kInt: return attribute.i();
    case kFloat: return FloatJson(attribute.f());
    case kString: return attribute.s();
    case kDType: return DTypeJson(attribute.dtype());
    case kShape: return attribute.shape() ? ShapeJson(attribute.shape()) : Json("?");
    case kTensor: return TensorJson(attribute.tensor());
    case kInts: return attribute.ints();
    case kFloats: return Map(attribute.floats(), FloatJson);
    case kStrings: return attribute.strings();
    case kDTypes: return Map(attribute.dtypes(), DTypeJson);
    case kShapes: return Map(attribute.shapes(), AttributeJson);
  }
  // clang-format on
  return nullptr;
}

}  // namespace inlet::json
