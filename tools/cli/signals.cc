#include "tools/cli/signals.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>

#include "support/input_files.h"
#include "support/output_file.h"

namespace inlet::cli {
namespace {

// This runs in signal handlers, so it must not allocate.
[[noreturn]] void ExitWithError(std::string_view subject, std::string_view predicate) {
  OutputFile::DiscardAll();
  for (const std::string_view piece : {std::string_view("error: "), subject, predicate, {"\n"}}) {
    if (write(STDERR_FILENO, piece.data(), piece.size()) < 0) break;
  }
  std::_Exit(1);
}

// Dies of the signal, so that the shell learns what happened.
void OnInterrupt(int signal) {
  OutputFile::DiscardAll();
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  std::_Exit(128 + signal);  // The first process of a container survives its own signals.
}

// Reading a mapping past the end of a truncated file gives SIGBUS. Bytes that change after they
// were checked can cause any other crash.
void OnCrash(int signal) {
  const InputFiles* inputs = InputFiles::Current();
  if (const std::string* changed = inputs != nullptr ? inputs->FindChanged() : nullptr) {
    ExitWithError(*changed, InputFiles::kChanged);
  }
  if (signal == SIGBUS) {
    ExitWithError("a file", " could no longer be read: it was truncated, or its device failed");
  }
  OnInterrupt(signal);
}

// A signal that is ignored, as under nohup, or that a sanitizer handles, stays as it is.
void Handle(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void HandleEarlyEnds() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU}) {
    Handle(signal, OnInterrupt);
  }
  for (const int signal : {SIGBUS, SIGSEGV, SIGABRT}) Handle(signal, OnCrash);
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the limit on file sizes is then a plain error.
  std::set_new_handler([] { ExitWithError("out of memory", ""); });
}

}  // namespace inlet::cli
