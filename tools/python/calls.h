#ifndef INLET_TOOLS_PYTHON_CALLS_H_
#define INLET_TOOLS_PYTHON_CALLS_H_

#include <chrono>
#include <exception>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "ir/hint.h"
#include "tools/python/text.h"

// Where Python's exceptions and lock meet the library, which knows of neither.
namespace inlet::python {

// The function of that name in inlet/_messages.py.
nb::object MessageFunction(const char* name);
// The text, with its hints worded for Python.
std::string WithKeywords(const Diagnostic& diagnostic);
// A list of (flag, value or None).
nb::list HintList(const std::vector<Hint>& hints);

// Raises the inlet.Error for a status that is not OK.
void RaiseIfError(const absl::Status& status);
template <typename T>
T ValueOrRaise(absl::StatusOr<T> result) {
  RaiseIfError(result.status());
  return *std::move(result);
}

// Work of the library during which other Python threads go on.
class LongCall {
 public:
  // Does `work` without the interpreter's lock. Raises what Python code raised meanwhile, or else
  // the work's own error.
  void Run(absl::FunctionRef<absl::Status()> work);

  // The rest is for that work to call.

  // Takes the lock for `callback`. An exception must not pass through the library, so it is kept
  // for Run, and this and every later call fail.
  absl::Status InPython(absl::FunctionRef<void()> callback);
  // `level` names a method of Python's loggers.
  void Log(const char* level, const Diagnostic& message);
  void Note(const Diagnostic& note) { Log("warning", note); }
  // Lets Python's signal handlers run now and then, and fails if one raises, as that of Ctrl-C
  // does.
  absl::Status CheckSignals();

 private:
  void Lock();

  PyThreadState* thread_ = nullptr;
  std::exception_ptr raised_;
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
};

}  // namespace inlet::python

#endif  // INLET_TOOLS_PYTHON_CALLS_H_
