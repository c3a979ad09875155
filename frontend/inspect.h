#ifndef INLET_FRONTEND_INSPECT_H_
#define INLET_FRONTEND_INSPECT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/format.h"
#include "frontend/model_signature.h"
#include "ir/attribute.h"
#include "ir/dtype.h"
#include "ir/hint.h"

namespace inlet {

// What a model's files hold. Its strings come from them as they are: escape them for display.
struct Inspection {
  // The dtype and the shape are unknown where the file does not tell.
  struct TensorInfo {
    std::string name;  // "node:index", or a variable's node.
    std::string key;   // In a signature.
    DType dtype = DType::kUnknown;
    PartialShape shape;
  };

  struct Signature {
    std::vector<std::string> tags;
    std::string key;
    std::vector<TensorInfo> inputs;  // Both sorted by key.
    std::vector<TensorInfo> outputs;
  };

  struct Operator {
    std::string name;
    int64_t count = 0;
    bool supported = false;
    // Whether the outputs to try depend on it, as opposed to only training or saving.
    bool needed = false;
    std::string example;  // A node's name.
  };

  std::string file;       // The one that holds the graph.
  std::string container;  // Such as "GraphDef", "MetaGraph" or "SavedModel".
  bool is_text = false;
  std::string producer;          // What wrote the file, such as "TensorFlow".
  std::string producer_version;  // Empty if not stated.
  std::string checkpoint;        // Empty if none was found.

  std::vector<Signature> signatures;  // Of every graph in the file.

  // The rest describes one graph: the one that an import would choose, or else the first.
  int64_t node_count = 0;  // With those of functions.
  int64_t function_count = 0;
  // Candidates, in the file's order; empty if there are signatures.
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<TensorInfo> variables;  // Those that the outputs to try need, so not an optimizer's.
  int64_t variable_bytes = 0;
  int64_t constant_bytes = 0;
  std::vector<Operator> operators;  // The most frequent first. Calls by name are left out.

  // What else an import would complain of or mention.
  std::vector<Diagnostic> notes;
  // The options with which to try an import.
  std::vector<Hint> import_options;
};

// Works on a model that cannot be imported, and reads no weights. Of `selection`, the tags, key and
// checkpoint count.
absl::StatusOr<Inspection> Inspect(std::string_view path, const ModelSignature& selection = {},
                                   Format format = Format::kDetect);

}  // namespace inlet

#endif  // INLET_FRONTEND_INSPECT_H_
