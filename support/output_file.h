#ifndef INLET_SUPPORT_OUTPUT_FILE_H_
#define INLET_SUPPORT_OUTPUT_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace inlet {

// A buffered file that appears whole, on Commit, or not at all. It keeps the first error.
class OutputFile {
 public:
  // Refuses to replace a file of `models`, each a path as Frontend::Load takes it or a checkpoint.
  // A device or a pipe is written in place.
  static absl::StatusOr<OutputFile> Create(const std::string& path,
                                           const std::vector<std::string>& models = {});
  // Writes in place to a descriptor that stays open. Errors call it `name`.
  static OutputFile Borrow(int descriptor, std::string name);

  OutputFile(OutputFile&& other) noexcept;
  ~OutputFile();

  // Whether this will be moved into place, unlike a device or a pipe.
  bool is_replacement() const { return !target_.empty(); }

  // Large spans bypass the buffer, so weights go straight from their mapping.
  void Write(std::string_view bytes);
  template <typename... Pieces>
  void Print(const Pieces&... pieces) {
    absl::StrAppend(&buffer_, pieces...);
    if (buffer_.size() >= kBufferSize) Drain();
  }

  // Writes out the buffer. Flush files that belong together before committing any of them.
  absl::Status Flush();
  // Flushes and gives up the descriptor.
  absl::Status Close();
  // Closes, and moves the file into place.
  absl::Status Commit();

 private:
  static constexpr size_t kBufferSize = 64 << 10;

  OutputFile(int descriptor, bool owned, std::string name)
      : descriptor_(descriptor), owned_(owned), name_(std::move(name)) {}
  void Drain();
  void WriteThrough(std::string_view bytes);
  void KeepError();

  int descriptor_;
  bool owned_;
  std::string name_;
  std::string target_;
  std::string temporary_;  // Empty when writing in place, and once committed.
  std::string buffer_;
  absl::Status status_;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_OUTPUT_FILE_H_
