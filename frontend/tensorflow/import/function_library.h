#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_FUNCTION_LIBRARY_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_FUNCTION_LIBRARY_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph_source.h"
#include "frontend/tensorflow/import/node_builder.h"
#include "frontend/tensorflow/import/plan.h"

namespace inlet {

// Which nodes of a function TensorFlow runs although no result needs them.
enum class Effects : uint8_t {
  kDeclared,  // Its control outputs, when its nodes become part of the graph itself.
  kAll,       // Also every other stateful node, when it runs as a function.
};

// A function, ready to be inlined any number of times.
struct Function {
  NodeGraph graph;
  Plan plan;
  std::vector<Edge> results;
  std::vector<Edge> effects;  // Nodes that run although no result needs them.
};

// Prepares each function when it is first called.
class FunctionLibrary {
 public:
  FunctionLibrary(GraphSource& source, const Limits& limits) : source_(source), limits_(limits) {}

  // Null if there is no such function.
  absl::StatusOr<const proto::FunctionDef*> Find(std::string_view name) {
    return source_.FindFunction(name);
  }
  // `scope` is for a call that the interface reaches into.
  absl::StatusOr<std::shared_ptr<const Function>> Prepare(const proto::FunctionDef& def,
                                                          const Bindings& bindings, Effects effects,
                                                          const Scope* scope = nullptr);

 private:
  absl::StatusOr<std::shared_ptr<const Function>> Build(const proto::FunctionDef& def,
                                                        const Bindings& bindings, Effects effects,
                                                        const Scope& scope);
  bool HasEffect(const proto::FunctionDef& def, const NodeGraph& graph, int node);
  void AddLooseEffects(const proto::FunctionDef& def, Function& function);

  GraphSource& source_;
  const Limits& limits_;
  absl::flat_hash_map<std::pair<const proto::FunctionDef*, Effects>,
                      std::shared_ptr<const Function>>
      prepared_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_FUNCTION_LIBRARY_H_
