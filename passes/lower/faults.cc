#include "passes/lower/faults.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/hint.h"
#include "ir/module.h"
#include "ir/status.h"
#include "passes/lower/unsupported.h"

namespace inlet {
namespace {

// Tensors below `node` that could be inputs: of the graph itself, and holding numbers.
std::string SuggestCut(const Node* node) {
  for (int steps = 0; node != nullptr && !node->is_boundary() && steps < 16; ++steps) {
    if (node->parent().owner() != nullptr || node->origin().empty()) return "";
    const Node* user = nullptr;
    std::vector<std::string> tensors;
    for (const Value result : node->results()) {
      if (result.is_unused()) continue;
      if (IsData(result.dtype()) && node->origin().rep()->first == nullptr) {
        tensors.push_back(absl::StrCat(node->origin().Name(), ":", result.index()));
      }
      user = result.first_use()->user;
    }
    if (!tensors.empty()) return absl::StrJoin(tensors, ",");
    node = user;
  }
  return "";
}

Diagnostic DescribeUnknown(absl::Span<const Node* const> nodes) {
  std::vector<UnsupportedUse> uses;
  for (const Node* node : nodes) uses.push_back({node->attr("_op").s(), node->origin().Name()});
  return DescribeUnsupported(uses, SuggestCut(nodes.back()));
}

}  // namespace

absl::Status Report(absl::Span<const Fault> faults) {
  constexpr size_t kMostShown = 10;
  std::vector<const Node*> unknown;
  std::vector<Diagnostic> lines;
  size_t others = 0;
  absl::StatusCode code = absl::StatusCode::kOk;
  for (const Fault& fault : faults) {
    if (fault.status.ok()) {
      unknown.push_back(fault.node);
    } else if (++others <= kMostShown) {
      if (others == 1) code = fault.status.code();
      lines.emplace_back(fault.node != nullptr ? fault.node->Describe() + ": " : "",
                         Diagnostic::Of(fault.status));
    }
  }
  if (others > kMostShown) lines.push_back(absl::StrCat("and ", others - kMostShown, " more"));
  if (!unknown.empty()) {
    code = absl::StatusCode::kUnimplemented;
    lines.insert(lines.begin(), DescribeUnknown(unknown));
  }
  Diagnostic all;
  for (const Diagnostic& line : lines) all.Append(all.text().empty() ? "" : "\n", line);
  return all.ToStatus(code);
}

}  // namespace inlet
