#ifndef INLET_SUPPORT_SINK_H_
#define INLET_SUPPORT_SINK_H_

#include <list>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace inlet {

// Where the bytes of a file go: to an OutputFile, or to a MemorySink. A failure to write is kept
// for the sink's owner, so a writer need not check each call.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void Write(std::string_view bytes) = 0;
  template <typename... Pieces>
  void Print(const Pieces&... pieces) {
    Write(absl::StrCat(pieces...));
  }

  // The file's name without its folder, by which a file beside it can refer to it. It is empty for
  // a stream such as a pipe, which can have no side files.
  virtual std::string name() const = 0;
  // Starts a file that lies beside this one and is named `name() + suffix`. This sink owns it.
  virtual absl::StatusOr<Sink*> AddSideFile(std::string_view suffix) = 0;
};

// Keeps a file and its side files in memory.
class MemorySink : public Sink {
 public:
  explicit MemorySink(std::string name = "model") : name_(std::move(name)) {}

  void Write(std::string_view bytes) override { bytes_ += bytes; }
  std::string name() const override { return name_; }
  absl::StatusOr<Sink*> AddSideFile(std::string_view suffix) override {
    return &side_files_.emplace_back(absl::StrCat(name_, suffix));
  }

  const std::string& bytes() const { return bytes_; }
  const std::list<MemorySink>& side_files() const { return side_files_; }

 private:
  std::string name_;
  std::string bytes_;
  std::list<MemorySink> side_files_;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_SINK_H_
