// Cutting inside functions, and the advice on where to cut.

#include "frontend/inspect.h"
#include "frontend/tensorflow/import/test_graphs.h"

namespace inlet {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// y = square(op(-x)), two calls deep.
std::string Layers(std::string_view op) {
  return FunctionText("Outer", {"a"}, {"model:r0:0"}, Inner("model", "Model", {"a"})) +
         FunctionText("Model", {"a"}, {"last/Out:y:0"},
                      Inner("first/Out", "Neg", {"a"}) + Inner("odd/Op", op, {"first/Out:y:0"}) +
                          Inner("last/Out", "Square", {"odd/Op:y:0", "^odd/Op"},
                                AttrText("T", "type: DT_FLOAT")));
}

std::string Nested(std::string_view op) {
  return Input("x") + Op("y", "Outer", {"x"}) + Library(Layers(op));
}

TEST(TensorNamesTest, CutsInsideCallsByANameOrItsEnd) {
  const std::string graph = Nested("Acme");
  EXPECT_EQ(ResultOf(Load(graph, Select("y/model/odd/Op:0", "y")), {Float(3)}), "9");
  EXPECT_EQ(InterfaceOf(Load(graph, Select("Op[2]", "y"))), "Op:0 float32[2] -> y:0 float32[2]");
  EXPECT_EQ(InterfaceOf(Load(graph, Select("", "first/Out"))),
            "x:0 float32[] -> first/Out:0 float32[]");
  EXPECT_EQ(ResultOf(Load(graph, Select("", "model/first/Out")), {Float(3)}), "-3");
  EXPECT_EQ(InterfaceOf(Load(Nested("Abs"), Select("first/Out", "odd/Op"))),
            "first/Out:0 float32[] -> odd/Op:0 float32[]");
  ModelSignature pinned = Select("", "y");
  pinned.pinned = {{"first/Out", "-4"}};
  EXPECT_EQ(ResultOf(Load(Nested("Abs"), pinned)), "16");
}

TEST(TensorNamesTest, SaysWhyANameDoesNotWork) {
  const auto error = [](std::string_view inputs) {
    return InterfaceOf(Load(Nested("Abs"), Select(inputs, "y")));
  };
  EXPECT_THAT(error("Out"),
              AllOf(HasSubstr("'y/model/first/Out:0'"), HasSubstr("'y/model/last/Out:0'")));
  EXPECT_THAT(error("irst/Out"), HasSubstr("did you mean 'first/Out'"));
  EXPECT_THAT(error("first/Out:1"), HasSubstr("has 1 result"));
  EXPECT_THAT(error("Op,odd/Op"), HasSubstr("listed twice"));
}

TEST(TensorNamesTest, ACutAffectsOnlyItsOwnCall) {
  const std::string graph = Nested("Abs") + Op("z", "Outer", {"y"});
  EXPECT_EQ(ResultOf(Load(graph, Select("y/model/odd/Op", "z")), {Float(2)}), "16");
  EXPECT_EQ(ResultOf(Load(graph, Select("z/model/odd/Op", "z")), {Float(2)}), "4");
  EXPECT_THAT(InterfaceOf(Load(graph, Select("odd/Op", "z"))), HasSubstr("several names"));
  EXPECT_EQ(ResultOf(Load(graph, Select("odd/Op", "y")), {Float(2)}), "4");
}

TEST(TensorNamesTest, AnEndNeedOnlyBeUniqueInTheSignature) {
  const std::string model =
      "meta_graphs { meta_info_def { tags: 'serve' } graph_def { " + Nested("Abs") +
      Op("other", "Outer", {"x"}) +
      "} signature_def { key: 'serving_default' value { inputs { key: 'in' value { name: 'x:0' "
      "dtype: DT_FLOAT tensor_shape {} } } outputs { key: 'out' value { name: 'y:0' } } } } }";
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(model, Select("odd/Op", ""))),
            "odd/Op:0 float32[] -> out float32[]");
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(model, Select("", "odd/Op"))),
            "in float32[] -> odd/Op:0 float32[]");
}

TEST(TensorNamesTest, AVariableCanBeSetAndRead) {
  const std::string graph = SourceText("v", "VarHandleOp", {2});
  ModelSignature signature = Select("", "v");
  signature.pinned = {{"v", "[1, 2]"}};
  EXPECT_EQ(ResultOf(Load(graph, signature)), "1 2");
  EXPECT_THAT(InterfaceOf(Load(graph, Select("v", "v"))), HasSubstr("keep_variables"));
}

TEST(TensorNamesTest, InsideControlFlowNamesTheNearestTensorOutside) {
  const std::string functional =
      Input("x") + Input("p", "BOOL") +
      Op("if", "If", {"p", "x"},
         Calls("then_branch", "F") + Calls("else_branch", "F") + TypeList("Tin", {"FLOAT"}) +
             TypeList("Tout", {"FLOAT", "FLOAT"})) +
      Library(FunctionText("F", {"a"}, {"a", "far:y:0"},
                           Inner("near", "Neg", {"a"}) + Inner("far", "Abs", {"near:y:0"})));
  EXPECT_THAT(InterfaceOf(Load(functional, Select("", "near"))),
              AllOf(HasSubstr("'if/near:0' is inside a branch"), HasSubstr("is 'if:1'")));

  const std::string dataflow =
      Input("x") + Op("enter", "Enter", {"x"}, AttrText("frame_name", "s: 'f'")) +
      Op("merge", "Merge", {"enter", "next"}) + Op("more", "IsFinite", {"merge"}) +
      Op("cond", "LoopCond", {"more"}) + Op("switch", "Switch", {"merge", "cond"}) +
      Op("step", "Exp", {"switch:1"}) + Op("next", "NextIteration", {"step"}) +
      Op("exit", "Exit", {"switch"});
  for (const ModelSignature& signature : {Select("", "step"), Select("step", "exit")}) {
    EXPECT_THAT(InterfaceOf(Load(dataflow, signature)),
                AllOf(HasSubstr("'step:0' is inside a loop"), HasSubstr("is 'exit:0'")));
  }
}

// The hints with a value that end the error.
std::vector<Hint> Advice(const std::string& graph, const ModelSignature& signature) {
  std::vector<Hint> hints = Diagnostic::Of(Load(graph, signature).status()).hints();
  std::erase_if(hints, [](const Hint& hint) { return !hint.value; });
  return hints;
}

TEST(AdviceTest, CutsInsideACall) {
  EXPECT_THAT(Advice(Nested("Acme"), Select("", "y")),
              ElementsAre(Hint{Option::kInputs, "y/model/odd/Op:0"}));
}

TEST(AdviceTest, KeepsThePartWithTheWeights) {
  const std::string graph = Input("x") + SourceText("w", "VariableV2", {3}) +
                            Op("scores", "Mul", {"x", "w"}) + Op("odd", "Acme", {"scores"}) +
                            FloatOpText("a", "Neg", {"odd"}) + Op("y", "Exp", {"a"});
  EXPECT_THAT(Advice(graph, Select("x[]", "y")),
              ElementsAre(Hint{Option::kInputs, "x[]"}, Hint{Option::kOutputs, "scores:0"}));
}

TEST(AdviceTest, NeverSuggestsAnEmptyOrRefusedPart) {
  const std::string odd = Input("x") + Op("odd", "Acme", {"x"});
  EXPECT_THAT(Advice(odd + FloatOpText("y", "Identity", {"odd"}), Select("", "y")), IsEmpty());
  // Nothing tells the dtype of this cut.
  EXPECT_THAT(Advice(odd + Op("y", "Neg", {"odd"}), Select("", "y")), IsEmpty());
}

TEST(AdviceTest, InspectCutsBelowATableAndAvoidsTraining) {
  const std::string graph = Input("word", "STRING") + Op("table", "Table", {}) +
                            Op("id", "Find", {"table", "word"}) + FloatOpText("y", "Exp", {"id"});
  const auto meta_graph = [&](std::string_view tag) {
    return absl::StrCat("meta_graphs { meta_info_def { tags: '", tag, "' } graph_def { ", graph,
                        "} }");
  };
  const auto report = Inspect(
      WriteFile(NewFolder() / "saved_model.pbtxt", meta_graph("train") + meta_graph("eval")));
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_THAT(report->import_options,
              ElementsAre(Hint{Option::kTags, "eval"}, Hint{Option::kInputs, "id:0"}));
}

TEST(AdviceTest, AnEntropyIsNoResult) {
  const std::string graph = Input("x") + Input("label") + Input("epsilon") +
                            SourceText("w", "VariableV2", {}) + Op("logits", "Mul", {"x", "w"}) +
                            Op("p", "Sigmoid", {"logits"}) + Op("chosen", "Mul", {"p", "label"}) +
                            Op("safe", "AddV2", {"p", "epsilon"}) + Op("log", "Log", {"safe"}) +
                            Op("entropy", "Mul", {"p", "log"}) +
                            Op("total", "Sub", {"chosen", "entropy"}) +
                            Op("train", "ApplyGradientDescent", {"w", "x", "total"});
  EXPECT_THAT(InterfaceOf(Load(graph, {})), AllOf(HasSubstr("-> p:0"), Not(HasSubstr("entropy"))));
}

}  // namespace
}  // namespace inlet
