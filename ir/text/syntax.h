#ifndef INLET_IR_TEXT_SYNTAX_H_
#define INLET_IR_TEXT_SYNTAX_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"

// What the printer and the parser must agree on.
namespace inlet::text {

// Version 2 adds the size and checksum of the side file, and tensors of strings. A text with
// neither is written as version 1.
inline constexpr int kLatestVersion = 2;
inline constexpr int kFirstVersionWithStrings = 2;
inline constexpr int kFirstVersionWithChecksum = 2;

inline constexpr std::pair<std::string_view, std::string Variable::*> kVariableFields[] = {
    {"container", &Variable::container},
    {"shared_name", &Variable::shared_name},
    {"placement", &Variable::placement},
    {"format", &Variable::format},
};

inline std::string_view RegionName(const OpDef& op, size_t index) {
  const std::vector<std::string_view> names = DeclaredNames(op.regions);
  return index < names.size() ? names[index] : "region";
}

}  // namespace inlet::text

#endif  // INLET_IR_TEXT_SYNTAX_H_
