#include "tools/cli/display.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace inlet::cli {
namespace {

// One long name must not push a whole column off the screen.
constexpr size_t kWidestColumn = 48;

}  // namespace

std::string ByteCount(double bytes) {
  if (bytes < 1024) return Count(static_cast<int64_t>(bytes), "byte");
  constexpr std::string_view kPrefixes = "KMGTPE";
  size_t prefix = 0;
  double amount = bytes / 1024;
  while (amount >= 1024 && prefix + 1 < kPrefixes.size()) {
    amount /= 1024;
    ++prefix;
  }
  return absl::StrFormat("%.1f %ciB", amount, kPrefixes[prefix]);
}

std::string Count(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

void Report::Heading(std::string_view title) {
  if (!title.empty()) out_.Print(paint_(Colour::kBold, title), "\n");
}

void Report::Table(std::string_view title, const std::vector<Row>& rows, size_t limit) {
  if (rows.empty()) return;
  Heading(title);
  const auto shown = absl::MakeSpan(rows).first(rows.size() > limit ? limit - 1 : rows.size());
  std::vector<size_t> widths;
  for (const Row& row : shown) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kWidestColumn));
    }
  }
  for (const Row& row : shown) {
    std::string line = title.empty() ? "" : "  ";
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] > 0) absl::StrAppendFormat(&line, "%-*s  ", widths[i], row[i]);
    }
    out_.Print(absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  if (shown.size() < rows.size()) out_.Print("  and ", rows.size() - shown.size(), " more\n");
}

void Report::List(std::string_view title, const std::vector<std::string>& items, size_t limit) {
  if (items.empty()) return;
  Heading(title);
  constexpr size_t kRoomForRest = std::string_view(", and 1000 more").size();
  std::string line = "  " + items.front();
  size_t line_count = 1;
  for (size_t i = 1; i < items.size(); ++i) {
    const bool is_last_line = line_count >= limit;
    const size_t width = absl::StrCat(line, ", ", items[i], ",").size();
    if (width + (is_last_line ? kRoomForRest : 0) <= kScreenWidth) {
      absl::StrAppend(&line, ", ", items[i]);
    } else if (!is_last_line) {
      ++line_count;
      out_.Print(line, ",\n");
      line = "  " + items[i];
    } else {
      absl::StrAppend(&line, ", and ", items.size() - i, " more");
      break;
    }
  }
  out_.Print(line, "\n");
}

}  // namespace inlet::cli
