#ifndef INLET_IR_STATUS_H_
#define INLET_IR_STATUS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define INLET_RETURN_IF_ERROR(expression)                                                  \
  do {                                                                                     \
    if (absl::Status inlet_status = (expression); !inlet_status.ok()) return inlet_status; \
  } while (false)

// Returns InvalidArgument, with the remaining arguments as its message, unless `condition` holds.
#define INLET_REQUIRE(condition, ...)                       \
  do {                                                      \
    if (!(condition)) return ::inlet::Invalid(__VA_ARGS__); \
  } while (false)

#define INLET_JOIN_TOKENS(a, b) a##b
#define INLET_JOIN(a, b) INLET_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define INLET_ASSIGN_OR_RETURN(target, expression)                 \
  auto INLET_JOIN(inlet_result, __LINE__) = (expression);          \
  if (!INLET_JOIN(inlet_result, __LINE__).ok())                    \
    return std::move(INLET_JOIN(inlet_result, __LINE__)).status(); \
  target = *std::move(INLET_JOIN(inlet_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace inlet {

template <typename... Pieces>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The same code, with "`where`: " before the message.
absl::Status WithContext(const absl::Status& status, std::string_view where);

// A name from a model with its control characters and broken UTF-8 escaped, safe for a terminal.
std::string Printable(std::string_view name);

// Printable(name) in single quotes, for messages.
std::string Quoted(std::string_view name);

}  // namespace inlet

#endif  // INLET_IR_STATUS_H_
