// Which nodes run. The expected values are those of a TensorFlow 2.19 session.

#include "frontend/tensorflow/import/test_graphs.h"
#include "ir/text/printer.h"

namespace inlet {
namespace {

using testing::HasSubstr;

const std::string& Split() {
  static const std::string text = AttrText("_lower_using_switch_merge", "b: true");
  return text;
}

// Sets a variable to x, runs the node "f" and reads the variable. "after_data" waits only for the
// first result of "f", and "after_node" for the node itself.
std::string AroundF(const std::string& f, const std::string& functions) {
  return Input("x") + SourceText("v", "VarHandleOp", {}) +
         Op("init", "AssignVariableOp", {"v", "x"}, OfDType()) + Op("yes", "Equal", {"x", "x"}) +
         f + Op("first", "Identity", {"f"}) +
         Op("after_data", "ReadVariableOp", {"v", "^first"}, OfDType()) +
         Op("after_node", "ReadVariableOp", {"v", "^f"}, OfDType()) + Library(functions);
}

// The variable after one and after the other, for x = 1.
std::string Outcomes(const std::string& graph) {
  return ResultOf(Load(graph, Select("x", "after_data")), {Float(1)}) + " " +
         ResultOf(Load(graph, Select("x", "after_node")), {Float(1)});
}

// Functions that add `a` to the variable, and tie that to different things.
std::string Adders() {
  const Names arguments = {"a", "b", "h RESOURCE"};
  const Names& unchanged = arguments;
  const std::string add = Inner("add", "AssignAddVariableOp", {"h", "a"}, OfDType());
  const std::string tied = add + Inner("tied", "Identity", {"b", "^add"});
  return FunctionText("Idle", arguments, unchanged, "") +
         FunctionText("Loose", arguments, unchanged, add) +
         FunctionText("Declared", arguments, unchanged, add, {"add"}) +
         FunctionText("Second", arguments, {"a", "tied:output:0", "h RESOURCE"}, tied);
}

std::string IfOf(std::string_view then_branch, const std::string& more) {
  const Names dtypes = {"FLOAT", "FLOAT", "RESOURCE"};
  return Calls("then_branch", then_branch) + Calls("else_branch", "Idle") +
         TypeList("Tin", dtypes) + TypeList("Tout", dtypes) + more;
}

TEST(LivenessTest, ASplitConditionalRunsOnlyWhatIsWaitedFor) {
  const auto outcomes = [](std::string_view branch, const std::string& split) {
    return Outcomes(
        AroundF(Op("f", "If", {"yes", "x", "x", "v", "^init"}, IfOf(branch, split)), Adders()));
  };
  EXPECT_EQ(outcomes("Loose", Split()), "1 1");
  EXPECT_EQ(outcomes("Declared", Split()), "1 2");
  EXPECT_EQ(outcomes("Second", Split()), "1 1");
  for (const char* branch : {"Loose", "Declared", "Second"}) EXPECT_EQ(outcomes(branch, ""), "2 2");
}

TEST(LivenessTest, AnInitOperationRunsOnlyWhatItWaitsFor) {
  const auto loaded = [](std::string_view branch) {
    const std::string one = AttrText("value", "tensor { dtype: DT_FLOAT float_val: 1 }");
    const std::string graph =
        Op("one", "Const", {}, OfDType() + one) + SourceText("v", "VarHandleOp", {}) +
        Op("set", "AssignVariableOp", {"v", "one"}, OfDType()) +
        Op("f", "If", {"one", "one", "one", "v", "^set"}, IfOf(branch, Split())) +
        Op("init", "NoOp", {"^f"}) + Op("y", "ReadVariableOp", {"v"}, OfDType()) +
        Library(Adders());
    const std::string model = "meta_graphs { meta_info_def { tags: 'serve' } graph_def { " + graph +
                              "} signature_def { key: '__saved_model_init_op' value { outputs { "
                              "key: '__saved_model_init_op' value { name: 'init' } } } } }";
    return ResultOf(Frontend().LoadBytes(model, Select("", "y")));
  };
  EXPECT_EQ(loaded("Declared"), "2");
  EXPECT_EQ(loaded("Second"), "1");
}

TEST(LivenessTest, ACallRunsEveryStatefulNode) {
  const Names arguments = {"a", "b", "h RESOURCE"};
  const std::string functions =
      Adders() + FunctionText("Nested", arguments, {"a"}, Inner("call", "Loose", {"a", "b", "h"})) +
      FunctionText("Branching", arguments, {"a"},
                   Inner("if", "If", {"a", "a", "b", "h"}, IfOf("Loose", Split())));
  for (const char* function : {"Loose", "Second", "Nested", "Branching"}) {
    // Only an argument orders the call after "init".
    const std::string f =
        Op("late", "Identity", {"x", "^init"}) + Op("f", function, {"x", "late", "v"});
    EXPECT_EQ(Outcomes(AroundF(f, functions)), "2 2") << function;
  }
}

TEST(LivenessTest, ASplitLoopRunsOnlyTheVariablesThatAreNeeded) {
  const Names arguments = {"a", "b", "h RESOURCE"};
  const std::string step = Inner("next", "Neg", {"a"}) +
                           Inner("add", "AssignAddVariableOp", {"h", "a"}, OfDType()) +
                           Inner("tied", "Identity", {"b", "^add"});
  const auto outcomes = [&](const char* second, const Names& declared, const std::string& split) {
    const std::string functions =
        FunctionText("Positive", arguments, {"more:z:0 BOOL"},
                     Inner("minus", "Neg", {"a"}) + Inner("more", "Greater", {"a", "minus:y:0"})) +
        FunctionText("Step", arguments, {"next:y:0", second, "h RESOURCE"}, step, declared);
    const std::string loop = Calls("cond", "Positive") + Calls("body", "Step") +
                             TypeList("T", {"FLOAT", "FLOAT", "RESOURCE"}) + split;
    return Outcomes(AroundF(Op("f", "While", {"x", "x", "v", "^init"}, loop), functions));
  };
  EXPECT_EQ(outcomes("b", {}, Split()), "1 1");
  EXPECT_EQ(outcomes("b", {"add"}, Split()), "2 2");
  EXPECT_EQ(outcomes("tied:output:0", {}, Split()), "1 2");
  EXPECT_EQ(outcomes("b", {}, ""), "2 2");
}

TEST(LivenessTest, AFedNodeKeepsItsControlEdges) {
  const std::string graph =
      AroundF(Op("add", "AssignAddVariableOp", {"v", "x", "^init"}, OfDType()) + Input("other") +
                  Op("odd", "Acme", {"other"}) + Op("f", "AddV2", {"x", "odd", "^add"}),
              "");
  const ModuleOr module = Load(graph, Select("x,f", "after_node"));
  EXPECT_EQ(ResultOf(module, {Float(3), Float(0)}), "6");
}

TEST(LivenessTest, AnUnknownOperatorThatTakesAVariableIsNeverDropped) {
  const std::string functions =
      FunctionText("F", {"a", "h RESOURCE"}, {"a"}, Inner("odd", "Acme", {"h"}));
  EXPECT_THAT(Outcomes(AroundF(Op("f", "F", {"x", "v", "^init"}), functions)), HasSubstr("Acme"));
}

// The first two results cannot be imported, and control edges tie them to the third.
std::string ThreeResults() {
  const std::string nodes =
      Inner("id", "Lookup", {"word"}) + Inner("broken", "Neg", {"a"}, AttrText("no_such", "i: 1")) +
      Inner("is_known", "Equal", {"id:out:0", "a"}) +
      Inner("check_word", "Assert", {"is_known:z:0", "a"}, TypeList("T", {"FLOAT"})) +
      Inner("minus", "Neg", {"a"}) + Inner("is_positive", "Greater", {"a", "minus:y:0"}) +
      Inner("check", "Assert", {"is_positive:z:0", "a"}, TypeList("T", {"FLOAT"})) +
      Inner("y", "Square", {"a", "^id", "^broken", "^check_word", "^check"});
  return Input("word", "STRING") + Input("x") + Op("f", "F", {"word", "x"}) +
         Library(
             FunctionText("F", {"word STRING", "a"}, {"id:out:0", "broken:y:0", "y:y:0"}, nodes));
}

TEST(LivenessTest, AResultThatIsNotAskedForBlocksNothing) {
  const ModuleOr module = Load(ThreeResults(), Select("", "f:2"));
  EXPECT_EQ(ResultOf(module, {Float(3)}), "9");
  EXPECT_THAT(ResultOf(module, {Float(-3)}), HasSubstr("f/check"));
  EXPECT_THAT(InterfaceOf(Load(ThreeResults(), Select("", "f:0"))), HasSubstr("Lookup"));
  EXPECT_THAT(InterfaceOf(Load(ThreeResults(), Select("", "f:1"))), HasSubstr("'f/broken'"));
}

TEST(LivenessTest, AResultKeepsItsNameWhenOthersAreDropped) {
  const ModuleOr tf = Load(ThreeResults(), Select("", "f:2"), {.level = Level::kTf});
  ASSERT_TRUE(tf.ok()) << tf.status();
  const ModuleOr module = Frontend().LoadBytes(ToText(**tf));
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ((*module)->FindTensor("f:2"), (*module)->outputs()[0]);
  EXPECT_FALSE((*module)->FindTensor("f:0"));
}

}  // namespace
}  // namespace inlet
