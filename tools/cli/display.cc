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
  std::string_view prefixes = "KMGTPE";
  for (bytes /= 1024; bytes >= 1024 && prefixes.size() > 1; bytes /= 1024) {
    prefixes.remove_prefix(1);
  }
  return absl::StrFormat("%.1f %ciB", bytes, prefixes.front());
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
  for (size_t i = 1; i < items.size(); ++i) {
    if (line.size() + items[i].size() + 3 + (limit == 1 ? kRoomForRest : 0) <= kScreenWidth) {
      absl::StrAppend(&line, ", ", items[i]);
    } else if (--limit > 0) {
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
