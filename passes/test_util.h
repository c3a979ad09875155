#ifndef INLET_PASSES_TEST_UTIL_H_
#define INLET_PASSES_TEST_UTIL_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "ir/module.h"
#include "passes/pipeline.h"

namespace inlet {

// Parses the text form without its first line. "float32[2, 3] ~" is a tensor of seeded numbers.
std::unique_ptr<Module> ParseCore(std::string_view text, const Limits& limits = {});

// The operators but constants, in order: "conv relu while{lt}{add} gelu".
std::string Outline(const Region& region);

// On seeded inputs, on empty ones, and with NaN and infinity.
void ExpectSameResults(const Module& actual, const Module& expected);

struct RewriteCase {
  std::string_view name;
  std::string text;
  std::string_view outline;
  std::string_view mentions;  // Somewhere in the printed result.
};

// Runs the pipeline and checks the result's text, and that the evaluator gives what it gave before.
void CheckRewrite(const RewriteCase& test, PipelineOptions options = {}, const Limits& limits = {});

// The same for one pass alone.
void CheckPass(std::string_view pass, std::initializer_list<RewriteCase> cases);

// Runs and verifies one pass.
absl::Status RunPass(Module& module, std::string_view pass);

}  // namespace inlet

#endif  // INLET_PASSES_TEST_UTIL_H_
