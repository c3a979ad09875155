#ifndef INLET_TOOLS_ONNX_WORKAROUNDS_H_
#define INLET_TOOLS_ONNX_WORKAROUNDS_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {

// A fault of onnxruntime 1.24 on the CPU, and one of three ways around it.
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

  bool Covers(const Node& node) const {
    return operators.empty() && (op == nullptr || node.Is(*op)) &&
           (covers == nullptr || covers(node));
  }
};

absl::Span<const Workaround> Workarounds();

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_WORKAROUNDS_H_
