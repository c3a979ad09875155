#include "passes/lower/unsupported.h"

#include <map>
#include <vector>

namespace inlet {

Diagnostic DescribeUnsupported(absl::Span<const UnsupportedUse> uses, const std::string& cut,
                               const std::string& above) {
  std::map<std::string_view, std::vector<std::string_view>> by_name;
  for (const UnsupportedUse& use : uses) by_name[use.op].push_back(use.node);
  std::string text =
      absl::StrCat(by_name.size(), " unsupported operator", by_name.size() == 1 ? ":" : "s:");
  for (const auto& [name, users] : by_name) {
    absl::StrAppend(&text, "\n  ", Printable(name), ": ", users.size(),
                    users.size() == 1 ? " node, " : " nodes, such as ", Quoted(users.front()));
    if (name == "XlaCallModule") {
      absl::StrAppend(&text,
                      "; it holds a compiled StableHLO program, not TensorFlow operators. "
                      "JAX and Keras's JAX back end write it: export the model from TensorFlow, "
                      "or give the program to a StableHLO compiler");
    }
  }
  const Hint inputs = cut.empty() ? Hint{Option::kInputs} : Hint{Option::kInputs, cut};
  const Hint outputs = above.empty() ? Hint{Option::kOutputs} : Hint{Option::kOutputs, above};
  return Diagnostic(text, "\nCut the graph below them with ", inputs, " or above them with ",
                    outputs, ", or keep them as opaque calls with ", Hint{Option::kKeepUnsupported},
                    ".");
}

}  // namespace inlet
