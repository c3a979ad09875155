#ifndef INLET_TOOLS_ONNX_WORKAROUNDS_H_
#define INLET_TOOLS_ONNX_WORKAROUNDS_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {

// What the writing of a whole graph does differently.
enum class Precaution : uint8_t {
  kNone,
  kCarryStrings,  // A loop carries a buffer of strings, in place of stacking its rows.
  kHideStrings,   // Strings pass through a random choice before a node that could be folded.
};

// A fault of onnxruntime 1.24 on the CPU, and one of four ways around it.
struct Workaround {
  std::string_view fault;

  // These ONNX operators count as lacking these dtypes, so a node is widened or decomposed.
  std::string_view operators;
  uint32_t dtypes = 0;

  // The nodes of `op` for which `covers` holds are decomposed. Either may be null, for all.
  const OpDef* op = nullptr;
  bool (*covers)(const Node&) = nullptr;
  bool only_if_magnified = false;

  // Or this exports them, in place of their rule, which it can reach through ApplyRule.
  Refs (*emit)(const Op&) = nullptr;

  // Or the converter or the writer takes this precaution.
  Precaution precaution = Precaution::kNone;

  bool Covers(const Node& node) const {
    return operators.empty() && precaution == Precaution::kNone &&
           (op == nullptr || node.Is(*op)) && (covers == nullptr || covers(node));
  }
};

absl::Span<const Workaround> Workarounds();
bool Needs(Target target, Precaution precaution);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_WORKAROUNDS_H_
