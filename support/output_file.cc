#include "support/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "ir/status.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;

absl::Status WriteError(std::string_view name) {
  return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", name));
}

// Whether TensorFlow gives such a name to a part of a SavedModel or of a checkpoint.
bool IsTensorFlowFile(const fs::path& file) {
  const std::string extension = file.extension();
  return extension == ".pb" || extension == ".pbtxt" || extension == ".meta" ||
         extension == ".index" || extension == ".ckpt" || extension.starts_with(".ckpt-") ||
         (extension.starts_with(".data-") && absl::StrContains(extension, "-of-")) ||
         file.filename() == "checkpoint";
}

// Whether `model` is in the text form, which names its side file near the top, and `file` is that.
bool IsSideFile(const fs::path& file, const fs::path& model) {
  constexpr size_t kTop = 64 << 10;
  const auto text = MappedFile::Open(model);
  return text.ok() && absl::StrContains((*text)->bytes().substr(0, kTop),
                                        absl::StrCat("weights \"", file.filename().native(), "\""));
}

// `file` exists, and its path is canonical.
bool BelongsTo(const fs::path& file, const fs::path& model) {
  std::error_code error;
  if (fs::equivalent(file, model, error)) return true;
  fs::path folder = fs::weakly_canonical(fs::absolute(model, error), error);
  if (!fs::is_directory(folder, error)) folder = folder.parent_path();
  return (IsTensorFlowFile(file) || IsSideFile(file, model)) &&
         std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Create(const std::string& path,
                                              const std::vector<std::string>& models) {
  struct stat existing = {};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return WriteError(Quoted(path));
    return OutputFile(descriptor, /*owned=*/true, Quoted(path));
  }

  fs::path target = path;
  if (exists) {
    std::error_code error;
    target = fs::canonical(path, error);
    if (error || access(path.c_str(), W_OK) != 0) return WriteError(Quoted(path));
    for (const std::string& model : models) {
      INLET_REQUIRE(model.empty() || !BelongsTo(target, model), "will not overwrite ", Quoted(path),
                    ", a file of the model itself; choose another name for the output");
    }
  }

  for (int attempt = 0;; ++attempt) {
    const fs::path temporary =
        target.parent_path() / absl::StrCat(".inlet-", getpid(), "-", attempt);
    const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) return WriteError(Quoted(path));
    if (exists) fchmod(descriptor, existing.st_mode & 0777);
    OutputFile file(descriptor, /*owned=*/true, Quoted(path));
    file.target_ = target;
    file.temporary_ = temporary;
    return file;
  }
}

OutputFile OutputFile::Borrow(int descriptor, std::string name) {
  return {descriptor, /*owned=*/false, std::move(name)};
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : descriptor_(other.descriptor_),
      owned_(std::exchange(other.owned_, false)),
      name_(std::move(other.name_)),
      target_(std::move(other.target_)),
      temporary_(std::exchange(other.temporary_, "")),
      buffer_(std::move(other.buffer_)),
      status_(std::move(other.status_)) {}

OutputFile::~OutputFile() {
  if (owned_) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::Write(std::string_view bytes) {
  if (bytes.size() < kBufferSize) return Print(bytes);
  Drain();
  WriteThrough(bytes);
}

absl::Status OutputFile::Flush() {
  Drain();
  return status_;
}

absl::Status OutputFile::Close() {
  Drain();
  if (std::exchange(owned_, false) && close(descriptor_) != 0) KeepError();
  return status_;
}

absl::Status OutputFile::Commit() {
  if (!Close().ok() || temporary_.empty()) return status_;
  if (rename(temporary_.c_str(), target_.c_str()) != 0) return WriteError(name_);
  temporary_.clear();
  return absl::OkStatus();
}

void OutputFile::Drain() {
  WriteThrough(buffer_);
  buffer_.clear();
}

void OutputFile::WriteThrough(std::string_view bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      KeepError();
    }
  }
}

void OutputFile::KeepError() { status_.Update(WriteError(name_)); }

}  // namespace inlet
