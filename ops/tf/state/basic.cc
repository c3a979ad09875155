// Constants, and operators that pass on whatever they are given.

#include <algorithm>

#include "absl/strings/str_join.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

Results Forward(Lowering& op) {
  Results results;
  results.objects.assign(op.objects().begin(), op.objects().end());
  return results;
}

// The importer makes those of the graph itself inputs.
Results Unfed(Lowering& op) { return op.Fail(Invalid("nothing can feed a placeholder here")); }

INLET_TF_OP(Const, "() -> (output: dtype) {value: tensor}") {
  const Attribute& value = op.attr("value");
  if (value.kind() != Attribute::Kind::kStrings) return op.Const(value.tensor());
  // A text form of version 1 lists the strings without their shape.
  if (IsOnlyShown(op.node().result())) return op.Text(absl::StrJoin(value.strings(), " "));
  return MakeObject({.kind = Handle::kNothing});
}

INLET_TF_OP_WITH(Placeholder, "() -> (output: dtype) {shape: shape = ?}", Unfed);
INLET_TF_OP_WITH(PlaceholderV2, "() -> (output: dtype) {shape: shape}", Unfed);

INLET_TF_OP(PlaceholderWithDefault, "(input: dtype) -> (output: dtype) {shape: shape}") {
  const PartialShape& shape = op.attr("shape").shape();
  if (!shape || !IsData(op.result_dtype()) || Is(op.object("input"), Handle::kNothing))
    return Forward(op);
  return op.EnsureShape(op.input("input"), *shape);
}

INLET_TF_OP_WITH(Identity, "(input: T) -> (output: T)", Forward);
INLET_TF_OP_WITH(IdentityN, "(input: T) -> (output: T) {T: list(type)}", Forward);
INLET_TF_OP_WITH(RefIdentity, "(input: ref T) -> (output: ref T)", Forward);
INLET_TF_OP_WITH(NoOp, "() -> ()", Forward);
INLET_TF_OP_WITH(ControlTrigger, "() -> () # Does not run after a branch that is not taken.",
                 Forward);

// A stand-in for a value that only the other branch of a conditional computes.
INLET_TF_OP(FakeParam, "() -> (output: dtype) {shape: shape}") {
  Ints shape = op.attr("shape").shape().value_or(Ints());
  std::ranges::replace(shape, -1, 0);
  return op.Full(shape, 0, op.result_dtype());
}

INLET_TF_OP(ToBool, "(input: T) -> (output: bool)") { return IsTrue(op, op.input("input")); }

INLET_TF_OP(Assert, "(condition: bool, data: T) -> () {T: list(type), ~summarize: int = 3}") {
  constexpr int64_t kMostTexts = 16;
  std::vector<std::string_view> texts;
  for (const Object& item : op.objects()) {
    const Tensor* text = item.value.dtype() == DType::kString ? item.value.constant() : nullptr;
    for (int64_t i = 0; text != nullptr && i < std::min(text->size(), kMostTexts); ++i) {
      if (!text->StringAt(i).empty()) texts.push_back(text->StringAt(i));
    }
  }
  op.Assert(op.Reshape(op.input("condition"), {}), absl::StrJoin(texts, " "));
  return {};
}

// Printing changes no result.
INLET_TF_OP(Print,
            "(input: T, data: U) -> (output: T) {U: list(type), ~message: string = '', "
            "~first_n: int = -1, ~summarize: int = 3} # Prints nothing.") {
  return op.object("input");
}

INLET_TF_OP_WITH(PrintV2,
                 "(input: string) -> () {~output_stream: string = 'stderr', ~end: string = '\n'} "
                 "# Prints nothing.",
                 Forward);

}  // namespace
}  // namespace inlet::tf
