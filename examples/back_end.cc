// What a back end asks of a module: legal operators, weights, and the meaning of each symbol.

#include <iostream>

#include "frontend/frontend.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ops/core/builder.h"
#include "passes/backend/legality.h"

namespace {

absl::Status Compile(const char* path) {
  // Load.
  inlet::ModelSignature signature;
  signature.inputs = {{.name = "image", .shape = {{"batch", 4, 4, 1}}}};
  signature.outputs = {{.name = "scores"}};
  const inlet::Frontend frontend({.optimize = true, .layout = inlet::Layout::kNchw});
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<inlet::Module> module,
                         frontend.Load(path, signature));

  // Legalize.
  const inlet::Target target = {
      .operators = {"add", "conv", "matmul", "pool", "relu", "reshape", "softmax", "transpose"}};
  INLET_RETURN_IF_ERROR(inlet::Legalize(*module, target));

  // Weights.
  for (const inlet::Node& node : module->main()) {
    const inlet::Tensor* filter = node.input("filter").constant();
    if (filter == nullptr || filter->is_splat()) continue;
    INLET_ASSIGN_OR_RETURN(const inlet::Tensor dense, filter->Dense());
    const absl::Span<const float> weights = dense.data<float>();
    std::cout << weights.size() << " weights in " << node.attr("filter_layout").s() << "\n";
  }

  // Sizes.
  for (const inlet::Dim symbol : inlet::UsedSymbols(*module)) {
    const auto [value, axis] = module->Definition(symbol);
    std::cout << symbol.ToString() << " is axis " << axis << " of " << value.type().ToString()
              << "\n";
  }
  for (const auto& [node, left, right] : inlet::AssumedEqualities(*module)) {
    std::cout << node->Describe() << " needs " << left.ToString() << " = " << right.ToString()
              << "\n";
  }
  inlet::core::Builder builder(*module);
  const inlet::Value count =
      builder.Materialize(module->FindTensor("scores:0").type().ElementCount());
  INLET_RETURN_IF_ERROR(builder.status());
  std::cout << "the number of scores comes from " << count.node()->op().name << "\n";

  // Run.
  INLET_ASSIGN_OR_RETURN(const inlet::Tensor zeros,
                         inlet::Tensor::Allocate(inlet::DType::kFloat32, {2, 4, 4, 1}));
  INLET_ASSIGN_OR_RETURN(const auto results, inlet::Evaluator(*module).Run({zeros}));
  std::cout << results[0].size() << " scores\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Compile(argv[1]) : inlet::Invalid("usage: back_end MODEL");
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
