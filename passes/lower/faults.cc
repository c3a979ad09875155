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

Diagnostic DescribeUnknown(absl::Span<const Node* const> nodes) {
  std::vector<UnsupportedUse> uses;
  for (const Node* node : nodes) uses.push_back({node->attr("_op").s(), node->origin().Name()});
  return DescribeUnsupported(uses, "");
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
