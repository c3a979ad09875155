#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "ops/core/builder.h"
#include "passes/optimize/test_loops.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// A cell defines %new_h and %new_c; one without a second state leaves that as %c.

std::string KerasLstm() {
  return absl::StrCat(R"(
      %xw = matmul(%xt, %w, transpose_a=false, transpose_b=false)
      %hu = matmul(%h, %u, transpose_a=false, transpose_b=false)
      %sum = add(%xw, %hu)
      %z = add(%sum, %b))",
                      Quarters("z"), R"(
      %in = sigmoid(%z0)
      %f = sigmoid(%z1)
      %g = tanh(%z2)
      %o = sigmoid(%z3)
      %kept = mul(%f, %c)
      %added = mul(%in, %g)
      %new_c = add(%kept, %added)
      %squashed = tanh(%new_c)
      %new_h = mul(%o, %squashed))");
}

// One matrix, the gates in another order, a forget bias, peepholes and a clip.
std::string PeepholeLstm() {
  return absl::StrCat(R"(
      %xh = concat(%h, %xt, axis=1)
      %sum = matmul(%xh, %wu, transpose_a=false, transpose_b=false)
      %z = add(%b, %sum))",
                      Quarters("z"), R"(
      %peep_i = mul(%v, %c)
      %zi = add(%z3, %peep_i)
      %in = sigmoid(%zi)
      %biased = add(%z2, %one)
      %peep_f = mul(%c, %v2)
      %zf = add(%peep_f, %biased)
      %f = sigmoid(%zf)
      %g = sigmoid(%z1)
      %kept = mul(%c, %f)
      %added = mul(%g, %in)
      %raw = add(%added, %kept)
      %high = const float32[] {0.5}
      %low = const float32[] {-0.5}
      %capped = min(%raw, %high)
      %new_c = max(%capped, %low)
      %peep_o = mul(%v, %new_c)
      %zo = add(%z0, %peep_o)
      %o = sigmoid(%zo)
      %new_h = mul(%new_c, %o))");
}

std::string KerasGru() {
  return absl::StrCat(R"(
      %xw = matmul(%xt, %w, transpose_a=false, transpose_b=false)
      %zx = add(%xw, %b)
      %hu = matmul(%h, %u, transpose_a=false, transpose_b=false)
      %zh = add(%hu, %b2))",
                      Quarters("zx"), Quarters("zh"), R"(
      %zz = add(%zx0, %zh0)
      %z = sigmoid(%zz)
      %zr = add(%zx1, %zh1)
      %r = sigmoid(%zr)
      %recalled = mul(%r, %zh2)
      %zc = add(%zx2, %recalled)
      %g = tanh(%zc)
      %kept = mul(%z, %h)
      %rest = sub(%one, %z)
      %added = mul(%rest, %g)
      %new_h = add(%kept, %added))");
}

// It resets first, applies one hard sigmoid to all gates, and weighs the candidate, not the state.
std::string PaperGru() {
  return absl::StrCat(R"(
      %xh = concat(%xt, %h, axis=1)
      %sum = matmul(%xh, %wu, transpose_a=false, transpose_b=false)
      %three = const float32[] {3.0}
      %six = const float32[] {6.0}
      %shifted = add(%sum, %three)
      %clamped = clamp(%shifted, %zero, %six)
      %gates = div(%clamped, %six))",
                      Quarters("gates"), R"(
      %reset = mul(%h, %gates0)
      %xr = concat(%xt, %reset, axis=1)
      %zc = matmul(%xr, %narrow, transpose_a=false, transpose_b=false)
      %g = tanh(%zc)
      %change = sub(%g, %h)
      %added = mul(%gates2, %change)
      %new_h = add(%h, %added))");
}

// Two cells, whose states are %h and %c, and a skip connection.
constexpr std::string_view kStackedRnns = R"(
      %xh = concat(%xt, %h, axis=1)
      %z = matmul(%xh, %narrow, transpose_a=false, transpose_b=false)
      %new_h = tanh(%z)
      %scaled = mul(%new_h, %v)
      %from_h = matmul(%scaled, %square, transpose_a=false, transpose_b=true)
      %from_c = matmul(%c, %square2, transpose_a=false, transpose_b=false)
      %z2 = add(%from_h, %from_c)
      %new_c = tanh(%z2)
      %both = add(%new_h, %new_c))";

// Each ending defines %out, %h2, %c2 and %p2.
constexpr std::string_view kPlain = R"(
      %out = mul(%new_h, %one)
      %h2 = mul(%new_h, %one)
      %c2 = mul(%new_c, %one)
      %p2 = mul(%new_h, %one))";

constexpr std::string_view kKerasMask = R"(
      %runs = gather(%mask, %t, axis=0, batch_dims=0)
      %out = select(%runs, %new_h, %p)
      %h2 = select(%runs, %new_h, %h)
      %c2 = select(%runs, %new_c, %c)
      %p2 = mul(%out, %one))";

constexpr std::string_view kLengths = R"(
      %done = le(%lengths, %t)
      %column = expand_dims(%done, axes=[1])
      %out = select(%column, %zeros, %new_h)
      %h2 = select(%column, %h, %new_h)
      %c2 = select(%column, %c, %new_c)
      %p2 = mul(%p, %one))";

constexpr std::string_view kLongest = R"(
      %longest = reduce(%lengths, kind="max", axes=[0], keep_dims=false)
      %at_least_one = max(%increment, %longest)
      %all = cast(%steps, dtype=int32)
      %limit = min(%all, %at_least_one))";

constexpr std::string_view kOneFewer = R"(
      %all = cast(%steps, dtype=int32)
      %limit = sub(%all, %increment))";

std::string Step(std::string_view cell, std::string_view ending) {
  if (absl::StrContains(cell, "%new_c")) return absl::StrCat(cell, ending);
  return absl::StrCat(cell,
                      absl::StrReplaceAll(ending, {{"%c2 = ", "%unused = "}, {"%new_c", "%c"}}),
                      "\n%c2 = mul(%c, %one)");
}

struct Example {
  std::string text;
  std::string_view layers;
  std::string_view mentions;
};

std::vector<Example> Examples() {
  const std::string stack = absl::StrReplaceAll(kLengths, {{"%zeros, %new_h", "%zeros, %both"}});
  return {
      {RecurrentLoop(Step(KerasLstm(), kPlain)), "lstm", "reverse=false"},
      {RecurrentLoop(Step(KerasLstm(), kKerasMask)), "lstm", "masked_output=\"previous\""},
      {RecurrentLoop(Step(PeepholeLstm(), kLengths), kLongest), "lstm", "cell_clip=0.5"},
      {RecurrentLoop(Step(KerasGru(), kPlain), kOneFewer), "gru", "reset_after=true"},
      {RecurrentLoop(Step(KerasGru(), kKerasMask)), "gru", "reset_after=true"},
      {RecurrentLoop(Step(PaperGru(), kLengths), kLongest), "gru", "\"hard_sigmoid_6\""},
      {RecurrentLoop(Step(kStackedRnns, stack), kLongest), "rnn rnn", "\"tanh\""},
      {absl::StrReplaceAll(RecurrentLoop(Step(KerasLstm(), kPlain)),
                           {{"%c0: float32[n", "%c0: float32[1"},
                            {"%a2,", "%a2: float32[k, 2],"},
                            {"%h, %c, %p)", "%h, %c: float32[m, 2], %p)"}}),
       "lstm", "broadcast"},
      {absl::StrReplaceAll(RecurrentLoop(Step(KerasLstm(), kKerasMask), R"(
                               %limit = cast(%steps, dtype=int32)
                               %back = const int64[1] {-1}
                               %end = const int64[1] {-1152921504606846976}
                               %reversed = slice(%x, %back, %end, %back, axes=[0]))"),
                           {{"gather(%x,", "gather(%reversed,"}}),
       "lstm", "reverse=true"},
  };
}

// The recurrent composites and the loops of the main region.
std::string Layers(const Module& module) {
  std::string layers;
  for (const Node& node : module.main()) {
    const auto composite = node.As<core::Composite>();
    if (!composite && !node.Is(core::kWhile)) continue;
    absl::StrAppend(&layers, layers.empty() ? "" : " ", composite ? composite->name() : "while");
  }
  return layers;
}

TEST(RecognizeRecurrences, FindsEachFormOfCell) {
  for (const Example& example : Examples()) {
    const auto module = ParseCore(example.text);
    ASSERT_EQ(RunPipeline(*module, {.optimize = true, .verify_each_pass = true}), absl::OkStatus());
    SCOPED_TRACE(ToText(*module));
    EXPECT_EQ(Layers(*module), example.layers);
    EXPECT_THAT(ToText(*module), testing::HasSubstr(std::string(example.mentions)));
    ExpectSameResults(*module, *ParseCore(example.text));
  }
}

TEST(RecognizeRecurrences, FindsBothStatesInOneTensor) {
  const std::string text = absl::StrReplaceAll(
      RecurrentLoop(absl::StrCat(R"(
          %c = slice(%state, %k0, %k2, %k1, axes=[1])
          %h = slice(%state, %k2, %k4, %k1, axes=[1]))",
                                 KerasLstm(), R"(
          %runs = gather(%mask, %t, axis=0, batch_dims=0)
          %joined = concat(%new_c, %new_h, axis=1)
          %h2 = select(%runs, %joined, %state)
          %out = select(%runs, %new_h, %zero))"),
                    "%limit = cast(%steps, dtype=int32)\n%both = concat(%c0, %h0, axis=1)"),
      {{"%y0, %h0,", "%y0, %both,"},
       {"%buffer, %h, %c,", "%buffer, %state, %q,"},
       {"%h2, %c2, %p2", "%h2, %q, %p"}});
  const auto module = ParseCore(text);
  ASSERT_EQ(RunPipeline(*module, {.optimize = true}), absl::OkStatus());
  EXPECT_EQ(Layers(*module), "lstm");
  ExpectSameResults(*module, *ParseCore(text));
}

TEST(RecognizeRecurrences, LeavesALoopThatDoesMore) {
  using Change = std::pair<std::string_view, std::string_view>;
  for (const Change& change : {
           Change{"%c2 = mul(%new_c, %one)", "%c2 = mul(%new_c, %v)"},
           Change{"%out = mul(%new_h, %one)", "%out = mul(%new_c, %one)"},
           Change{"%p2 = mul(%new_h, %one)", "%p2 = add(%new_h, %p)"},
           Change{"%o = sigmoid(%z3)", "%o = tanh(%z3)"},
           Change{"%g = tanh(%z2)", "%g = sin(%z2)"},
           Change{"%g = ", "%early = lt(%t, %limit)\nassert(%early, message=\"\")\n%g = "},
       }) {
    const auto module =
        ParseCore(absl::StrReplaceAll(RecurrentLoop(Step(KerasLstm(), kPlain)), {change}));
    ASSERT_EQ(RunPipeline(*module, {.optimize = true}), absl::OkStatus());
    EXPECT_EQ(Layers(*module), "while") << change.second;
  }
}

// Changes one operator, or one operand to another value of its type, in the loop's body.
void ChangeOneDetail(Module& module, std::mt19937 random) {
  const Node& loop = *module.outputs()[0].node();
  Region& body = loop.region(1);
  std::vector<Node*> nodes = {&body.boundary()};
  for (Node& node : body) {
    if (!node.Is(kConst) && !IsInteger(node.result().dtype())) nodes.push_back(&node);
  }
  Node& node = *nodes[random() % nodes.size()];
  using Family = std::vector<const OpDef*>;
  for (const Family& family :
       {Family{&core::kAdd, &core::kSub, &core::kMul, &core::kMin, &core::kMax},
        Family{&core::kSigmoid, &core::kTanh, &core::kRelu, &core::kSin},
        Family{&core::kLe, &core::kLt}}) {
    if (std::ranges::count(family, &node.op()) == 0 || random() % 3 != 0) continue;
    core::Builder b(module);
    b.MoveBefore(node);
    node.result().ReplaceAllUsesWith(b.Apply1(*family[random() % family.size()], node.operands()));
    return;
  }
  if (node.Is(core::kSlice)) {
    // Another gate's columns, of the same width.
    const Node* other = nodes[random() % nodes.size()];
    while (!other->Is(core::kSlice)) other = nodes[random() % nodes.size()];
    for (const int bound : {1, 2}) node.set_operand(bound, other->operand(bound));
    return;
  }
  const int index = static_cast<int>(random() % node.operand_count());
  if (IsInteger(node.operand(index).dtype())) return;
  Values choices;
  const auto offer = [&](Value value) {
    if (value.type() == node.operand(index).type()) choices.push_back(value);
  };
  std::ranges::for_each(module.inputs(), offer);
  std::ranges::for_each(body.arguments(), offer);
  for (const Node* other = module.main().first(); other != &loop; other = other->next()) {
    offer(other->result());
  }
  for (const Node* other = body.first(); other != nullptr && other != &node;
       other = other->next()) {
    offer(other->result());
  }
  node.set_operand(index, choices[random() % choices.size()]);
}

TEST(RecognizeRecurrences, KeepsTheResultsWhicheverDetailChanges) {
  constexpr int kSeeds = 270;
  const std::vector<Example> examples = Examples();
  int loops = 0;
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    const std::string& text = examples[seed % examples.size()].text;
    const auto original = ParseCore(text), module = ParseCore(text);
    ChangeOneDetail(*original, std::mt19937(seed));
    ChangeOneDetail(*module, std::mt19937(seed));
    ASSERT_EQ(RunPipeline(*module, {.optimize = true}), absl::OkStatus()) << ToText(*original);
    loops += Layers(*module) == "while" ? 1 : 0;
    ExpectSameResults(*module, *original);
    EXPECT_FALSE(HasFailure()) << "seed " << seed << "\n" << ToText(*original) << ToText(*module);
  }
  // Both outcomes are tried often.
  EXPECT_GT(loops, kSeeds / 4);
  EXPECT_LT(loops, kSeeds * 3 / 4);
}

}  // namespace
}  // namespace inlet
