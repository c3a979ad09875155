#include "ops/tf/bundle.h"

#include "ops/tf/idioms/idioms.h"

namespace inlet::tf {

Bundle BundleOf(core::Builder& b, absl::Span<const Value> components) {
  Bundle bundle = {b.Scalar(1, DType::kInt64)};
  for (int i = 0; i < std::ssize(components); ++i) {
    const Value x = components[i];
    bundle.parts[{i, x.dtype(), b.Rank(x)}] =
        ListBuilder(b).FromTensor(Type(x.dtype()), b.ExpandDims(x, {0}));
  }
  return bundle;
}

List ConformedPart(core::Builder& b, const Bundle& bundle, Bundle::Key key, const Type& element) {
  ListBuilder lists(b);
  const auto found = bundle.parts.find(key);
  return lists.Conform(
      found != bundle.parts.end() ? found->second : lists.Empty(Type(key.dtype), bundle.length),
      element);
}

Bundle ReadVariant(core::Builder& b, Bundle bundle, Value index) {
  index = AsIndex(b, index);
  b.Assert(b.And(b.Ge(index, 0), b.Lt(index, bundle.length)), "reads past the end of a list");
  for (auto& [key, list] : bundle.parts) {
    list.buffer = b.Gather(list.buffer, b.Vector({index}));
    if (list.sizes) list.sizes = b.Gather(list.sizes, b.Vector({index}));
  }
  return {b.Scalar(1, DType::kInt64), std::move(bundle.parts)};
}

Bundle WriteVariant(core::Builder& b, Bundle bundle, Value index, const Bundle& variant,
                    bool grow) {
  index = AsIndex(b, index);
  if (!b.ok()) return {};
  std::map<Bundle::Key, Type> elements;
  for (const auto& [key, list] : bundle.parts) elements[key] = *list.element;
  for (const auto& [key, list] : variant.parts) {
    Type& element = elements.try_emplace(key, *list.element).first->second;
    element = Join(element, *list.element);
  }
  for (const auto& [key, element] : elements) {
    List list = ConformedPart(b, bundle, key, element);
    const List row = ConformedPart(b, variant, key, element);
    list.buffer = b.Put(list.buffer, index, b.Gather(row.buffer, 0), grow);
    list.sizes = b.Put(list.sizes, index, b.Gather(row.sizes, 0), grow);
    bundle.parts[key] = std::move(list);
  }
  if (grow) bundle.length = b.Max(bundle.length, b.Add(index, 1));
  return bundle;
}

}  // namespace inlet::tf
