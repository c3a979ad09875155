#ifndef INLET_OPS_TF_BUNDLE_H_
#define INLET_OPS_TF_BUNDLE_H_

#include <compare>
#include <map>

#include "ops/tf/list.h"

namespace inlet::tf {

// Variants that each hold a few tensors, as optionals and ragged tensors do. It is one list for
// each component, with a row for each variant, so a single variant has the length 1.
//
// One branch may put a matrix where the other puts a vector, or nothing. So each dtype and rank has
// a list of its own, whose row stays unwritten for a variant that holds something else.
struct Bundle {
  struct Key {
    int component;
    DType dtype;
    int rank;

    friend auto operator<=>(const Key& a, const Key& b) = default;
  };

  Value length;               // An int64 scalar.
  std::map<Key, List> parts;  // Each has a buffer of at least `length` rows.
  bool is_vector = false;     // Otherwise TensorFlow sees a scalar: one variant, or a list of them.
};

Bundle BundleOf(core::Builder& b, absl::Span<const Value> components);
// The part `key`, which need not exist yet, with a buffer for `element`.
List ConformedPart(core::Builder& b, const Bundle& bundle, Bundle::Key key, const Type& element);
// Reads or replaces one variant. With `grow`, an index past the end lengthens the bundle.
Bundle ReadVariant(core::Builder& b, Bundle bundle, Value index);
Bundle WriteVariant(core::Builder& b, Bundle bundle, Value index, const Bundle& variant, bool grow);

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_BUNDLE_H_
