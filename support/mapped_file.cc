#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "ir/status.h"
#include "support/huge_pages.h"
#include "support/input_files.h"

namespace inlet {
namespace {

// Without O_NONBLOCK, opening a pipe waits for a writer.
constexpr int kOpenFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;

absl::Status ReadError(const std::string& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot read ", Quoted(path)));
}

absl::Status ReadWhole(int descriptor, const std::string& path, char* to, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = read(descriptor, to + done, size - done);
    if (count == 0) return absl::AbortedError(Quoted(path) + InputFiles::kChanged);
    if (count < 0 && errno != EINTR) return ReadError(path);
    if (count > 0) done += count;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  const int descriptor = open(path.c_str(), kOpenFlags);
  if (descriptor < 0) return ReadError(path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return ReadError(path);
  INLET_REQUIRE(S_ISREG(info.st_mode), Quoted(path), " is not a regular file");
  InputFiles::Record(path, info);
  const size_t size = info.st_size;
  if (size == 0) return std::shared_ptr<const MappedFile>(new MappedFile(path, info, ""));

  const bool copy = InputFiles::Current() != nullptr && InputFiles::Current()->copies();
  void* const mapping =
      copy ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
           : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) return ReadError(path);
  char* const start = static_cast<char*>(mapping);
  std::shared_ptr<const MappedFile> file(new MappedFile(path, info, {start, size}));
  if (copy) {
    WithHugePages(start, size);
    INLET_RETURN_IF_ERROR(ReadWhole(descriptor, path, start, size));
  }
  return file;
}

absl::StatusOr<int> MappedFile::Reopen() const {
  const int descriptor = open(path_.c_str(), kOpenFlags);
  if (descriptor < 0) return ReadError(path_);
  struct stat now = {};
  if (fstat(descriptor, &now) == 0 && IsSameFile(now, state_)) return descriptor;
  close(descriptor);
  return absl::AbortedError(Quoted(path_) + InputFiles::kChanged);
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace inlet
