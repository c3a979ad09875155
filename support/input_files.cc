#include "support/input_files.h"

#include <algorithm>

#include "ir/status.h"

namespace inlet {
namespace {

thread_local InputFiles* current = nullptr;

}  // namespace

InputFiles::InputFiles() : InputFiles(/*copy=*/false) {}

InputFiles::InputFiles(bool copy)
    : outer_(current), copies_(copy || (outer_ != nullptr && outer_->copies_)) {
  current = this;
}

InputFiles::~InputFiles() { current = outer_; }

const InputFiles* InputFiles::Current() { return current; }

void InputFiles::Record(const std::string& path, const struct stat& state) {
  for (InputFiles* inputs = current; inputs != nullptr; inputs = inputs->outer_) {
    inputs->files_.try_emplace({state.st_dev, state.st_ino}, File{path, Quoted(path), state});
  }
}

std::vector<std::string> InputFiles::Paths() const {
  std::vector<std::string> paths;
  for (const auto& [identity, file] : files_) paths.push_back(file.path);
  std::ranges::sort(paths);
  return paths;
}

bool InputFiles::Contains(const struct stat& file) const {
  return files_.contains({file.st_dev, file.st_ino});
}

const std::string* InputFiles::FindChanged() const {
  for (const auto& [identity, file] : files_) {
    struct stat now = {};
    if (stat(file.path.c_str(), &now) != 0 || !IsSameFile(now, file.state)) continue;
    if (now.st_size != file.state.st_size || now.st_mtim.tv_sec != file.state.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != file.state.st_mtim.tv_nsec) {
      return &file.quoted_path;
    }
  }
  return nullptr;
}

absl::Status InputFiles::CheckUnchanged() const {
  const std::string* changed = FindChanged();
  return changed == nullptr ? absl::OkStatus() : absl::AbortedError(*changed + kChanged);
}

}  // namespace inlet
