#ifndef INLET_SUPPORT_SUGGEST_H_
#define INLET_SUPPORT_SUGGEST_H_

#include <string>
#include <string_view>

namespace inlet {

// Finds what a misspelt name may have meant, in time linear in the candidates.
class Suggester {
 public:
  explicit Suggester(std::string_view misspelt);

  void Consider(std::string_view candidate);
  // "; did you mean 'name'?", to end a message with; empty if nothing was close.
  std::string Hint() const;

 private:
  std::string misspelt_;  // In lower case.
  std::string best_;
  int distance_;  // Of `best_`, or the first that is too far.
};

template <typename Names>
std::string DidYouMean(std::string_view misspelt, const Names& candidates) {
  Suggester suggester(misspelt);
  for (const auto& candidate : candidates) suggester.Consider(candidate);
  return suggester.Hint();
}

}  // namespace inlet

#endif  // INLET_SUPPORT_SUGGEST_H_
