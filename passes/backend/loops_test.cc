#include "passes/backend/loops.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "ir/evaluator.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// As TensorFlow writes it: one counter for the time, and one against the most iterations.
std::unique_ptr<Module> Scan(std::string_view step, std::string_view row) {
  return ParseCore(absl::StrCat(R"(
      input %x: float32[time, 2]
      %zero = const int64[] {0}
      %one = const int64[] {1}
      %most = const int64[] {7}
      %step = const int64[] )",
                                step, R"(
      %shape = shape(%x)
      %length = gather(%shape, %zero, axis=0, batch_dims=0)
      %trips, %last, %y = while(%zero, %zero, %x) condition(%i: int64[], %j: int64[], %a) {
        %before_end = lt(%i, %length)
        %before_most = lt(%j, %most)
        %more = and(%before_end, %before_most)
        yield %more
      } body(%k: int64[], %l: int64[], %buffer) {
        %row = gather()",
                                row, R"(, %k, axis=0, batch_dims=0)
        %filled = put(%buffer, %k, %row, grow=false)
        %next = add(%k, %one)
        %further = add(%l, %step)
        yield %next, %further, %filled
      }
      output %trips)"));
}

TEST(Loops, TripCountIsWhatTheLoopRuns) {
  const auto module = Scan("{2}", "%x");
  Node& loop = *module->main().last();
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  ASSERT_TRUE(counted.has_value());
  const CountedLoop known = counted.value_or(CountedLoop());
  EXPECT_EQ(known.trips, Min(module->inputs()[0].dim(0), 4));
  core::Builder builder(*module);
  builder.MoveBefore(loop);
  module->SetOutputs({"ran", "counted"}, {loop.result(0), BuildTripCount(builder, known)});
  for (const int64_t time : {0, 3, 9}) {
    const auto results = Evaluator(*module).Run({*Tensor::Allocate(DType::kFloat32, {time, 2})});
    ASSERT_TRUE(results.ok()) << results.status();
    EXPECT_EQ((*results)[0].IntAt(0), (*results)[1].IntAt(0));
  }
  EXPECT_FALSE(AsCountedLoop(*Scan("{0}", "%x")->main().last()).has_value());
}

TEST(Loops, AStackedResultIsNotRead) {
  const auto module = Scan("{1}", "%x");
  const std::vector<StackedResult> stacked = StackedResults(*module->main().last());
  ASSERT_EQ(stacked.size(), 1);
  EXPECT_EQ(stacked[0].index, 2);
  EXPECT_TRUE(StackedResults(*Scan("{1}", "%buffer")->main().last()).empty());
}

}  // namespace
}  // namespace inlet
