#ifndef INLET_SUPPORT_MODEL_FOLDER_H_
#define INLET_SUPPORT_MODEL_FOLDER_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "support/mapped_file.h"

namespace inlet {

// Opens a file that a model names and that no checksum vouches for, such as an asset. The model
// chooses the name and may bring links, so it could otherwise copy any file of the user's into an
// export. With all links resolved, the file must lie under the folder that holds `main_file`, or
// under the one that `main_file` links into. The second lets a model load whose files all link
// into one store, as in a Hugging Face cache.
absl::StatusOr<std::shared_ptr<const MappedFile>> OpenModelFile(const std::string& main_file,
                                                                const std::string& path);

// The absolute path with all links resolved, as far as it exists. Empty if they form a loop.
std::filesystem::path RealPath(const std::filesystem::path& path);

// Whether `path` lies in `folder`, at any depth, once the links of both are resolved.
bool LiesUnder(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace inlet

#endif  // INLET_SUPPORT_MODEL_FOLDER_H_
