// Cutting, pinning, structuring and ordering: what the importer and the lowering decide.

#include "frontend/tensorflow/import/test_graphs.h"
#include "ir/text/printer.h"
#include "ops/core/ops.h"
#include "passes/backend/loops.h"
#include "tests/graph_maker.h"

namespace inlet {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string Flag(std::string_view name) {
  return NodeText(name, "Placeholder", {}, AttrText("dtype", "type: DT_BOOL"));
}

std::string Inputs() { return SourceText("x", "Placeholder", {}) + Flag("p") + Flag("q"); }

TEST(ImporterTest, ACutTakesItsTypeFromAboveOrFromItsConsumers) {
  const std::string graph = SourceText("x", "Placeholder", {2, 3}) + Op("t", "Tanh", {"x"}) +
                            Op("odd", "Acme", {"t"}) + FloatOpText("y", "Relu", {"odd"});
  EXPECT_EQ(InterfaceOf(Load(graph, Select("t", "t"))), "t:0 float32[2, 3] -> t:0 float32[2, 3]");
  EXPECT_EQ(InterfaceOf(Load(graph, Select("t[5,?]", "t"))),
            "t:0 float32[5, 3] -> t:0 float32[5, 3]");
  EXPECT_EQ(InterfaceOf(Load(graph, Select("odd[n]", "y"))), "odd:0 float32[n] -> y:0 float32[n]");
  EXPECT_THAT(InterfaceOf(Load(graph, Select("odd", "odd"))), HasSubstr("nothing tells the dtype"));
  EXPECT_THAT(InterfaceOf(Load(graph, Select("t:1", "t"))), HasSubstr("no tensor 't:1'"));
  EXPECT_THAT(InterfaceOf(Load(graph, Select("t[min]", "t"))), HasSubstr("cannot name a size"));
  EXPECT_THAT(InterfaceOf(Load(graph, Select("t,t:0", "t"))), HasSubstr("listed twice"));
  EXPECT_THAT(InterfaceOf(Load(graph, Select("", "y"))),
              AllOf(HasSubstr("Acme: 1 node, 'odd'"), HasSubstr("inputs='odd:0'")));
  EXPECT_EQ(InterfaceOf(Load(graph, Select("", "y"), {.keep_unsupported = true})),
            "x:0 float32[2, 3] -> y:0 float32[*]");
}

// A constant that lists two values repeats the last, so a few bytes of a file can fill megabytes.
TEST(ImporterTest, FilledConstantsCountTowardsTheLimitOnNodes) {
  const auto load = [](int count) {
    const std::string tensor =
        "tensor { dtype: DT_INT64 tensor_shape { " + DimsText({12 << 20}) + "} int64_val: [0, 0] }";
    std::string graph;
    std::vector<std::string> names;
    for (int i = 0; i < count; ++i) {
      names.push_back(absl::StrCat("c", i));
      graph += NodeText(names.back(), "Const", {},
                        AttrText("dtype", "type: DT_INT64") + AttrText("value", tensor));
    }
    graph += NodeText("y", "AddN", names, AttrText("N", absl::StrCat("i: ", count)));
    return Load(graph, Select("", "y"), {.limits = {.max_nodes = 1000}}).status();
  };
  EXPECT_EQ(load(2), absl::OkStatus());
  EXPECT_THAT(load(3).message(), HasSubstr("constants filled in, the graph takes more room"));
}

// Nothing declares these attributes, or a signature allows two kinds, so a file can give any.
TEST(ImporterTest, AnAttributeOfAnUnexpectedKindIsNoCrash) {
  const std::string x = SourceText("x", "Placeholder", {2});
  for (const char* name : {"Tout", "output_types", "output_shapes", "_output_shapes"}) {
    const std::string graph = x + NodeText("y", "Acme", {"x"}, AttrText(name, "i: 1"));
    EXPECT_EQ(Load(graph, Select("", "y"), {.keep_unsupported = true}).status(), absl::OkStatus());
  }
  const auto error = [&](std::string_view op, const std::vector<std::string>& inputs,
                         const std::string& attributes) {
    return InterfaceOf(Load(x + NodeText("y", op, inputs, attributes), Select("", "y")));
  };
  EXPECT_THAT(error("AddN", {"x"}, AttrText("N", "s: 'one'")), HasSubstr("'N' must be int"));
  EXPECT_THAT(error("AddN", {"x"}, ""), HasSubstr("'N' is missing"));
  EXPECT_THAT(error("Const", {},
                    AttrText("dtype", "type: DT_FLOAT") +
                        AttrText("value", "tensor { dtype: DT_STRING string_val: 'a' }")),
              HasSubstr("should be float32, but is string"));
}

TEST(ImporterTest, PinningAPredicateRemovesTheBranchNotTaken) {
  const std::string graph = Inputs() + Op("s", "Switch", {"x", "p"}) +
                            Op("train", "Acme", {"s:1"}) + Op("infer", "Neg", {"s"}) +
                            Op("y", "Merge", {"infer", "train"});
  ModelSignature signature = Select("", "y");
  EXPECT_THAT(InterfaceOf(Load(graph, signature)), HasSubstr("Acme"));
  signature.pinned = {{"p", "false"}};
  EXPECT_EQ(ResultOf(Load(graph, signature), {Float(2)}), "-2");
  signature.pinned = {{"p", "False"}, {"x", "1.5"}};
  EXPECT_EQ(ResultOf(Load(graph, signature)), "-1.5");
  signature.pinned = {{"p", "perhaps"}};
  EXPECT_THAT(InterfaceOf(Load(graph, signature)), HasSubstr("not a value of type bool"));
}

TEST(ImporterTest, ConditionalsInARowMayShareTheirPivot) {
  const std::string graph = Inputs() + Op("pivot", "Switch", {"p", "p"}) +
                            Op("yes", "Identity", {"pivot:1"}) + Op("no", "Identity", {"pivot"}) +
                            Op("a1", "Neg", {"x", "^yes"}) + Op("a0", "Square", {"x", "^no"}) +
                            Op("a", "Merge", {"a0", "a1"}) + Op("b1", "AddV2", {"a", "a", "^yes"}) +
                            Op("b0", "Neg", {"a", "^no"}) + Op("b", "Merge", {"b0", "b1"});
  const ModuleOr module = Load(graph, Select("x,p", "b"));
  EXPECT_EQ(ResultOf(module, {Float(3), Bool(true)}), "-6");
  EXPECT_EQ(ResultOf(module, {Float(3), Bool(false)}), "-9");
}

// The gradient of y * y, where y = p ? exp(x) : -x, needs both y and the exp inside the branch.
TEST(ImporterTest, RepeatsPartOfABranchForItsGradient) {
  const auto gradient = [](const std::string& value) {
    return Inputs() + Op("s", "Switch", {"x", "p"}) + value + Op("neg", "Neg", {"s"}) +
           Op("y", "Merge", {"neg", "exp"}) + Op("dy", "AddV2", {"y", "y"}) +
           Op("ds", "Switch", {"dy", "p"}) + Op("dexp", "Mul", {"ds:1", "exp"}) +
           Op("dneg", "Neg", {"ds"}) + Op("dx", "Merge", {"dneg", "dexp"});
  };
  const ModuleOr module = Load(gradient(Op("exp", "Exp", {"s:1"})), Select("x,p", "dx"));
  EXPECT_EQ(ResultOf(module, {Float(0), Bool(true)}), "2");
  EXPECT_EQ(ResultOf(module, {Float(3), Bool(false)}), "6");

  // A second run of a random node would give other numbers.
  const std::string noise =
      Op("shape", "Shape", {"s:1"}) + Op("exp", "RandomUniform", {"shape"}, OfDType());
  EXPECT_THAT(InterfaceOf(Load(gradient(noise), Select("x,p", "dx"))),
              HasSubstr("cannot be structured"));
}

// Each function is a conditional whose first branch is the next one.
std::string NestedFunctions(int depth) {
  const auto branches = [](int level) {
    return Calls("then_branch", absl::StrCat("F", level)) + Calls("else_branch", "F0") +
           TypeList("Tin", {"FLOAT"}) + TypeList("Tout", {"FLOAT"});
  };
  std::string functions = FunctionText("F0", {"a"}, {"neg:y:0"}, Inner("neg", "Neg", {"a"}));
  for (int level = 1; level < depth; ++level) {
    functions += FunctionText(absl::StrCat("F", level), {"a"}, {"if:output:0"},
                              Inner("if", "If", {"a", "a"}, branches(level - 1)));
  }
  return Input("x") + Op("y", "If", {"x", "x"}, branches(depth - 1)) + Library(functions);
}

TEST(ImporterTest, NoLimitLetsNestingOverflowTheStack) {
  const LoadOptions options = {.limits = {.max_depth = 100'000}};
  EXPECT_EQ(ResultOf(Load(NestedFunctions(240), Select("", "y"), options), {Float(2)}), "-2");

  constexpr int kDepth = 3000;
  std::string switches = Input("s0");
  std::string text = "inlet 1 core\ninput %p: bool[]\n";
  for (int i = 0; i < kDepth; ++i) {
    const std::string predicate = absl::StrCat("p", i);
    switches +=
        Flag(predicate) + Op(absl::StrCat("s", i + 1), "Switch", {absl::StrCat("s", i), predicate});
    text += "if(%p) then {\n";
  }
  EXPECT_THAT(InterfaceOf(Load(NestedFunctions(kDepth), Select("", "y"), options)),
              HasSubstr("limit of 250"));
  EXPECT_THAT(InterfaceOf(Load(switches, Select("", absl::StrCat("s", kDepth)), options)),
              HasSubstr("limit of 250"));
  EXPECT_THAT(InterfaceOf(Frontend(options).LoadBytes(text)), HasSubstr("limit of 250"));
}

TEST(ImporterTest, RefusesWhatCannotBeStructured) {
  const std::string graph =
      Inputs() + Op("s", "Switch", {"x", "p"}) + Op("t", "Switch", {"x", "q"});
  const auto error = [&](const std::string& more) {
    return ResultOf(Load(graph + more, Select("x,p,q", "y")), {Float(1), Bool(true), Bool(true)});
  };
  EXPECT_THAT(error(Op("y", "Merge", {"s:1", "t:1"})), AllOf(HasSubstr("'y'"), HasSubstr("both")));
  EXPECT_THAT(error(Op("y", "AddV2", {"s", "s:1"})), HasSubstr("branch that is not taken"));
  EXPECT_THAT(error(Op("y", "Neg", {"s"})), HasSubstr("branch that was not taken"));
  EXPECT_THAT(error(Op("y", "Exit", {"x"})), HasSubstr("not inside a loop"));
}

TEST(ImporterTest, OrdersAVariablesUsesOrRefuses) {
  const std::string graph = SourceText("x", "Placeholder", {}) + SourceText("v", "VariableV2", {}) +
                            Op("write", "Assign", {"v", "x"}) + Op("read", "Identity", {"v"}) +
                            Op("early", "Neg", {"read"}) + Op("late", "Neg", {"read", "^write"});
  EXPECT_EQ(ResultOf(Load(graph, Select("", "late")), {Float(4)}), "-4");
  EXPECT_THAT(InterfaceOf(Load(graph, Select("", "early,write"))),
              AllOf(HasSubstr("'early'"), HasSubstr("'write'"), HasSubstr("nothing orders")));
}

TEST(ImporterTest, RefusesWhatDependsOnASharedBuffer) {
  const std::string graph =
      SourceText("x", "Placeholder", {}) + SourceText("v", "VariableV2", {}) +
      Op("init", "Assign", {"v", "x"}) + Op("view", "StopGradient", {"init"}) +
      Op("used", "Neg", {"view"}) + Op("add", "AssignAdd", {"init", "x", "^used"}) +
      Op("before", "Neg", {"used", "^add"}) + Op("after", "Neg", {"view", "^add"}) +
      Op("read", "Identity", {"v"}) +
      NodeText("replace", "Assign", {"v", "x"}, AttrText("validate_shape", "b: false")) +
      Op("stale", "Neg", {"read", "^replace"});
  EXPECT_EQ(ResultOf(Load(graph, Select("", "before")), {Float(4)}), "4");
  EXPECT_THAT(InterfaceOf(Load(graph, Select("", "after"))), HasSubstr("shares the buffer"));
  EXPECT_THAT(InterfaceOf(Load(graph, Select("", "stale"))), HasSubstr("shares the buffer"));
}

TEST(ImporterTest, RefusesRecursion) {
  const std::string graph =
      SourceText("x", "Placeholder", {}) + Op("y", "Again", {"x"}) +
      "library { function { signature { name: 'Again' input_arg { name: 'a' type: DT_FLOAT } "
      "output_arg { name: 'r' type: DT_FLOAT } } " +
      NodeText("call", "Again", {"a"}, "", "node_def") + "ret { key: 'r' value: 'call:r:0' } } }";
  EXPECT_THAT(InterfaceOf(Load(graph, Select("", "y"))),
              AllOf(HasSubstr("'y/call'"), HasSubstr("recursion")));
}

TEST(ImporterTest, SubstitutesAFunctionsAttributes) {
  const std::string graph =
      SourceText("x", "Placeholder", {}) +
      NodeText("y", "Leak", {"x"}, AttrText("T", "type: DT_FLOAT") + AttrText("slope", "f: 0.25")) +
      "library { function { signature { name: 'Leak' input_arg { name: 'a' type_attr: 'T' } "
      "output_arg { name: 'r' type_attr: 'T' } attr { name: 'T' } attr { name: 'slope' } } " +
      NodeText("leak", "LeakyRelu", {"a"},
               AttrText("T", "placeholder: 'T'") + AttrText("alpha", "placeholder: 'slope'"),
               "node_def") +
      "ret { key: 'r' value: 'leak:activations:0' } } }";
  EXPECT_EQ(ResultOf(Load(graph, Select("", "y")), {Float(-8)}), "-2");
}

// Stacks tanh(state + row) for each row of [time, batch, 8], as a recurrent layer does.
GraphMaker::Tensor Recurrence(GraphMaker& g) {
  using Tensors = GraphMaker::Tensors;
  const auto list_op = [&](std::string_view op, const Tensors& inputs, proto::DataType result) {
    auto made = g.Node(op, inputs, result);
    g.Attr("element_dtype").set_type(proto::DT_FLOAT);
    return made;
  };
  const auto row = [&](const auto& x, const auto& index) {
    return g.Node("Gather", {x, index}, x.dtype);
  };
  const auto x = g.Placeholder(proto::DT_FLOAT, {-1, -1, 8});
  const auto time = row(g.Node("Shape", {x}, proto::DT_INT32), g.Int(0));
  const Tensors results = g.While(
      {g.Int(0), row(x, g.Int(0)),
       list_op("TensorListReserve", {g.Int(-1), time}, proto::DT_VARIANT)},
      {x, time}, [&](const Tensors& v) { return Tensors{g.Op("Less", {v[0], v[4]})}; },
      [&](const Tensors& v) {
        const auto state = g.Op("Tanh", {g.Op("AddV2", {v[1], row(v[3], v[0])})});
        return Tensors{g.Op("AddV2", {v[0], g.Int(1)}), state,
                       list_op("TensorListSetItem", {v[2], v[0], state}, proto::DT_VARIANT)};
      });
  return list_op("TensorListStack", {results[2], g.Int(-1)}, proto::DT_FLOAT);
}

TEST(ImporterTest, ALoopKeepsItsSymbolsAndShowsItsTrips) {
  for (const GraphMaker::Style style : {GraphMaker::kV1, GraphMaker::kV2}) {
    GraphMaker g(style);
    const ModelSignature signature = Select("n0[time,batch,8]", Recurrence(g).name);
    const ModuleOr module = Frontend().Load(g.graph(), signature);
    ASSERT_TRUE(module.ok()) << module.status();
    EXPECT_EQ((*module)->outputs()[0].type().ToString(), "float32[time, batch, 8]");
    const Node* loop = (*module)->outputs()[0].DefinedBy(core::kWhile);
    ASSERT_NE(loop, nullptr);
    EXPECT_EQ(AsCountedLoop(*loop).value_or(CountedLoop()).trips.ToString(), "time");
    EXPECT_EQ(StackedResults(*loop).size(), 1);

    // The text form at level tf stands alone.
    const ModuleOr tf = Frontend({.level = Level::kTf}).Load(g.graph(), signature);
    ASSERT_TRUE(tf.ok()) << tf.status();
    EXPECT_THAT(ToText(**tf), AllOf(HasSubstr("tf.WhileRegion"), Not(HasSubstr("tf.Enter"))));
    EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(ToText(**tf))), InterfaceOf(module));
  }
}

}  // namespace
}  // namespace inlet
