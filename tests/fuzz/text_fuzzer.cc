// The text form, through the passes and evaluation. Most mutations exchange one word for another of
// its kind, so that inputs get past the parser.

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "frontend/frontend.h"
#include "ops/core/ops.h"
#include "tests/fuzz/exercise.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

constexpr std::string_view kNumbers =
    "0 0 1 1 2 3 4 -1 -2 1000 2147483647 -2147483648 4294967296 144115188075855872 "
    "4611686018427387903 9223372036854775807 -9223372036854775808 nan inf n ? * 1,1 n*n-1 n//3%m";
constexpr std::string_view kDTypes =
    "bool int8 uint8 int32 int64 uint64 float16 float32 float64 complex64 string variant resource";

std::vector<std::string_view> Words(std::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \n()[]{},:=\""), absl::SkipEmpty());
}

std::vector<std::string_view> Alternatives(std::string_view word, std::string_view text) {
  if (absl::ascii_isdigit(word[0]) || word[0] == '-') return absl::StrSplit(kNumbers, ' ');
  if (inlet::ParseDType(word)) return Words(kDTypes);
  if (word == "true" || word == "false") return {"true", "false"};
  std::vector<std::string_view> words;
  if (const inlet::Dialect& core = inlet::core::CoreDialect(); core.Find(word) != nullptr) {
    for (const inlet::OpDef* op : core.Operators()) words.push_back(op->name);
    return words;
  }
  words = Words(text);
  std::erase_if(words,
                [&](std::string_view other) { return (other[0] == '%') != (word[0] == '%'); });
  return words;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const std::string text(data, data + size);
  const std::vector<std::string_view> words = Words(text);
  if (seed % 4 == 0 || words.empty()) return LLVMFuzzerMutate(data, size, max_size);
  std::minstd_rand random(seed);
  const std::string_view word = words[random() % words.size()];
  const std::vector<std::string_view> others = Alternatives(word, text);
  const std::string_view other = others[random() % others.size()];
  // Either everywhere, so that the types still agree, or in one place.
  const bool is_everywhere = random() % 3 == 0;
  std::string changed = text;
  for (auto at = words.rbegin(); at != words.rend(); ++at) {
    if (is_everywhere ? *at == word : at->data() == word.data()) {
      changed.replace(at->data() - text.data(), at->size(), other);
    }
  }
  return changed.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto module = inlet::Frontend({.limits = inlet::kFuzzLimits, .optimize = size % 2 == 0})
                          .LoadBytes(std::string(data, data + size));
  if (module.ok()) inlet::Exercise(**module, size);
  return 0;
}
