#ifndef INLET_FRONTEND_READER_H_
#define INLET_FRONTEND_READER_H_

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/inspect.h"
#include "frontend/load_options.h"
#include "frontend/model_signature.h"
#include "ir/hint.h"
#include "ir/module.h"

namespace inlet {

// One load or inspection: what the caller asked for, the model's main file, and the way to report.
class ReadJob {
 public:
  // Begins the stage "read".
  ReadJob(const LoadOptions& options, const ModelSignature& request);

  // What messages call the model.
  std::string_view name() const { return file.empty() ? "<model>" : std::string_view(file); }
  // Tells the caller of a choice that was made for them.
  void Note(const Diagnostic& note) const;

  // Ends the stage before. `stage` must outlive the job.
  void BeginStage(std::string_view stage);
  void EndStage();
  // Reports `time`, which was spent within the current stage, under a name of its own.
  void SplitOffStage(std::string_view stage, std::chrono::nanoseconds time);

  const LoadOptions& options;
  const ModelSignature& request;
  // As the caller named the model, and the file that this led to. Both are empty in memory.
  std::string path;
  std::string file;
  // The content of `file`. A tensor that is a view of it shares `owner`.
  std::string_view bytes;
  std::shared_ptr<const void> owner;

 private:
  std::string_view stage_;
  std::chrono::steady_clock::time_point start_;
};

// The operators or layers of a format that does not use TensorFlow's.
struct OperatorList {
  struct Entry {
    std::string name;
    std::string signature;
    std::string limit;  // What is not supported of it; usually empty.
  };

  // The start of a page on them, in Markdown. "$COUNT" stands for the number of entries.
  std::string_view preface;
  std::vector<Entry> entries;
};

// Reads one family of formats. Its methods are called on several threads at once. The frontend
// puts the file's name before its errors, and lists each file that it opens with MappedFile.
class Reader {
 public:
  virtual ~Reader() = default;

  // The last part of its target's label, such as "tensorflow".
  virtual std::string_view name() const = 0;

  // The main file of the model at `path`, for formats whose models are also named by a folder.
  virtual absl::StatusOr<std::string> Locate(const std::string& path) const { return path; }
  // Whether a main file is of this format, even if damaged. Every reader is asked, so be quick.
  virtual bool Recognizes(std::string_view bytes) const = 0;

  // Reads no weights, and works on a model that cannot be imported.
  virtual absl::StatusOr<Inspection> Inspect(ReadJob& job) const = 0;
  // Builds the part that `job.request` selects. The frontend simplifies and verifies a module at
  // level core. A reader that has a level tf returns that, verified, if the options ask for it.
  virtual absl::StatusOr<std::unique_ptr<Module>> Import(ReadJob& job) const = 0;

  // For `inlet ops --format=NAME`.
  virtual OperatorList ListOperators() const { return {}; }
};

// Makes later loads ask `reader`, and returns true. A format's target has `alwayslink = True` and
//   const bool kRegistered = RegisterReader(std::make_unique<MyReader>());
bool RegisterReader(std::unique_ptr<const Reader> reader);
// Sorted by name, so that the order of linking does not matter.
std::vector<const Reader*> RegisteredReaders();

}  // namespace inlet

#endif  // INLET_FRONTEND_READER_H_
