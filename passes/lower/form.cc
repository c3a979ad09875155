#include "passes/lower/form.h"

#include <algorithm>

namespace inlet {
namespace {

Type Outside(const Type& type, int first_inner_symbol) {
  if (!type.has_rank()) return type;
  Dims dims = type.dims();
  for (Dim& dim : dims) {
    const auto is_inner = [&](Dim symbol) { return symbol.symbol_id() >= first_inner_symbol; };
    if (std::ranges::any_of(dim.Symbols(), is_inner)) dim = Dim::Unknown();
  }
  return {type.dtype(), dims};
}

Value Take(absl::Span<const Value>& values) {
  const Value first = values.front();
  values.remove_prefix(1);
  return first;
}

}  // namespace

absl::StatusOr<Form> Form::Of(const tf::Object& object) {
  Form form;
  if (object.handle == nullptr) return form;
  if (Is(object, tf::Handle::kBundle)) {
    form.is_bundle_ = true;
    form.is_vector_ = object.handle->bundle.is_vector;
    for (const auto& [key, list] : object.handle->bundle.parts) form.parts_[key] = *list.element;
    return form;
  }
  if (!Is(object, tf::Handle::kList)) {
    return absl::UnimplementedError(
        "a resource that depends on the branch or trip is not supported");
  }
  form.is_list_ = true;
  form.declared_ = object.handle->list.declared;
  form.element_ = object.handle->list.element;
  form.stated_shape_ = object.handle->list.stated_shape;
  return form;
}

Form Form::Joined(const Form& other) const {
  Form form = *this;
  if (is_bundle_) {
    for (const auto& [key, element] : other.parts_) {
      Type& joined = form.parts_.try_emplace(key, element).first->second;
      joined = Join(joined, element);
    }
  }
  if (!is_list_ || !other.is_list_) return form;
  form.declared_ = Join(declared_, other.declared_);
  if (stated_shape_ != other.stated_shape_) form.stated_shape_.reset();
  if (other.element_) form.element_ = element_ ? Join(*element_, *other.element_) : other.element_;
  return form;
}

absl::StatusOr<Form> Form::Widened(const tf::Object& object, int first_inner_symbol) const {
  INLET_ASSIGN_OR_RETURN(const Form other, Of(object));
  INLET_REQUIRE(is_list_ == other.is_list_ && declared_.dtype() == other.declared_.dtype(),
                "a list must stay a list of the same dtype");
  INLET_REQUIRE(is_bundle_ == other.is_bundle_ && is_vector_ == other.is_vector_,
                "a variant must keep its kind and rank");
  Form form = Joined(other);
  for (auto& [key, element] : form.parts_) element = Outside(element, first_inner_symbol);
  form.declared_ = Outside(form.declared_, first_inner_symbol);
  if (!form.element_) return form;
  if (!form.element_->has_rank()) {
    return absl::UnimplementedError("a list whose elements differ in rank is not supported");
  }
  form.element_ = Outside(*form.element_, first_inner_symbol);
  return form;
}

bool Form::Mentions(int first_symbol) const {
  const auto mentions = [&](const auto& part) {
    return Outside(part.second, first_symbol) != part.second;
  };
  return std::ranges::any_of(parts_, mentions) || Outside(declared_, first_symbol) != declared_ ||
         (element_ && Outside(*element_, first_symbol) != *element_);
}

void Form::Flatten(const tf::Object& object, core::Builder& builder, Values& values) const {
  if (is_bundle_) {
    for (const auto& [key, element] : parts_) {
      const tf::List part = ConformedPart(builder, object.handle->bundle, key, element);
      values.insert(values.end(), {part.buffer, part.sizes});
    }
    return values.push_back(object.handle->bundle.length);
  }
  if (!is_list_) return values.push_back(object.value);
  if (!element_) return values.push_back(object.handle->list.length);
  const tf::List list = tf::ListBuilder(builder).Conform(object.handle->list, *element_);
  values.push_back(list.buffer);
  values.push_back(list.sizes);
}

tf::Object Form::Rebuild(absl::Span<const Value>& values) const {
  if (is_bundle_) {
    tf::Bundle bundle = {.is_vector = is_vector_};
    for (const auto& [key, element] : parts_) {
      bundle.parts[key] = {Type(key.dtype), element, {}, Take(values), Take(values)};
    }
    bundle.length = Take(values);
    return MakeObject(bundle);
  }
  if (!is_list_) return Take(values);
  tf::List list{.declared = declared_, .element = element_, .stated_shape = stated_shape_};
  (element_ ? list.buffer : list.length) = Take(values);
  if (element_) list.sizes = Take(values);
  return MakeObject(list);
}

}  // namespace inlet
