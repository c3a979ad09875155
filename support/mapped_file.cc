#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "ir/status.h"
#include "support/input_files.h"

namespace inlet {

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  const auto failure = [&] {
    const int error = errno;
    return absl::ErrnoToStatus(error, absl::StrCat("cannot read ", Quoted(path)));
  };
  // Without O_NONBLOCK, opening a pipe waits for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return failure();
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return failure();
  INLET_REQUIRE(S_ISREG(info.st_mode), Quoted(path), " is not a regular file");
  InputFiles::Record(path, info);
  std::string_view bytes = "";
  if (const size_t size = info.st_size; size > 0) {
    const void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) return failure();
    bytes = {static_cast<const char*>(start), size};
  }
  return std::shared_ptr<const MappedFile>(new MappedFile(bytes));
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace inlet
