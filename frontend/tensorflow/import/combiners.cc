#include "frontend/tensorflow/import/combiners.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "ir/status.h"

namespace inlet {
namespace {

// Null if `tensor` is an argument.
const proto::NodeDef* NodeOf(const proto::FunctionDef& function, std::string_view tensor) {
  for (const proto::NodeDef& node : function.node_def()) {
    if (node.name() == tensor.substr(0, tensor.find(':'))) return &node;
  }
  return nullptr;
}

std::string_view BeforeIdentities(const proto::FunctionDef& function, std::string_view tensor) {
  for (int i = 0; i < function.node_def_size(); ++i) {  // A damaged function may have a cycle.
    const proto::NodeDef* node = NodeOf(function, tensor);
    if (node == nullptr || node->op() != "Identity" || node->input_size() != 1) break;
    tensor = node->input(0);
  }
  return tensor;
}

std::string_view Describe(const proto::FunctionDef& function) {
  constexpr int kMostNodes = 16;
  const auto& arguments = function.signature().input_arg();
  if (arguments.size() != 2 || function.ret_size() != 1 || function.node_def_size() > kMostNodes) {
    return "other";
  }
  const std::array<std::string_view, 2> names = {arguments[0].name(), arguments[1].name()};
  const std::string_view result = BeforeIdentities(function, function.ret(0).value());
  if (result == names[1]) return "second";
  const proto::NodeDef* node = NodeOf(function, result);
  if (node == nullptr || node->input_size() != 2) return "other";
  const std::array operands = {BeforeIdentities(function, node->input(0)),
                               BeforeIdentities(function, node->input(1))};
  if (!std::ranges::is_permutation(operands, names)) return "other";
  return node->op();
}

}  // namespace

absl::StatusOr<proto::NodeDef> WithCombinersNamed(proto::NodeDef node, FunctionLibrary& library) {
  for (proto::AttrEntry& entry : *node.mutable_attr()) {
    if (!entry.value().has_func()) continue;
    const std::string name(entry.value().func().name());
    INLET_ASSIGN_OR_RETURN(const proto::FunctionDef* function, library.Find(name));
    INLET_REQUIRE(function != nullptr, "the file has no function ", Quoted(name));
    entry.mutable_value()->set_s(Describe(*function));
  }
  return node;
}

}  // namespace inlet
