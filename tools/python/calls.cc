#include "tools/python/calls.h"

#include <nanobind/stl/optional.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "tools/cli/hints.h"

namespace inlet::python {
namespace {

// Taking the lock may mean waiting 5 ms for another thread, so this costs a tenth at most.
constexpr std::chrono::milliseconds kTimeBetweenChecks{50};

// At exit, Python before 3.14 ends a daemon thread that wants the lock by unwinding its stack. The
// library's frames do not allow that, so the thread waits for the end of the process instead.
void WaitIfUnwound(absl::FunctionRef<void()> work) {
  absl::Cleanup wait = [] {
    while (true) pause();
  };
  work();
  std::move(wait).Cancel();
}

}  // namespace

nb::object MessageFunction(const char* name) {
  return nb::module_::import_("inlet._messages").attr(name);
}

std::string WithKeywords(const Diagnostic& diagnostic) {
  std::vector<std::string> keywords;
  for (const nb::handle hint : HintList(diagnostic.hints())) {
    keywords.push_back(nb::cast<std::string>(MessageFunction("spell")(hint)));
  }
  size_t next = 0;
  return diagnostic.Spell([&](const Hint&) { return keywords[next++]; });
}

nb::list HintList(const std::vector<Hint>& hints) {
  nb::list list;
  for (const Hint& hint : hints) list.append(nb::make_tuple(cli::FlagOf(hint.option), hint.value));
  return list;
}

void RaiseIfError(const absl::Status& status) {
  if (status.ok()) return;
  const Diagnostic message = Diagnostic::Of(status);
  const nb::object error = MessageFunction("error")(
      absl::StatusCodeToString(status.code()), WithKeywords(message), HintList(message.hints()));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

void LongCall::Run(absl::FunctionRef<absl::Status()> work) {
  absl::Status status;
  thread_ = PyEval_SaveThread();
  try {
    status = work();
  } catch (const std::exception&) {  // From the standard library, for lack of memory or threads.
    if (!raised_) raised_ = std::current_exception();
  }
  Lock();
  if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  RaiseIfError(status);
}

absl::Status LongCall::InPython(absl::FunctionRef<void()> callback) {
  if (!raised_) {
    Lock();
    WaitIfUnwound([&] {
      try {
        callback();
      } catch (const std::exception&) {
        raised_ = std::current_exception();
      }
    });
    thread_ = PyEval_SaveThread();
  }
  return raised_ ? absl::CancelledError("Python raised an exception") : absl::OkStatus();
}

void LongCall::Log(const char* level, const Diagnostic& message) {
  InPython([&] { MessageFunction("log")(level, WithKeywords(message)); }).IgnoreError();
}

absl::Status LongCall::CheckSignals() {
  const auto now = std::chrono::steady_clock::now();
  if (!raised_ && now - last_check_ < kTimeBetweenChecks) return absl::OkStatus();
  last_check_ = now;
  return InPython([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

void LongCall::Lock() {
  WaitIfUnwound([this] { PyEval_RestoreThread(thread_); });
}

}  // namespace inlet::python
