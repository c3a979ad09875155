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
#include "tools/cli/console.h"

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

// Fails unless each feed names an input or a variable of its own.
absl::Status CheckFeedNames(const Module& module, const std::vector<Feed>& feeds);

// Returns a tensor for each input, and gives `evaluator` those for variables. With a seed, whatever
// has no value gets a random one.
absl::StatusOr<std::vector<Tensor>> BindFeeds(const Module& module, const std::vector<Feed>& feeds,
                                              std::optional<uint64_t> seed, Evaluator& evaluator,
                                              Console& console);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_FEEDS_H_
