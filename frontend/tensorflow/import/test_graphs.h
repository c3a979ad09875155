#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_TEST_GRAPHS_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_TEST_GRAPHS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "frontend/test_util.h"

// Short ways to write graphs with functions in text format.
namespace inlet {

using Names = std::vector<std::string>;

inline ModuleOr Load(const std::string& text, const ModelSignature& signature,
                     LoadOptions options = {}) {
  options.verify_each_pass = true;
  return Frontend(options).LoadBytes("versions { producer: 27 }" + text, signature);
}

inline Tensor Bool(bool value) { return Tensor::FromInts(DType::kBool, {}, {value ? 1 : 0}); }
inline Tensor Float(double value) { return Tensor::FromDoubles(DType::kFloat32, {}, {value}); }

// A node of the graph. Type attributes are left to the importer.
inline std::string Op(std::string_view name, std::string_view op, const Names& inputs,
                      const std::string& attributes = "") {
  return NodeText(name, op, inputs, op == "Merge" ? AttrText("N", "i: 2") : attributes);
}

// A node of a function.
inline std::string Inner(std::string_view name, std::string_view op, const Names& inputs,
                         const std::string& attributes = "") {
  return NodeText(name, op, inputs, attributes, "node_def");
}

inline std::string OfDType(std::string_view dtype = "FLOAT") {
  return AttrText("dtype", absl::StrCat("type: DT_", dtype));
}

inline std::string Input(std::string_view name, std::string_view dtype = "FLOAT") {
  return Op(name, "Placeholder", {}, OfDType(dtype) + AttrText("shape", "shape {}"));
}

inline std::string TypeList(std::string_view key, const Names& dtypes) {
  std::string types;
  for (const std::string& dtype : dtypes) absl::StrAppend(&types, "type: DT_", dtype, " ");
  return AttrText(key, "list { " + types + "}");
}

inline std::string Calls(std::string_view key, std::string_view function) {
  return AttrText(key, absl::StrCat("func { name: '", function, "' }"));
}

// An argument is "name" or "name DTYPE", and a result "tensor" or "tensor DTYPE". The results are
// called r0, r1 and so on.
inline std::string FunctionText(std::string_view name, const Names& arguments, const Names& results,
                                const std::string& nodes, const Names& control_outputs = {}) {
  std::string signature = absl::StrCat("name: '", name, "' is_stateful: true ");
  std::string returns;
  const auto split = [](const std::string& text) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(text, ' ');
    return std::pair(parts.first, parts.second.empty() ? "DT_FLOAT" : "DT_" + parts.second);
  };
  for (const std::string& text : arguments) {
    const auto [argument, dtype] = split(text);
    absl::StrAppend(&signature, "input_arg { name: '", argument, "' type: ", dtype, " } ");
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const auto [tensor, dtype] = split(results[i]);
    absl::StrAppend(&signature, "output_arg { name: 'r", i, "' type: ", dtype, " } ");
    absl::StrAppend(&returns, "ret { key: 'r", i, "' value: '", tensor, "' } ");
  }
  for (const std::string& node : control_outputs) {
    absl::StrAppend(&returns, "control_ret { key: '", node, "' value: '", node, "' } ");
  }
  return absl::StrCat("function { signature { ", signature, "} ", nodes, returns, "}\n");
}

inline std::string Library(const std::string& functions) { return "library { " + functions + "}"; }

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_TEST_GRAPHS_H_
