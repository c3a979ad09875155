#ifndef INLET_PASSES_LOWER_LOWER_H_
#define INLET_PASSES_LOWER_LOWER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"

namespace inlet {

namespace core {
class Builder;
}

struct LowerOptions {
  // Leave every variable a named parameter, with its stored value.
  bool keep_variables = false;
  // Turn unknown operators into opaque calls.
  bool keep_unsupported = false;
  // Give the values of the tf module the shapes of what they became, and list its variables.
  bool annotate = false;
  // For lowering part of a module. A node for which this gives tensors is not lowered: they are its
  // results. Only identities may use a result for which it has no tensor.
  std::function<const std::vector<Tensor>*(const Node&)> known_results;
  // For what runs while a model loads: gives the content of a file that the model names.
  std::function<absl::StatusOr<std::string>(std::string_view path)> read_file;
  // Is told of a branch or a loop's body that fails whenever it runs.
  std::function<void(std::string_view note)> note;
  // For a format that borrows TensorFlow's control flow, variables and lists. Its module may also
  // hold core nodes without regions, and nodes of its own dialect, whose results this builds.
  std::function<Values(core::Builder&, const Node&, absl::Span<const Value> operands)> lower_other;
  // Is told what each result became, and then names the core module's tensors itself.
  std::function<void(Value result, Value lowered)> name_tensor;
};

// Builds the core module that means the same as `tf`. Every fault is reported in one error.
absl::StatusOr<std::unique_ptr<Module>> LowerToCore(Module& tf, const LowerOptions& options = {});

// Annotates `tf` as far as it can be lowered: what cannot stays unknown.
void InferShapes(Module& tf);

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_LOWER_H_
