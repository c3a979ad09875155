#include "support/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "ir/status.h"
#include "support/input_files.h"
#include "support/model_folder.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;

absl::NoDestructor<std::list<std::string>> temporaries;
std::atomic_flag temporaries_in_use;

// Guards `temporaries`, also against a signal handler on this or another thread. Nothing may
// allocate while one lives, since the handler for a lack of memory waits for it too.
class TemporariesLock {
 public:
  TemporariesLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &blocked_before_);
    while (temporaries_in_use.test_and_set()) usleep(100);
  }
  ~TemporariesLock() {
    temporaries_in_use.clear();
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

 private:
  sigset_t blocked_before_;
};

// Waits for other commits to the folder, and returns a descriptor that holds the lock. A script may
// hold it for as long as we run, with flock(1), so the wait ends after ten seconds.
int LockFolder(const fs::path& folder) {
  const int descriptor = open(RealPath(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (int tries = 0; tries < 10'000; ++tries) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    usleep(1000);
  }
  return descriptor;
}

absl::Status WriteError(std::string_view label, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot write ", label));
}

absl::Status CheckNotRead(const std::string& path) {
  const InputFiles* inputs = InputFiles::Current();
  struct stat file = {};
  INLET_REQUIRE(inputs == nullptr || stat(path.c_str(), &file) != 0 || !inputs->Contains(file),
                "will not overwrite ", Quoted(path),
                ", which this command reads; choose another name for the output");
  return absl::OkStatus();
}

// Whether TensorFlow gives such a name to a part of a SavedModel or of a checkpoint.
bool IsTensorFlowFile(const fs::path& file) {
  const std::string extension = file.extension();
  // A V1 checkpoint may have any name, but its graph lies beside it.
  std::error_code error;
  if (fs::exists(file.native() + ".meta", error)) return true;
  return extension == ".pb" || extension == ".pbtxt" || extension == ".meta" ||
         extension == ".index" || extension == ".ckpt" || extension.starts_with(".ckpt-") ||
         (extension.starts_with(".data-") && absl::StrContains(extension, "-of-")) ||
         file.filename() == "checkpoint";
}

// Whether a part of the model in `folder` is a link to `file`, as in a Hugging Face cache.
bool IsLinkedFrom(const fs::path& folder, const fs::path& file) {
  for (const std::string_view inner : {".", "variables", "assets"}) {
    std::error_code error;
    for (fs::directory_iterator entry(folder / inner, error), end; entry != end;
         entry.increment(error)) {
      if (entry->is_symlink(error) && (inner == "assets" || IsTensorFlowFile(*entry)) &&
          fs::equivalent(*entry, file, error)) {
        return true;
      }
    }
  }
  return false;
}

// Protects the parts of a model that were not read, such as a shard that no output needs, and the
// user's own files from a link that came with the model.
absl::Status CheckAgainstModel(const fs::path& path, const fs::path& model) {
  std::error_code error;
  const fs::path folder = fs::is_directory(model, error) ? model : model.parent_path();
  const bool named_inside = LiesUnder(path.parent_path(), folder);
  const bool lies_inside = LiesUnder(path, folder);
  const bool is_part = (named_inside && IsTensorFlowFile(path)) ||
                       (lies_inside && IsTensorFlowFile(RealPath(path))) ||
                       IsLinkedFrom(folder, path);
  INLET_REQUIRE(!is_part && !fs::equivalent(path, model, error), "will not overwrite ",
                Quoted(path.native()),
                ", a file of the model itself; choose another name for the output");
  INLET_REQUIRE(!named_inside || lies_inside, "will not write through ", Quoted(path.native()),
                ", a link that leads out of the model's folder; remove it, or name ",
                Quoted(RealPath(path).native()), " itself");
  return absl::OkStatus();
}

// The descriptor that an existing path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> DescriptorNamedBy(fs::path path) {
  std::error_code error;
  while (fs::is_symlink(path, error)) {
    int descriptor = 0;
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error) &&
        absl::SimpleAtoi(path.filename().native(), &descriptor)) {
      return descriptor;
    }
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Create(const std::string& path,
                                              const std::vector<std::string>& models) {
  struct stat existing = {};
  if (stat(path.c_str(), &existing) != 0) return Replace(path);
  INLET_RETURN_IF_ERROR(CheckNotRead(path));
  // Opening such a path anew would lose the descriptor's position, and with it a log's content.
  if (const std::optional<int> descriptor = DescriptorNamedBy(path)) {
    return Borrow(*descriptor, Quoted(path));
  }
  for (const std::string& model : models) {
    if (!model.empty()) INLET_RETURN_IF_ERROR(CheckAgainstModel(path, model));
  }
  if (S_ISREG(existing.st_mode)) {
    std::error_code error;
    return Replace(fs::is_symlink(path, error) ? RealPath(path).native() : path);
  }
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return WriteError(Quoted(path));
  return OutputFile(descriptor, /*owned=*/true, Quoted(path));
}

absl::StatusOr<OutputFile> OutputFile::Replace(const std::string& path) {
  INLET_RETURN_IF_ERROR(CheckNotRead(path));
  OutputFile file(-1, /*owned=*/true, Quoted(path));
  struct stat existing = {};
  if (lstat(path.c_str(), &existing) != 0 && errno != ENOENT) return WriteError(file.label_);
  const bool is_file = S_ISREG(existing.st_mode);
  if (S_ISDIR(existing.st_mode)) return WriteError(file.label_, EISDIR);
  // Another commit to this name may have set the file aside just now.
  if (is_file && access(path.c_str(), W_OK) != 0 && errno != ENOENT) return WriteError(file.label_);

  static std::atomic<int> next_number = 0;
  int error = EEXIST;
  while (error == EEXIST) {
    const std::string name = absl::StrCat(".inlet-", getpid(), "-", next_number++);
    std::list<std::string> entry = {fs::path(path).replace_filename(name)};
    const TemporariesLock lock;
    file.descriptor_ = open(entry.front().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    error = file.descriptor_ < 0 ? errno : 0;
    file.temporary_ = entry.begin();
    if (error == 0) temporaries->splice(temporaries->end(), entry);
  }
  if (error != 0) return WriteError(file.label_, error);
  file.target_ = path;
  if (is_file) fchmod(file.descriptor_, existing.st_mode & 0777);
  return file;
}

OutputFile OutputFile::Borrow(int descriptor, std::string label) {
  return {descriptor, /*owned=*/false, std::move(label)};
}

absl::Status OutputFile::CommitTogether(const std::vector<OutputFile*>& files) {
  if (const InputFiles* inputs = InputFiles::Current()) {
    INLET_RETURN_IF_ERROR(inputs->CheckUnchanged());
  }
  for (OutputFile* file : files) INLET_RETURN_IF_ERROR(file->Close());
  if (files.empty() || files.back()->target_.empty()) return absl::OkStatus();

  const std::string& last = files.back()->target_;
  const int folder = files.size() > 1 ? LockFolder(fs::path(last).parent_path()) : -1;
  const absl::Cleanup unlock = [folder] { close(folder); };
  const std::string old_last = *files.back()->temporary_ + "-old";
  size_t moved = 0;
  int error = 0;
  {
    // With this lock, a signal takes effect before the first change or after the last.
    const TemporariesLock lock;
    const bool set_aside = files.size() > 1 && rename(last.c_str(), old_last.c_str()) == 0;
    while (moved < files.size() &&
           rename(files[moved]->temporary_->c_str(), files[moved]->target_.c_str()) == 0) {
      ++moved;
    }
    error = errno;
    if (set_aside && moved == 0) rename(old_last.c_str(), last.c_str());
    if (set_aside && moved > 0) unlink(old_last.c_str());
  }
  return moved == files.size() ? absl::OkStatus() : WriteError(files[moved]->label_, error);
}

void OutputFile::DiscardAll() {
  // The lock is never given back, so that no other thread starts or commits a file after this.
  const absl::NoDestructor<TemporariesLock> lock;
  for (const std::string& path : *temporaries) unlink(path.c_str());
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : descriptor_(other.descriptor_),
      owned_(std::exchange(other.owned_, false)),
      label_(std::move(other.label_)),
      target_(std::exchange(other.target_, "")),
      temporary_(other.temporary_),
      buffer_(std::move(other.buffer_)),
      status_(std::move(other.status_)),
      side_files_(std::move(other.side_files_)) {}

OutputFile::~OutputFile() {
  if (owned_) close(descriptor_);
  if (target_.empty()) return;
  const TemporariesLock lock;
  unlink(temporary_->c_str());  // After a commit, nothing has this name.
  temporaries->erase(temporary_);
}

void OutputFile::Write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferSize) Flush().IgnoreError();
  if (bytes.size() > kBufferSize) return WriteThrough(bytes);
  buffer_ += bytes;
}

std::string OutputFile::name() const { return fs::path(target_).filename(); }

absl::StatusOr<Sink*> OutputFile::AddSideFile(std::string_view suffix) {
  INLET_REQUIRE(!target_.empty(), "the weights need a file of their own, which cannot lie beside ",
                label_, "; write to an ordinary file");
  INLET_ASSIGN_OR_RETURN(OutputFile file, Replace(absl::StrCat(target_, suffix)));
  return &side_files_.emplace_back(std::move(file));
}

absl::Status OutputFile::Flush() {
  WriteThrough(buffer_);
  buffer_.clear();
  return status_;
}

absl::Status OutputFile::Close() {
  Flush().IgnoreError();
  if (owned_ && close(descriptor_) != 0) status_.Update(WriteError(label_));
  owned_ = false;
  return status_;
}

absl::Status OutputFile::Commit() {
  std::vector<OutputFile*> files;
  for (OutputFile& side_file : side_files_) files.push_back(&side_file);
  files.push_back(this);
  return CommitTogether(files);
}

void OutputFile::WriteThrough(std::string_view bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      status_ = WriteError(label_);
    }
  }
}

}  // namespace inlet
