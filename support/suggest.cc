#include "support/suggest.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ir/status.h"

namespace inlet {
namespace {

constexpr int kMaxEdits = 3;

// The edits from `a` to `b`, a swap of neighbours being one; `limit` if it takes as many or more.
// The small limit bounds the recursion.
int Distance(std::string_view a, std::string_view b, int limit) {
  while (!a.empty() && !b.empty() && a[0] == absl::ascii_tolower(b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  const size_t gap = std::max(a.size(), b.size()) - std::min(a.size(), b.size());
  if (gap >= limit) return limit;
  if (a.empty() || b.empty()) return static_cast<int>(gap);
  int rest = limit - 1;
  rest = Distance(a.substr(1), b.substr(1), rest);
  rest = Distance(a.substr(1), b, rest);
  rest = Distance(a, b.substr(1), rest);
  if (a.size() > 1 && b.size() > 1 && a[0] == absl::ascii_tolower(b[1]) &&
      a[1] == absl::ascii_tolower(b[0])) {
    rest = Distance(a.substr(2), b.substr(2), rest);
  }
  return rest + 1;
}

}  // namespace

Suggester::Suggester(std::string_view misspelt)
    : misspelt_(absl::AsciiStrToLower(misspelt)),
      distance_(1 + static_cast<int>(std::clamp<size_t>(misspelt.size() / 3, 1, kMaxEdits))) {}

void Suggester::Consider(std::string_view candidate) {
  int distance = Distance(misspelt_, candidate, distance_);
  // A forgotten scope counts as one edit.
  if (candidate.size() > misspelt_.size() && absl::EndsWithIgnoreCase(candidate, misspelt_) &&
      candidate[candidate.size() - misspelt_.size() - 1] == '/') {
    distance = std::min(distance, 1);
  }
  if (distance >= distance_) return;
  distance_ = distance;
  best_ = candidate;
}

std::string Suggester::Hint() const {
  return best_.empty() ? "" : absl::StrCat("; did you mean ", Quoted(best_), "?");
}

}  // namespace inlet
