#ifndef INLET_SUPPORT_MAPPED_FILE_H_
#define INLET_SUPPORT_MAPPED_FILE_H_

#include <memory>
#include <string>
#include <string_view>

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

 private:
  explicit MappedFile(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_MAPPED_FILE_H_
