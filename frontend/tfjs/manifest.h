#ifndef INLET_FRONTEND_TFJS_MANIFEST_H_
#define INLET_FRONTEND_TFJS_MANIFEST_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "ops/keras/json.h"

namespace inlet::tfjs {

using keras::Json;

struct StoredWeight {
  Shape shape;
  Tensor tensor;  // Of no dtype if the weight holds strings.
  std::vector<std::string> strings;
};

using StoredWeights = std::map<std::string, StoredWeight, std::less<>>;

// Reads what `weightsManifest` lists from the shards beside `main_file`, apart from an optimizer's
// state. A weight that lies within one shard and is not quantized is a view of it.
absl::StatusOr<StoredWeights> ReadManifest(const Json& manifest, const std::string& main_file);

}  // namespace inlet::tfjs

#endif  // INLET_FRONTEND_TFJS_MANIFEST_H_
