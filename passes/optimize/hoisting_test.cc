#include <string>

#include "gmock/gmock.h"
#include "passes/optimize/test_loops.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// The operators that are left in the body after `pass`. `step` defines %out.
std::string BodyAfter(std::string_view pass, std::string_view step) {
  const std::string text = RecurrentLoop(absl::StrCat(step, R"(
      %h2 = sin(%out)
      %c2 = cos(%c)
      %p2 = cos(%p))"));
  const auto module = ParseCore(text);
  EXPECT_EQ(RunPipeline(*module,
                        {.passes = {{"merge-duplicates", std::string(pass), "remove-dead-values"}},
                         .verify_each_pass = true}),
            absl::OkStatus());
  ExpectSameResults(*module, *ParseCore(text));
  return Outline(module->outputs()[0].node()->region(1));
}

TEST(HoistFromLoops, MovesWhatIsFixed) {
  EXPECT_EQ(BodyAfter("hoist-from-loops", R"(
                %e = exp(%c0)
                %fixed = matmul(%e, %square, transpose_a=false, transpose_b=false)
                %out = add(%h, %fixed))"),
            "add add sin cos cos put");
}

TEST(HoistFromLoops, LeavesWhatIsRandomOrFailsWithoutTrips) {
  EXPECT_EQ(BodyAfter("hoist-from-loops", R"(
                %first = gather(%levels, %start, axis=0, batch_dims=0)
                %noise = random(%h_sizes, dtype=float32, distribution="uniform")
                %none = mul(%noise, %zero)
                %sum = add(%first, %none)
                %out = add(%h, %sum))"),
            "add gather random mul add add sin cos cos put");
}

TEST(BatchLoopInputs, MultipliesAllRowsAndAddsTheBias) {
  EXPECT_EQ(BodyAfter("batch-loop-inputs", R"(
                %xw = matmul(%xt, %w, transpose_a=false, transpose_b=false)
                %z = add(%xw, %b)
                %part = slice(%z, %k0, %k2, %k1, axes=[1])
                %out = mul(%part, %h))"),
            "add gather slice mul sin cos cos put");
}

TEST(BatchLoopInputs, SplitsAJoinedMatrix) {
  EXPECT_EQ(BodyAfter("batch-loop-inputs", R"(
                %xh = concat(%h, %xt, axis=1)
                %out = matmul(%xh, %narrow, transpose_a=false, transpose_b=false))"),
            "add matmul gather add sin cos cos put");
}

TEST(BatchLoopInputs, LeavesAProductThatIsTooWideToStore) {
  EXPECT_EQ(BodyAfter("batch-loop-inputs", R"(
                %wide = const float32[3, 100] ~
                %z = matmul(%xt, %wide, transpose_a=false, transpose_b=false)
                %best = reduce(%z, kind="max", axes=[1], keep_dims=true)
                %out = add(%best, %h))"),
            "add gather matmul reduce add sin cos cos put");
}

}  // namespace
}  // namespace inlet
