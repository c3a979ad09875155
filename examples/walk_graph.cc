// Loads a model and prints what a compiler would see of its core graph.

#include <iostream>

#include "frontend/frontend.h"
#include "ir/status.h"
#include "ops/core/ops.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: walk_graph MODEL\n";
    return 2;
  }
  const auto module = inlet::Frontend().Load(argv[1]);
  if (!module.ok()) {
    std::cerr << module.status().message() << "\n";
    return 1;
  }
  (*module)->main().Walk([](const inlet::Node& node) {
    if (node.Is(inlet::core::kConst)) return;
    std::cout << node.op().name << " " << inlet::Quoted(node.origin().Name());
    for (const inlet::Value result : node.results()) std::cout << " " << result.type().ToString();
    if (node.Is(inlet::core::kConv)) {
      if (const inlet::Tensor* filter = node.input("filter").constant()) {
        std::cout << ", with " << filter->size() << " weights";
      }
    }
    std::cout << "\n";
  });
}
