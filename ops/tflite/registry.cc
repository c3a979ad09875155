#include "ops/tflite/registry.h"

#include <algorithm>
#include <atomic>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace inlet::tflite {
namespace {

constinit std::atomic<const Registration*> last_registration = nullptr;

// Empty if `text` has no such pair.
std::string_view Between(std::string_view text, char open, char close) {
  const size_t first = text.find(open);
  return first == text.npos ? "" : text.substr(first + 1, text.find(close) - first - 1);
}

Operator Parse(const Registration& registration) {
  Operator op = {{.dialect = "tflite", .name = registration.name, .traits = kNeedsLowering}};
  op.registration = &registration;
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(registration.signature, absl::MaxSplits(" # ", 1));
  op.limit = parts.second;
  op.options = Between(parts.first, '{', '}');
  op.operand_text = Between(parts.first, '(', ')');
  for (std::string_view word : absl::StrSplit(op.operand_text, ", ", absl::SkipEmpty())) {
    op.is_variadic = absl::ConsumeSuffix(&word, "...");
    Operator::Operand operand = {.is_optional = absl::ConsumeSuffix(&word, "?"),
                                 .is_scalar = absl::ConsumeSuffix(&word, "[]"),
                                 .is_state = absl::ConsumeSuffix(&word, "!")};
    const size_t star = word.find('*');
    int count = 1;
    CHECK(star == word.npos || absl::SimpleAtoi(word.substr(star + 1), &count)) << op.name;
    operand.name = word.substr(0, star);
    op.places.insert(op.places.end(), count, operand);
  }
  return op;
}

}  // namespace

Registration::Registration(std::string_view name, std::string_view signature, Levels levels,
                           Lower lower, std::string_view variant, Owner owner)
    : name(name),
      signature(signature),
      levels(levels),
      lower(lower),
      variant(variant),
      owner(owner),
      next(last_registration) {
  while (!last_registration.compare_exchange_weak(next, this)) {
  }
}

const Operator::Operand* Operator::OperandAt(size_t place) const {
  if (place < places.size()) return &places[place];
  return is_variadic ? &places.back() : nullptr;
}

std::optional<Operator> FindOperator(std::string_view name, Registration::Owner owner) {
  for (const Registration* r = last_registration; r != nullptr; r = r->next) {
    if (r->name == name && r->owner == owner) return Parse(*r);
  }
  return std::nullopt;
}

std::vector<Operator> AllOperators() {
  std::vector<Operator> all;
  for (const Registration* r = last_registration; r != nullptr; r = r->next) {
    all.push_back(Parse(*r));
  }
  std::ranges::sort(all, {}, &Operator::name);
  return all;
}

}  // namespace inlet::tflite
