#include "ir/type_context.h"

#include "ir/status.h"

namespace inlet {

absl::Status TypeContext::Infer() {
  if (op_.infer != nullptr) return op_.infer(*this);
  KeepStatedResults();
  return absl::OkStatus();
}

absl::StatusOr<Dim> TypeContext::Unify(Dim a, Dim b, std::string_view what) {
  if (a == b || b.is_unknown()) return a;
  if (a.is_unknown()) return b;
  INLET_REQUIRE(!ProvablyDifferent(a, b), what, " must be equal, but are ", a, " and ", b);
  if (assumptions_ != nullptr) assumptions_->emplace_back(a, b);
  if (a.is_static() || b.is_static()) return a.is_static() ? a : b;
  // Older symbols are nearer to the inputs, and so say more.
  const auto age = [](Dim dim) { return std::pair(dim.Symbols().back().symbol_id(), dim.size()); };
  return age(b) < age(a) ? b : a;
}

}  // namespace inlet
