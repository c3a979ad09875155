#ifndef INLET_SUPPORT_INPUT_FILES_H_
#define INLET_SUPPORT_INPUT_FILES_H_

#include <sys/stat.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace inlet {

// Records every MappedFile that its thread opens while it lives. During that time an OutputFile
// refuses to replace any of those files, and refuses to appear if one was changed in place.
// Make it a local variable. One may live inside another, and both then record.
class InputFiles {
 public:
  InputFiles();
  // With `copy`, each MappedFile holds a copy of its file, which a later change cannot harm.
  explicit InputFiles(bool copy);
  InputFiles(const InputFiles&) = delete;
  InputFiles& operator=(const InputFiles&) = delete;
  ~InputFiles();

  // The innermost one of this thread, or null.
  static const InputFiles* Current();
  // Code that reads a file without MappedFile calls this, with the file's state as it was opened.
  static void Record(const std::string& path, const struct stat& state);

  // Whether this one, or one around it, asked for copies.
  bool copies() const { return copies_; }
  // One path for each file, sorted.
  std::vector<std::string> Paths() const;
  // Whether the file was read, under any name.
  bool Contains(const struct stat& file) const;

  // The quoted path of a file that was truncated or overwritten since it was opened, or null. One
  // that was deleted or renamed over does not count, since a mapping keeps the old content.
  // A signal handler may call this.
  const std::string* FindChanged() const;
  absl::Status CheckUnchanged() const;
  // What follows the path in that error.
  static constexpr char kChanged[] =
      " changed while inlet was reading it; try again when nothing writes to it";

 private:
  struct File {
    std::string path;
    std::string quoted_path;
    struct stat state;
  };

  InputFiles* outer_;
  bool copies_;
  std::map<std::pair<dev_t, ino_t>, File> files_;
};

inline bool IsSameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace inlet

#endif  // INLET_SUPPORT_INPUT_FILES_H_
