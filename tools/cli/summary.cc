#include "tools/cli/summary.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "ir/status.h"
#include "tools/cli/display.h"
#include "tools/labels.h"

namespace inlet::cli {
namespace {

constexpr size_t kMostVariables = 20;

struct Totals {
  std::map<std::string, int64_t> operators;
  int64_t nodes = 0;
  int64_t constants = 0;
  double bytes = 0;
};

// A composite counts as one node. `plain` counts the nodes without a detail, which is faster than
// by their labels.
void Tally(const Region& region, absl::flat_hash_map<const OpDef*, int64_t>& plain,
           Totals& totals) {
  for (const Node& node : region) {
    if (const Tensor* constant = ConstantOf(node)) {
      ++totals.constants;
      totals.bytes += constant->Footprint();
      continue;
    }
    ++totals.nodes;
    if (!Detail(node).empty()) {
      ++totals.operators[OperatorLabel(node)];
      continue;
    }
    ++plain[&node.op()];
    for (const Region* inner : node.regions()) Tally(*inner, plain, totals);
  }
}

std::vector<std::string> MostFrequentFirst(const std::map<std::string, int64_t>& counts) {
  using Entry = std::pair<std::string_view, int64_t>;
  std::vector<Entry> order(counts.begin(), counts.end());
  std::ranges::stable_sort(order, std::greater(), &Entry::second);
  std::vector<std::string> items;
  for (const auto& [name, count] : order) items.push_back(absl::StrCat(name, " ", count));
  return items;
}

std::vector<Row> Interface(const std::vector<std::string>& names, absl::Span<const Value> values) {
  std::vector<Row> rows;
  for (size_t i = 0; i < names.size(); ++i) {
    rows.push_back({Printable(names[i]), values[i].type().ToString()});
    if (const std::optional<Scale> levels = ScaleOf(values[i])) {
      rows.back().push_back(
          absl::StrFormat("scale %.9g, zero point %d", levels->scale, levels->zero_point));
    }
  }
  return rows;
}

}  // namespace

void WriteSummary(const Module& module, OutputFile& out, Painter paint) {
  Totals totals;
  absl::flat_hash_map<const OpDef*, int64_t> plain;
  Tally(module.main(), plain, totals);
  for (const auto& [op, count] : plain) totals.operators[op->FullName()] += count;

  std::vector<Row> variables;
  for (const Variable& variable : module.variables()) {
    if (variable.stored) totals.bytes += variable.stored->Footprint();
    variables.push_back({Printable(variable.name), variable.type.ToString(),
                         variable.result >= 0 ? "state" : "parameter",
                         variable.stored ? "" : "no stored value"});
  }

  Report report(out, paint);
  report.Table("Inputs", Interface(module.input_names(), module.inputs()));
  report.Table("Outputs", Interface(module.output_names(), module.outputs()));
  report.Table("Variables", variables, kMostVariables);
  report.List(absl::StrCat("Operators (", Count(totals.nodes, "node"), ")"),
              MostFrequentFirst(totals.operators));
  report.Table(
      "Weights",
      {{absl::StrCat(ByteCount(totals.bytes), " in ", Count(totals.constants, "constant"),
                     variables.empty() ? "" : " and " + Count(variables.size(), "variable"))}});
}

}  // namespace inlet::cli
