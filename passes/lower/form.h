#ifndef INLET_PASSES_LOWER_FORM_H_
#define INLET_PASSES_LOWER_FORM_H_

#include <optional>

#include "absl/status/statusor.h"
#include "ops/tf/handle.h"

namespace inlet {

// How a tensor or list crosses the edge of a region: as which core values.
class Form {
 public:
  // A tensor's.
  Form() = default;
  // Refuses any other handle than a list.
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
};

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_FORM_H_
