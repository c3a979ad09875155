#ifndef INLET_TOOLS_CLI_DISPLAY_H_
#define INLET_TOOLS_CLI_DISPLAY_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "support/output_file.h"
#include "tools/cli/console.h"

// How the commands put things into words.
namespace inlet::cli {

inline constexpr size_t kScreenWidth = 100;

// "1.5 MiB".
std::string ByteCount(double bytes);
// "1 node", "2 nodes".
std::string Count(int64_t count, std::string_view noun);

using Row = std::vector<std::string>;

// Writes headings with indented text below them, and leaves out those with none.
class Report {
 public:
  Report(OutputFile& out, Painter paint) : out_(out), paint_(paint) {}

  void Heading(std::string_view title);
  // In columns. Rows past `limit` are only counted.
  void Table(std::string_view title, const std::vector<Row>& rows, size_t limit = SIZE_MAX);
  // Between commas, on lines that fit the screen. Items past `limit` lines are only counted.
  void List(std::string_view title, const std::vector<std::string>& items, size_t limit = SIZE_MAX);

 private:
  OutputFile& out_;
  Painter paint_;
};

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_DISPLAY_H_
