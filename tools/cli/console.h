#ifndef INLET_TOOLS_CLI_CONSOLE_H_
#define INLET_TOOLS_CLI_CONSOLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ir/hint.h"

namespace inlet::cli {

enum class Colour : uint8_t { kBold = 1, kRed = 31, kGreen = 32, kCyan = 36 };

// Colours text if it goes to a terminal whose user wants that.
class Painter {
 public:
  Painter() = default;
  explicit Painter(int descriptor);
  std::string operator()(Colour colour, std::string_view text) const;

 private:
  bool enabled_ = false;
};

// Messages for the user and, on a terminal, a progress bar below them once work takes long.
class Console {
 public:
  explicit Console(int descriptor);
  ~Console();

  void Error(const Diagnostic& message);
  void Note(const Diagnostic& message);
  void Write(std::string_view text);

  // A total of 0 means that it is not known.
  void ShowProgress(std::string_view stage, int64_t done = 0, int64_t total = 0);
  // Removes the bar, which is then never shown again.
  void HideProgress();

 private:
  class ProgressBar;

  int descriptor_;
  Painter paint_;
  std::unique_ptr<ProgressBar> bar_;
};

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_CONSOLE_H_
