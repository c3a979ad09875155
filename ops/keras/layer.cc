#include "ops/keras/layer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace inlet::keras {

std::string Weight::FullName() const {
  return def == nullptr || def->path.empty() ? name : absl::StrCat(def->path, "/", name);
}

const Layer* Layer::FindChild(std::string_view attribute) const {
  for (const Child& child : children) {
    if (child.attribute == attribute) return child.layer.get();
  }
  return nullptr;
}

DType Layer::ComputeDType() const {
  return ParseDType(absl::StripPrefix(PolicyName(config["dtype"]), "mixed_"))
      .value_or(DType::kFloat32);
}

std::string_view PolicyName(const Json& policy) {
  return policy.is_dict() ? policy["config"]["name"].text : policy.text;
}

std::shared_ptr<const Json> PlainArguments(Json first, Json mask) {
  Json arguments, keywords;
  if (!mask.is_null()) keywords.Set("mask", std::move(mask));
  arguments.Set("args", Json::List({std::move(first)}));
  arguments.Set("kwargs", std::move(keywords));
  return std::make_shared<const Json>(std::move(arguments));
}

}  // namespace inlet::keras
