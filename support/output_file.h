#ifndef INLET_SUPPORT_OUTPUT_FILE_H_
#define INLET_SUPPORT_OUTPUT_FILE_H_

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "support/sink.h"

namespace inlet {

// A buffered file that appears whole, on Commit, or not at all. It keeps the first error.
// While an InputFiles lives, it never replaces a file that was read.
class OutputFile : public Sink {
 public:
  // For a path that the user chose. A link is followed, and a device, a pipe or an open descriptor
  // such as /dev/stdout is written in place. `models` are paths as Frontend::Load takes them, or
  // checkpoints: their files are not replaced, and a link that leads out of their folders is
  // refused.
  static absl::StatusOr<OutputFile> Create(const std::string& path,
                                           const std::vector<std::string>& models = {});
  // For a name that we made up. Whatever has that name, even a link or a pipe, is itself replaced.
  static absl::StatusOr<OutputFile> Replace(const std::string& path);
  // Writes in place to a descriptor that stays open. Errors call it `label`.
  static OutputFile Borrow(int descriptor, std::string label);

  // Commits files of one folder that belong together. Another process that commits the same names
  // waits its turn, and the last file is never seen beside other versions of the rest.
  static absl::Status CommitTogether(const std::vector<OutputFile*>& files);
  // Removes what this process has not committed. A signal handler may call this. It leaves all
  // signals blocked on this thread, and the process must then end.
  static void DiscardAll();

  OutputFile(OutputFile&& other) noexcept;
  ~OutputFile() override;

  // Large spans bypass the buffer, so weights go straight from their mapping.
  void Write(std::string_view bytes) override;
  std::string name() const override;
  absl::StatusOr<Sink*> AddSideFile(std::string_view suffix) override;

  // Writes out the buffer.
  absl::Status Flush();
  // Flushes and gives up the descriptor.
  absl::Status Close();
  // Closes the file and its side files, and moves them into place. Call it once.
  absl::Status Commit();

 private:
  static constexpr size_t kBufferSize = 64 << 10;

  OutputFile(int descriptor, bool owned, std::string label)
      : descriptor_(descriptor), owned_(owned), label_(std::move(label)) {}
  void WriteThrough(std::string_view bytes);

  int descriptor_;
  bool owned_;
  std::string label_;
  std::string target_;  // Empty when writing in place.
  // Where the bytes are until the commit: an entry of the process's list of temporary files.
  std::list<std::string>::iterator temporary_;
  std::string buffer_;
  absl::Status status_;
  std::list<OutputFile> side_files_;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_OUTPUT_FILE_H_
