#ifndef INLET_FRONTEND_FRONTEND_H_
#define INLET_FRONTEND_FRONTEND_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "frontend/inspect.h"
#include "frontend/load_options.h"
#include "frontend/model_signature.h"
#include "ir/module.h"

namespace inlet {

namespace proto {
class GraphDef;
}

// Turns a saved model into a verified module. Loads are safe on separate threads, and a module
// keeps alive the mapped files that hold its weights.
class Frontend {
 public:
  explicit Frontend(LoadOptions options = {}) : options_(std::move(options)) {}

  // `path` is any file or folder of docs/formats.md. A missing one is NotFound.
  absl::StatusOr<std::unique_ptr<Module>> Load(std::string_view path,
                                               const ModelSignature& signature = {}) const;
  // The content of a model's file. Variables get values only from `signature.checkpoint`.
  absl::StatusOr<std::unique_ptr<Module>> LoadBytes(std::string bytes,
                                                    const ModelSignature& signature = {}) const;
  // The module does not refer to `graph`.
  absl::StatusOr<std::unique_ptr<Module>> Load(const proto::GraphDef& graph,
                                               const ModelSignature& signature = {}) const;

  // Tells what a model's files hold, as the function of that name in inspect.h does.
  absl::StatusOr<Inspection> Inspect(std::string_view path,
                                     const ModelSignature& selection = {}) const;

 private:
  LoadOptions options_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_FRONTEND_H_
