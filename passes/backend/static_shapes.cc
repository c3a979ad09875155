#include "passes/backend/static_shapes.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ir/hint.h"
#include "ir/status.h"
#include "ops/composite/suppression.h"

namespace inlet {
namespace {

constexpr int kMaxListed = 10;

bool IsStatic(Value value) { return value.type().StaticShape().has_value(); }

// A back end implements these two as a whole, so the sizes in their bodies do not concern it.
bool HidesUnknownSizes(const Node& node) {
  return (node.As<composite::PaddedNms>() || node.As<composite::CombinedNms>()) &&
         std::ranges::all_of(node.results(), IsStatic);
}

// Lists where unknown sizes arise. Those that follow from them need no mention.
class Causes {
 public:
  explicit Causes(const Module& module) : follows_(module.value_id_limit()) {}

  void CheckArgument(Value argument, std::string_view what, std::string_view name,
                     const Diagnostic& advice) {
    if (!argument || IsStatic(argument)) return;
    follows_[argument.id()] = true;
    Add(Diagnostic(what, " ", Quoted(name), " is ", argument.type(), advice));
  }

  void Check(const Region& region) {
    for (const Node& node : region) {
      bool follows = Follows(node.operands());
      if (!follows && HidesUnknownSizes(node)) continue;
      for (const Region* inner : node.regions()) {
        for (const Value argument : inner->arguments()) {
          follows_[argument.id()] = follows;
          if (!follows && !IsStatic(argument)) Blame(argument, node, "changes from trip to trip");
        }
        Check(*inner);
      }
      for (const Region* inner : node.regions()) follows |= Follows(inner->results());
      for (const Value result : node.results()) {
        // A static shape passes the blame on only through sizes that are its content.
        follows_[result.id()] = follows && (!IsStatic(result) || !IsFloat(result.dtype()));
        if (!follows && !IsStatic(result)) Blame(result, node, "depends on data");
      }
    }
  }

  absl::Status Report() const {
    if (count_ == 0) return absl::OkStatus();
    return Diagnostic(
               "not every size is known:", lines_,
               count_ > kMaxListed ? absl::StrCat("\n  and ", count_ - kMaxListed, " more") : "")
        .ToStatus(absl::StatusCode::kFailedPrecondition);
  }

 private:
  bool Follows(absl::Span<const Value> values) const {
    return std::ranges::any_of(values, [&](Value value) { return follows_[value.id()]; });
  }

  void Blame(Value value, const Node& node, std::string_view reason) {
    follows_[value.id()] = true;
    Add(absl::StrCat(node.Describe(), " gives ", value.type(), ", whose size ", reason));
  }

  void Add(const Diagnostic& line) {
    if (++count_ <= kMaxListed) lines_.Append("\n  ", line);
  }

  std::vector<bool> follows_;  // By value id: whether it depends on a listed cause.
  Diagnostic lines_;
  int64_t count_ = 0;
};

}  // namespace

absl::Status RequireStatic(const Module& module) {
  Causes causes(module);
  for (const Value input : module.inputs()) {
    causes.CheckArgument(input, "input", module.input_names()[input.index()],
                         Diagnostic("; give its shape with ", Hint{Option::kInputs}));
  }
  for (const Variable& variable : module.variables()) {
    causes.CheckArgument(variable.argument, "variable", variable.name, "");
  }
  causes.Check(module.main());
  return causes.Report();
}

}  // namespace inlet
