#include "frontend/tensor_name.h"

#include "absl/strings/str_cat.h"
#include "ir/status.h"
#include "re2/re2.h"

namespace inlet {

absl::StatusOr<TensorName> TensorName::Parse(std::string_view text) {
  // Latin-1 matches any bytes.
  static const LazyRE2 kPattern = {R"(\^([^:]+)|([^:^][^:]*)(?::([0-9]{1,9}))?)", RE2::Latin1};
  std::string waited_for;
  std::string node;
  std::optional<int> index;
  INLET_REQUIRE(RE2::FullMatch(text, *kPattern, &waited_for, &node, &index), Quoted(text),
                " is not a tensor name; write NAME or NAME:INDEX");
  if (!waited_for.empty()) return TensorName{std::move(waited_for), kControl};
  return TensorName{std::move(node), index.value_or(0)};
}

std::string TensorName::ToString() const {
  return is_control() ? absl::StrCat("^", node) : absl::StrCat(node, ":", index);
}

}  // namespace inlet
