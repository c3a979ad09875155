#ifndef INLET_FRONTEND_MODEL_SIGNATURE_H_
#define INLET_FRONTEND_MODEL_SIGNATURE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/dtype.h"

namespace inlet {

// A size, the name of a symbol, or kAnySize to keep what the file says.
using DimSpec = std::variant<int64_t, std::string>;
inline constexpr int64_t kAnySize = -1;

struct TensorSpec {
  // "node", "node:index", or a key of the SavedModel's signature. A function's node is "call/node".
  // Any unique end of a name that starts after a "/" will do.
  std::string name;
  std::optional<std::vector<DimSpec>> shape;
  DType dtype = DType::kUnknown;
  // What the module's interface calls it, if not "node:index".
  std::string alias;
  // For an input: it is left out if the outputs do not need it.
  bool if_needed = false;
};

// A tensor that is replaced by a constant: "false", "1.0" or "[1, 2]", read as the tensor's dtype.
struct PinnedTensor {
  std::string name;
  std::string value;
};

// Which part of a model to import. Whatever is left empty is found from the file.
struct ModelSignature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<PinnedTensor> pinned;

  std::string key;  // Of a SavedModel's signature.
  std::vector<std::string> tags;
  std::string checkpoint;
};

// Reads "x:0[1,224,224,3],mask[batch,?],y[]=int32".
absl::StatusOr<std::vector<TensorSpec>> ParseTensorSpecs(std::string_view text);
// Reads "is_training=false,keep_prob=1.0".
absl::StatusOr<std::vector<PinnedTensor>> ParsePinnedTensors(std::string_view text);

}  // namespace inlet

#endif  // INLET_FRONTEND_MODEL_SIGNATURE_H_
