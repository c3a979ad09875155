#include "support/model_folder.h"

#include <algorithm>
#include <system_error>

#include "ir/status.h"

namespace inlet {

namespace fs = std::filesystem;

absl::StatusOr<std::shared_ptr<const MappedFile>> OpenModelFile(const std::string& main_file,
                                                                const std::string& path) {
  INLET_REQUIRE(path.find('\0') == std::string::npos, Quoted(path), " is no file name");
  std::error_code error;
  const fs::path folder = fs::path(main_file).parent_path();
  const fs::path store =
      fs::is_symlink(main_file, error) ? RealPath(main_file).parent_path() : folder;
  INLET_REQUIRE(LiesUnder(path, folder) || LiesUnder(path, store), "will not read ", Quoted(path),
                ", which leads out of the model's folder to ", Quoted(RealPath(path).native()),
                "; if it belongs to the model, copy it there");
  return MappedFile::Open(path);
}

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path.empty() ? "." : path, error), error);
}

bool LiesUnder(const fs::path& path, const fs::path& folder) {
  const fs::path real_path = RealPath(path);
  const fs::path real_folder = RealPath(folder);
  return !real_folder.empty() &&
         std::ranges::mismatch(real_folder, real_path).in1 == real_folder.end();
}

}  // namespace inlet
