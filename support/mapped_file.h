#ifndef INLET_SUPPORT_MAPPED_FILE_H_
#define INLET_SUPPORT_MAPPED_FILE_H_

#include <sys/stat.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace inlet {

// A file's bytes, mapped read-only for as long as anything shares it: see Tensor::View.
class MappedFile {
 public:
  // NotFound if it is missing. Refuses folders, pipes and devices. Errors name the path.
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::string& path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  const std::string& path() const { return path_; }
  // A new descriptor of the same file, which the caller closes. Fails if the path has since been
  // given to another file.
  absl::StatusOr<int> Reopen() const;

 private:
  MappedFile(std::string path, const struct stat& state, std::string_view bytes)
      : path_(std::move(path)), state_(state), bytes_(bytes) {}

  std::string path_;
  struct stat state_;
  std::string_view bytes_;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_MAPPED_FILE_H_
