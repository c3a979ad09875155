#ifndef INLET_PASSES_LOWER_FORM_H_
#define INLET_PASSES_LOWER_FORM_H_

#include <map>
#include <optional>

#include "absl/status/statusor.h"
#include "ops/tf/handle.h"

namespace inlet {

// How a tensor, list or bundle crosses the edge of a region: as which core values.
class Form {
 public:
  // A tensor's.
  Form() = default;
  // Refuses any other handle than a list or a bundle.
  static absl::StatusOr<Form> Of(const tf::Object& object);

  // The form that can also hold `object`, mentioning no symbol from id `first_inner_symbol` on.
  absl::StatusOr<Form> Widened(const tf::Object& object, int first_inner_symbol) const;
  Form Joined(const Form& other) const;
  bool Mentions(int first_symbol) const;

  void Flatten(const tf::Object& object, core::Builder& builder, Values& values) const;
  // Takes its values off the front.
  tf::Object Rebuild(absl::Span<const Value>& values) const;

  friend bool operator==(const Form& a, const Form& b) = default;

 private:
  bool is_list_ = false;
  Type declared_;
  std::optional<Type> element_;
  std::optional<Tensor> stated_shape_;

  bool is_bundle_ = false;
  bool is_vector_ = false;
  std::map<tf::Bundle::Key, Type> parts_;  // The element of each.
};

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_FORM_H_
