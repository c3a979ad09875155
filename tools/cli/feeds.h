#ifndef INLET_TOOLS_CLI_FEEDS_H_
#define INLET_TOOLS_CLI_FEEDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/evaluator.h"
#include "ir/module.h"

namespace inlet::cli {

// A .json file of strings, or else a .npy file.
absl::StatusOr<Tensor> ReadTensorFile(const std::string& path);
// JSON cannot show the axes inside an empty list, so those of empty strings are taken from `type`.
Tensor WithAxesOf(const Type& type, Tensor value);

struct Feed {
  std::string name;
  Tensor value;
};

// Reads the files of "NAME=FILE.npy,...".
absl::StatusOr<std::vector<Feed>> ReadFeeds(std::string_view list);

// The dtype that each feed must have. Fails unless each names an input or a variable of its own.
absl::StatusOr<std::vector<DType>> FeedDTypes(const Module& module, const std::vector<Feed>& feeds);

struct BoundFeeds {
  std::vector<Tensor> inputs;
  // What needed a value and had no feed, in words. `inputs` lacks those unless there was a seed.
  std::string unfed;
};

// Finds a tensor for each input, and gives `evaluator` those for variables. With a seed, whatever
// has no value gets a random one.
absl::StatusOr<BoundFeeds> BindFeeds(const Module& module, const std::vector<Feed>& feeds,
                                     std::optional<uint64_t> seed, Evaluator& evaluator);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_FEEDS_H_
