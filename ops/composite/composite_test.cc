#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "ops/composite/same_body.h"
#include "ops/composite/sequences.h"
#include "ops/composite/suppression.h"

namespace inlet::composite {
namespace {

using testing::HasSubstr;

std::unique_ptr<Module> Parse(std::string_view text) {
  auto module = ParseModule(text, {&core::CoreDialect()});
  EXPECT_EQ(module.status(), absl::OkStatus()) << text;
  return *std::move(module);
}

struct Example {
  const CompositeDef* definition;
  std::string_view operands;  // Their types, between semicolons.
  Attributes attributes;
};

std::vector<Example> Examples() {
  constexpr std::string_view kImages = "float32[n, h, w, 4]";
  constexpr std::string_view kBlocks = "float32[n, h, 3]; int64[1, 2]";
  std::vector<Example> examples = {
      {&kLeakyRelu, "float16[*]", {{"alpha", 0.2}}},
      {&kGelu, "float32[n]", {{"approximate", true}}},
      {&kGelu, "float64[n]", {{"approximate", false}}},
      {&kBatchNorm,
       "float32[n, 2, w]; float32[2]; float32[2]; float32[2]; float32[2]",
       {{"axis", 1}, {"epsilon", 0.001}}},
      {&kLayerNorm,
       "float32[n, 2, 3]; float32[2, 3]; float32[2, 3]",
       {{"axis", 1}, {"epsilon", 0.001}}},
      {&kHardSigmoid, "float32[n]", {{"alpha", 0.2}}},
      {&kIntegerMatMul, "int8[n, 2]; uint8[2, 3]"},
      {&kPrelu, "float32[n, 2]; float32[2]"},
      {&kRmsNorm, "float32[n, 2]; float32[2]", {{"axis", 1}, {"epsilon", 0.001}}},
      {&kGroupNorm,
       "float32[n, h, 4]; float32[4]; float32[4]",
       {{"axis", 2}, {"groups", 2}, {"epsilon", 0.001}}},
      {&kPaddedNms, "float32[n, 4]; float32[n]; int64[]; float32[]; float32[]; float32[]"},
      {&kCombinedNms,
       "float32[b, n, 1, 4]; float32[b, n, 3]; int64[]; int64[]; float32[]; float32[]"},
      {&kLrn, kImages, {{"depth_radius", 1}, {"bias", 1.0}, {"alpha", 0.5}, {"beta", 0.75}}},
      {&kLstmCell,
       "float32[n, 1]; float32[n, u]; float32[n, u]; float32[u + 1, 4 * u]; float32[4 * u]",
       {{"gates", "ifco"}, {"forget_bias", 1.0}, {"cell_clip", 3.0}}},
      {&kGruCell,
       "float32[n, 1]; float32[n, 2]; float32[3, 4]; float32[3, 2]; float32[4]; float32[2]"},
      {&kRnn,
       "float32[t, n, 1]; float32[1, 2]; float32[2, 2]; float32[2]; float32[m, 2]; int32[n]",
       {{"activation", "softsign"}, {"reverse", true}, {"masked_output", "zeros"}}},
      {&kGru,
       "float32[t, n, 1]; float32[1, 6]; float32[2, 6]; float32[6]; float32[n, 2]; float32[6]",
       {{"gate_activation", "hard_sigmoid_6"},
        {"activation", "tanh"},
        {"reverse", false},
        {"masked_output", "zeros"},
        {"reset_after", false}}},
      {&kLstm,
       "float32[t, n, 1]; float32[1, 8]; float32[2, 8]; float32[8]; float32[n, 2]; float32[n, 2]; "
       "float32[3, 2]; bool[t, n]",
       {{"gate_activation", "sigmoid"},
        {"output_activation", "relu"},
        {"activation", "tanh"},
        {"reverse", false},
        {"masked_output", "previous"},
        {"cell_clip", 3.0}}},
      {&kAttention,
       "float32[n, q, 2]; float32[n, k, 2]; float32[n, k, 3]; bool[q, k]",
       {{"scale", 0.5}, {"masked_score", -1e9}}},
      {&kSpaceToBatch, kBlocks, {{"block_shape", Ints{2}}}},
      {&kBatchToSpace, kBlocks, {{"block_shape", Ints{2}}}},
      {&kSpaceToDepth, kImages, {{"block_size", 2}, {"layout", "NCHW"}}},
      {&kDepthToSpace, kImages, {{"block_size", 2}, {"layout", "NHWC"}}},
      {&kOneHot, "int64[n]; int64[]; bool[]; bool[]", {{"axis", 0}}},
      {&kCropAndResize,
       "float32[n, h, w, 3]; float32[k, 4]; int32[k]; int32[2]",
       {{"method", "nearest"}, {"extrapolation_value", 0.0}}},
      {&kSpectrogram,
       "float32[n, 1]",
       {{"window_size", 6}, {"stride", 2}, {"magnitude_squared", false}}},
      {&kMfcc,
       "float32[1, n, k]; int32[]",
       {{"lower_frequency_limit", 20.0},
        {"upper_frequency_limit", 4000.0},
        {"filterbank_channel_count", 4},
        {"dct_coefficient_count", 2}}},
      {&kFakeQuant, "float32[n]; float32[]; float32[]", {{"num_bits", 8}, {"narrow_range", false}}},
  };
  for (const CompositeDef* definition : AllDefinitions()) {
    if (definition->is_elementwise && definition->attributes.empty()) {
      examples.push_back({definition, "float16[n, 2]"});
    }
  }
  return examples;
}

// A module whose inputs have those types.
std::unique_ptr<Module> WithInputs(std::string_view types) {
  std::string text = "inlet 1 core\n";
  for (int i = 0; const std::string_view type : absl::StrSplit(types, ';')) {
    absl::StrAppend(&text, "input %in", i++, ": ", type, "\n");
  }
  return Parse(text + "output %in0\n");
}

std::unique_ptr<Module> Build(const Example& example) {
  auto module = WithInputs(example.operands);
  core::Builder b(*module);
  const Values results = Apply(b, *example.definition, module->inputs(), example.attributes);
  EXPECT_EQ(b.status(), absl::OkStatus());
  EXPECT_EQ(results.size(), DeclaredNames(example.definition->results).size());
  module->SetOutputs({"y"}, {results[0]});
  return module;
}

const Node& Last(const Module& module) { return *module.outputs()[0].node(); }

TEST(Composites, AreSortedAndDocumentedAndHaveExamples) {
  EXPECT_TRUE(std::ranges::is_sorted(AllDefinitions(), {}, &CompositeDef::name));
  const std::vector<Example> examples = Examples();
  for (const CompositeDef* definition : AllDefinitions()) {
    EXPECT_EQ(FindDefinition(definition->name), definition);
    EXPECT_THAT(definition->doc, HasSubstr("(C1)")) << definition->name;
    EXPECT_GT(std::ranges::count(examples, definition, &Example::definition), 0)
        << definition->name;
  }
}

TEST(Composites, AreBelievedAsBuiltAndAfterTheTextForm) {
  for (const Example& example : Examples()) {
    SCOPED_TRACE(example.definition->name);
    const auto module = Build(example);
    EXPECT_EQ(DefinitionOf(Last(*module)), example.definition);
    EXPECT_EQ(DefinitionOf(Last(*Parse(ToText(*module)))), example.definition);
  }
}

TEST(Composites, AreNotBelievedOnceAnyNumberOfTheBodyChanges) {
  for (const Example& example : Examples()) {
    const auto module = Build(example);
    for (Node& node : Last(*module).region(0)) {
      if (!node.Is(kConst) || !IsFloat(node.result().dtype()) || node.result().is_unused())
        continue;
      const Attributes original = node.attrs();
      const Tensor& value = *node.result().constant();
      const std::vector<double> others(value.size(), 77);
      node.set_attrs({{"value", Tensor::FromDoubles(value.dtype(), value.shape(), others)}});
      EXPECT_EQ(DefinitionOf(Last(*module)), nullptr) << ToText(*module);
      node.set_attrs(original);
    }
  }
}

TEST(Composites, RefuseOperandsOfAnotherDTypeOrCount) {
  for (const Example& example : Examples()) {
    for (const std::string& types :
         {absl::StrCat(example.operands, "; float32[]"),
          absl::StrReplaceAll(example.operands,
                              {{"float", "int"}, {"int64", "uint8"}, {"int8", "int16"}})}) {
      const auto module = WithInputs(types);
      core::Builder b(*module);
      const Values results = Apply(b, *example.definition, module->inputs(), example.attributes);
      const bool moves_any_dtype =
          example.attributes.Has("block_size") && module->inputs().size() == 1;
      EXPECT_EQ(b.ok(), moves_any_dtype) << example.definition->name << " of " << types;
      EXPECT_EQ(results.size(), DeclaredNames(example.definition->results).size());
    }
  }
}

TEST(Composites, HaveViews) {
  const auto module = Build({&kLeakyRelu, "float32[2]", {{"alpha", 0.25}}});
  const auto leaky = Last(*module).As<LeakyRelu>();
  ASSERT_TRUE(leaky);
  EXPECT_EQ(leaky->x(), module->inputs()[0]);
  EXPECT_EQ(leaky->alpha(), 0.25);
  EXPECT_FALSE(Last(*module).As<Gelu>());
}

TEST(Composites, ANodeThatMisusesANameIsValidButNotBelieved) {
  const std::string good = ToText(*Build({&kLeakyRelu, "float32[2]", {{"alpha", 0.25}}}));
  const auto fault = [&](std::string_view from, std::string_view to) {
    const auto module = Parse(absl::StrReplaceAll(good, {{from, to}}));
    EXPECT_FALSE(Last(*module).As<LeakyRelu>());
    return std::string(CheckUse(Last(*module)).message());
  };
  EXPECT_THAT(fault("alpha=0.25", "alpha=[0.25]"), HasSubstr("'alpha' must be of kind float"));
  EXPECT_THAT(fault("alpha=0.25", "slope=0.25"), HasSubstr("lacks the attribute 'alpha'"));
  EXPECT_THAT(fault("alpha=0.25", "alpha=0.5"), HasSubstr("its body is not"));
  EXPECT_THAT(fault("mul(", "add("), HasSubstr("its body is not"));
  EXPECT_THAT(fault("  yield", "%no = const bool[] {false}\nassert(%no, message=\"\")\nyield"),
              HasSubstr("its body is not"));
  EXPECT_EQ(fault("leaky_relu", "acme.leaky_relu"), "");
}

TEST(SameBody, TellsArgumentsAndOuterValuesAndBranchesApart) {
  const auto same = [](std::string_view first, std::string_view second) {
    const auto module = Parse(absl::StrCat(
        "inlet 1 core\ninput %p: bool[]\ninput %q: bool[]\n",
        "%y = composite(%p, %q, name=\"f\") body(%a, %b) {\n", first, "\n}\n",
        "%z = composite(%p, %q, name=\"f\") body(%a, %b) {\n", second, "\n}\noutput %z"));
    return SameBody(module->main().first()->region(0), Last(*module).region(0));
  };
  EXPECT_TRUE(same("yield %a", "%unused = not(%b)\nyield %a"));
  EXPECT_FALSE(same("yield %a", "yield %b"));
  EXPECT_FALSE(same("yield %a", "yield %p"));
  constexpr std::string_view kInThen =
      "if(%a) then {\nassert(%b, message=\"\")\nyield\n} else {\nyield\n}\nyield %a";
  constexpr std::string_view kInElse =
      "if(%a) then {\nyield\n} else {\nassert(%b, message=\"\")\nyield\n}\nyield %a";
  EXPECT_TRUE(same(kInThen, kInThen));
  EXPECT_FALSE(same(kInThen, kInElse));
  EXPECT_FALSE(same(kInThen, "assert(%b, message=\"\")\nyield %a"));
  EXPECT_FALSE(same("assert(%b, message=\"\")\nyield %a", kInThen));
}

// The first release wrote this with --optimize and --layout=nchw. Its second fake_quant divides,
// and has no attribute that says so.
TEST(Composites, OfTheFirstReleaseAreStillBelieved) {
  const auto module =
      ParseModuleFile("testdata/stored/composites.v1.inlet", {&core::CoreDialect()});
  ASSERT_EQ(module.status(), absl::OkStatus());
  std::set<std::string> believed;
  std::vector<std::string> doubted;
  (*module)->main().Walk([&](const Node& node) {
    if (DefinitionOf(node) != nullptr) believed.insert(core::Composite(node).name());
    if (!CheckUse(node).ok()) doubted.push_back(core::Composite(node).name());
  });
  EXPECT_EQ(believed.size(), 24);
  EXPECT_THAT(doubted, testing::ElementsAre("fake_quant"));
}

}  // namespace
}  // namespace inlet::composite
