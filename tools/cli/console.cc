#include "tools/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "support/output_file.h"
#include "tools/cli/hints.h"

namespace inlet::cli {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool IsTerminal(int descriptor) { return isatty(descriptor) == 1 && Environment("TERM") != "dumb"; }

// There is nowhere to report a failure.
void Send(int descriptor, std::string_view text) {
  OutputFile file = OutputFile::Borrow(descriptor, "");
  file.Write(text);
  file.Flush().IgnoreError();
}

}  // namespace

Painter::Painter(int descriptor)
    : enabled_(IsTerminal(descriptor) && Environment("NO_COLOR").empty()) {}

std::string Painter::operator()(Colour colour, std::string_view text) const {
  if (!enabled_) return std::string(text);
  return absl::StrCat("\033[", static_cast<int>(colour), "m", text, "\033[0m");
}

// Redraws on a thread of its own, since most stages cannot tell how far they are.
class Console::ProgressBar {
 public:
  explicit ProgressBar(int descriptor) : descriptor_(descriptor), thread_([this] { Animate(); }) {}

  ~ProgressBar() {
    {
      const std::lock_guard lock(mutex_);
      finished_ = true;
      Erase();
    }
    wake_.notify_one();
    thread_.join();
  }

  void Update(std::string_view stage, int64_t done, int64_t total) {
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    fraction_ = total > 0 ? std::clamp(static_cast<double>(done) / total, 0.0, 1.0) : -1;
  }

  void WriteAbove(std::string_view text) {
    const std::lock_guard lock(mutex_);
    Erase();
    Send(descriptor_, text);
  }

 private:
  static constexpr int kWidth = 24;
  static constexpr int kQuietTicks = 3;
  static constexpr std::chrono::milliseconds kTick{100};

  void Animate() {
    std::unique_lock lock(mutex_);
    for (int tick = 1; !wake_.wait_for(lock, kTick, [this] { return finished_; }); ++tick) {
      if (tick < kQuietTicks) continue;
      std::string bar = fraction_ < 0 ? std::string(tick % (kWidth - 2), ' ') + "==="
                                      : std::string(static_cast<int>(fraction_ * kWidth), '=');
      bar.resize(kWidth, ' ');
      Send(descriptor_, absl::StrCat("\r[", bar, "] ", tick / 10, " s  ", stage_, "\033[K"));
      drawn_ = true;
    }
  }

  void Erase() {
    if (drawn_) Send(descriptor_, "\r\033[K");
    drawn_ = false;
  }

  int descriptor_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::string stage_;
  double fraction_ = -1;
  bool drawn_ = false;
  bool finished_ = false;
  std::thread thread_;
};

Console::Console(int descriptor) : descriptor_(descriptor), paint_(descriptor) {
  if (IsTerminal(descriptor)) bar_ = std::make_unique<ProgressBar>(descriptor);
}

Console::~Console() = default;

void Console::Error(const Diagnostic& message) {
  Write(absl::StrCat(paint_(Colour::kRed, "error: "), WithFlags(message), "\n"));
}

void Console::Note(const Diagnostic& message) {
  Write(absl::StrCat(paint_(Colour::kCyan, "note: "), WithFlags(message), "\n"));
}

void Console::Write(std::string_view text) {
  if (bar_ != nullptr) return bar_->WriteAbove(text);
  Send(descriptor_, text);
}

void Console::ShowProgress(std::string_view stage, int64_t done, int64_t total) {
  if (bar_ != nullptr) bar_->Update(stage, done, total);
}

void Console::HideProgress() { bar_.reset(); }

}  // namespace inlet::cli
