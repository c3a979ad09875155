#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "ops/composite/sequences.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// A layer between two reversals of each sequence up to its length, as TensorFlow 1 builds it.
std::unique_ptr<Module> Backwards(bool has_lengths) {
  auto module = ParseCore(R"(
      input %x: float32[n, 4, 3]
      input %lengths: int32[n]
      %w = const float32[3, 2] ~
      %u = const float32[2, 2] ~
      output %w
      output %u)");
  const Value x = module->inputs()[0], lengths = module->inputs()[1];
  core::Builder b(*module);
  const Value column = b.ExpandDims(b.Cast(lengths, DType::kInt64), {1}), t = b.Iota(4);
  const Value order = b.Select(b.Lt(t, column), b.Sub(b.Sub(column, 1), t), t);
  const Values results =
      composite::ApplyRecurrence(b, {.definition = &composite::kRnn,
                                     .x = b.Transpose(b.Gather(x, order, 1, 1), {1, 0, 2}),
                                     .input_weights = module->outputs()[0],
                                     .state_weights = module->outputs()[1],
                                     .steps = {has_lengths ? lengths : Value()}});
  const Value y = b.Gather(b.Transpose(results[0], {1, 0, 2}), order, 1, 1);
  module->SetOutputs({"y", "h"}, {y, results[1]});
  return module;
}

TEST(FuseReversals, TurnsALayerAroundOnlyIfItStopsAtTheLengths) {
  for (const bool has_lengths : {true, false}) {
    const auto module = Backwards(has_lengths);
    ASSERT_EQ(RunPass(*module, "fuse-reversals"), absl::OkStatus());
    EXPECT_EQ(ToText(*module).find("batch_dims=1") == std::string::npos, has_lengths);
    ExpectSameResults(*module, *Backwards(has_lengths));
  }
}

TEST(FuseReversals, CancelsOnlyThoseOfOneAxis) {
  const auto twice = [](std::string_view axis) {
    return absl::StrCat(R"(
        input %x: float32[n, 3]
        %back = const int64[1] {-1}
        %end = const int64[1] {-1152921504606846976}
        %once = slice(%x, %back, %end, %back, axes=[0])
        %turned = transpose(%once, permutation=[1, 0])
        %y = slice(%turned, %back, %end, %back, axes=[)",
                        axis, "])\noutput %y");
  };
  CheckPass("fuse-reversals", {{"the same", twice("1"), "transpose"},
                               {"another", twice("0"), "slice transpose slice"}});
}

}  // namespace
}  // namespace inlet
