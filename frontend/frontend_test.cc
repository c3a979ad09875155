// Loading GraphDefs: encodings, the choice of outputs, and refusals.

#include <thread>

#include "frontend/inspect.h"
#include "frontend/test_util.h"
#include "ir/text/printer.h"
#include "proto/graph.pb.h"

namespace inlet {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string Image() { return SourceText("image", "Placeholder", {2}); }
std::string Relu() { return Image() + FloatOpText("result", "Relu", {"image"}); }
std::string Binary(const std::string& text) {
  return FromText<proto::GraphDef>(text).SerializeAsString();
}
constexpr std::string_view kReluInterface = "image:0 float32[2] -> result:0 float32[2]";

TEST(FrontendTest, ImportsAnIdentity) {
  EXPECT_EQ(InterfaceOf(
                Frontend().Load("testdata/identity.pbtxt", Select("input:0", "output/identity:0"))),
            "input:0 float32[1, 2, 1, 2] -> output/identity:0 float32[1, 2, 1, 2]");
}

TEST(FrontendTest, GivesOperandsByTensorFlowsNames) {
  const ModuleOr module = Frontend({.level = Level::kTf})
                              .Load("testdata/squared_difference.pbtxt", Select("", "difference"));
  ASSERT_EQ(InterfaceOf(module),
            "a:0 float32[1, 3, 3, 1], b:0 float32[1, 3, 3, 1] -> difference:0 float32[1, 3, 3, 1]");
  const Node& node = *(*module)->outputs()[0].node();
  EXPECT_EQ(node.op().name, "SquaredDifference");
  EXPECT_EQ(node.input("x"), (*module)->inputs()[0]);
  EXPECT_EQ(node.input("y"), (*module)->inputs()[1]);
}

// Keras 2 gives each group of elements a channel, and normalizes the batch in training mode.
TEST(FrontendTest, FindsTheLayerNormOfKeras2) {
  const std::string text = SourceText("x", "Placeholder", {1, 3, 8, 1}) +
                           SourceText("groups", "Placeholder", {3}) +
                           FloatOpText("ones", "OnesLike", {"groups"}) +
                           FloatOpText("zeros", "ZerosLike", {"groups"}) + R"(
      node {
        name: "y" op: "FusedBatchNorm" input: ["x", "ones", "zeros", "zeros", "zeros"]
        attr { key: "T" value { type: DT_FLOAT } }
        attr { key: "data_format" value { s: "NCHW" } }
      })";
  const ModuleOr module =
      Frontend({.optimize = true}).Load(FromText<proto::GraphDef>(text), Select("", "y"));
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_THAT(ToText(**module), HasSubstr("name=\"layer_norm\""));
}

TEST(FrontendTest, GuardsAMaxPoolOnlyIfItMayMeetMinusInfinity) {
  const auto is_guarded = [](const std::string& activation) {
    const std::string text =
        SourceText("x", "Placeholder", {1, 2, 2, 2, 1}) + FloatOpText("a", activation, {"x"}) + R"(
        node {
          name: "y" op: "MaxPool3D" input: "a"
          attr { key: "T" value { type: DT_FLOAT } }
          attr { key: "ksize" value { list { i: [1, 2, 2, 2, 1] } } }
          attr { key: "strides" value { list { i: [1, 2, 2, 2, 1] } } }
          attr { key: "padding" value { s: "VALID" } }
        })";
    const ModuleOr module = Frontend().Load(FromText<proto::GraphDef>(text), Select("", "y"));
    EXPECT_EQ(module.status(), absl::OkStatus());
    return module.ok() && (*module)->outputs()[0].node()->op().name != "pool";
  };
  EXPECT_FALSE(is_guarded("Relu"));
  EXPECT_FALSE(is_guarded("Relu6"));
  EXPECT_TRUE(is_guarded("Neg"));
}

TEST(FrontendTest, KeepsEachKindOfVariableAsAParameter) {
  const ModuleOr module = Frontend().Load("testdata/variables.pbtxt");
  ASSERT_TRUE(module.ok()) << module.status();
  std::vector<std::string> variables;
  for (const Variable& v : (*module)->variables()) {
    variables.push_back(
        absl::StrJoin(std::make_tuple(v.name, v.type, v.ByteSize().value_or(-1), v.container,
                                      v.shared_name, v.placement, v.format),
                      "|"));
  }
  EXPECT_THAT(variables, testing::UnorderedElementsAre("reference|int64[10]|80|box|shared|host|4D",
                                                       "legacy|float16[3]|6||||5D",
                                                       "resource|float32[*]|-1||handle||",
                                                       "temporary|uint8[2, 2]|4||scratch||"));
}

TEST(FrontendTest, FindsTheEncodingFromTheContent) {
  for (const std::string& bytes : {Relu(), Binary(Relu()), "\xef\xbb\xbf# comment\r\n" + Relu(),
                                   "\n" + Relu(), "graph_def { " + Relu() + "}"}) {
    EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(bytes)), kReluInterface) << bytes;
  }
  EXPECT_EQ(InterfaceOf(Frontend().Load(FromText<proto::GraphDef>(Relu()))), kReluInterface);
  EXPECT_FALSE(Frontend({.format = Format::kBinary}).LoadBytes(Relu()).ok());
  EXPECT_FALSE(Frontend({.format = Format::kText}).LoadBytes(Binary(Relu())).ok());
}

TEST(FrontendTest, ReadsItsOwnTextForm) {
  for (const Level level : {Level::kTf, Level::kCore}) {
    const std::string text = ToText(**Frontend({.level = level}).LoadBytes(Relu()));
    EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(text, Select("image[?]", "result"))),
              kReluInterface);
    EXPECT_THAT(InterfaceOf(Frontend().LoadBytes(text, Select("", "image"))), HasSubstr("fixed"));
    EXPECT_EQ(Frontend({.level = Level::kTf}).LoadBytes(text).ok(), level == Level::kTf);
  }
}

TEST(FrontendTest, NotesACompositeThatMisusesADefinedName) {
  std::vector<std::string> notes;
  const Frontend frontend({.note = [&](std::string_view note) { notes.emplace_back(note); }});
  const auto module = frontend.LoadBytes(R"(inlet 1 core
      input %x: float32[2]
      %y = composite(%x, name="elu") body(%a) { yield %a }
      %z = composite(%y, name="acme.elu") body(%b) { yield %b }
      output %z)");
  EXPECT_EQ(module.status(), absl::OkStatus());
  EXPECT_THAT(notes, ElementsAre(HasSubstr("is not what inlet defines as 'elu'")));
}

TEST(FrontendTest, NotesItsChoicesAndUnknownFields) {
  std::vector<std::string> notes;
  const Frontend frontend({.note = [&](std::string_view note) { notes.emplace_back(note); }});
  EXPECT_EQ(
      InterfaceOf(frontend.LoadBytes(Relu() + "debug_info { files: 'a' } futuristic { x: 1 }")),
      kReluInterface);
  EXPECT_THAT(notes, ElementsAre(ContainsRegex(":3:.*futuristic"), HasSubstr("'result:0'")));
}

TEST(FrontendTest, ExplainsWhatIsWrong) {
  struct Case {
    std::string bytes;
    std::string pattern;
    ModelSignature signature;
  };
  const std::string binary = Binary(Relu());
  const Case cases[] = {
      {"", "empty"},
      {" # nothing\n", "empty"},
      {"layer { type: 'Convolution' }", "not a TensorFlow model"},
      {"\x89HDF\r\n\x1a\n\0"s, "HDF5"},
      {"\x1c\0\0\0TFL3"s, "TensorFlow Lite"},
      {"PK\3\4\0"s, "zip"},
      {"\x1f\x8b\x08\0"s, "gzip"},
      {"\xff\xfen\0"s, "UTF-16"},
      {"\x08\x07\x12\1p\x3a\1g", "ONNX"},
      {"<!DOCTYPE html>", "HTML"},
      {"{\"format\": \"graph-model\"}", "JSON"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {binary.substr(0, binary.size() - 3), "truncated"},
      {Image() + "node { op: }", "model.pb:2:12: "},
      {Relu(), "did you mean 'result'", Select("", "reslut")},
      {Relu(), "did you mean 'image'", Select("imgae", "")},
      {Relu(), "'result:x' is not a tensor name", Select("", "result:x")},
      {Relu(), "image.*9.*contradicts", Select("image[9]", "")},
      {Relu(), "no tensor can have the size 4611686018427387904",
       Select("image[4611686018427387904,2]", "")},
      {Relu(), "no tensor can have the size", Select("", "result[9223372036854775807]")},
      {Relu(), "no tensor can have the size -2", {.inputs = {{"image", {{int64_t{-2}}}}}}},
      {SourceText("x", "Placeholder", {int64_t{1} << 62, 2}) + FloatOpText("y", "Relu", {"x"}),
       "x:0.*no tensor can have the size"},
      {Relu(), "no signatures", {.key = "serving_default"}},
      {Relu(), "no tags", {.tags = {"serve"}}},
      {Relu(), "no such checkpoint", {.checkpoint = "nowhere"}},
      {Image() + FloatOpText("result", "Sub", {"image"}), "result.*Sub.*2"},
      {FloatOpText("result", "Relu", {"ghost"}), "result.*ghost"},
      {Image() + NodeText("a", "Blur", {"image"}) + NodeText("b", "Warp", {"a"}),
       "Blur(.|\n)*Warp"},
      {NodeText("idle", "NoOp"), "name the outputs"},
      {NodeText("saver_filename", "Placeholder") + SourceText("w", "VarHandleOp", {}) +
           NodeText("read", "ReadVariableOp", {"w"}),
       "name the outputs"},
  };
  const std::filesystem::path path = NewFolder() / "model.pb";
  for (const Case& test : cases) {
    EXPECT_THAT(InterfaceOf(Frontend().Load(WriteFile(path, test.bytes), test.signature)),
                AllOf(StartsWith(path.native()), ContainsRegex(test.pattern)));
  }
  EXPECT_TRUE(absl::IsNotFound(Frontend().Load("nowhere.pb").status()));
  EXPECT_TRUE(absl::IsNotFound(Frontend().Load(NewFolder().native()).status()));
}

// y = x * w, with a loss, an optimizer, a summary and an initializer.
std::string TrainingGraph() {
  return SourceText("x", "Placeholder", {2}) + SourceText("label", "Placeholder", {2}) +
         SourceText("w", "VariableV2", {2}) + FloatOpText("w/read", "Identity", {"w"}) +
         FloatOpText("y", "Mul", {"x", "w/read"}) + FloatOpText("error", "Sub", {"y", "label"}) +
         FloatOpText("cost", "Square", {"error"}) + NodeText("log", "HistogramSummary", {"y"}) +
         FloatOpText("gradients/y_grad", "Mul", {"error", "x"}) +
         FloatOpText("gradients/unused", "Neg", {"y"}) +
         NodeText("step", "ApplyGradientDescent", {"w", "gradients/y_grad"}) +
         NodeText("w/Assign", "Assign", {"w", "w/read"}) + NodeText("init", "NoOp", {"^w/Assign"});
}

TEST(FrontendTest, ChoosesTheInferenceResults) {
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(TrainingGraph())), "x:0 float32[2] -> y:0 float32[2]");
  const std::string one = TrainingGraph() + FloatOpText("p", "Sigmoid", {"y"});
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(one)), "x:0 float32[2] -> p:0 float32[2]");
  EXPECT_THAT(InterfaceOf(Frontend().LoadBytes(one + FloatOpText("q", "Tanh", {"y"}))),
              HasSubstr("outputs from:\n  p:0  float32[2]\n  q:0  float32[2]"));
  // A loss that has no label is not a result either.
  const std::string unlabelled =
      FloatOpText("y2", "Mul", {"y", "y"}) + NodeText("sum", "Sum", {"y2"});
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(TrainingGraph() + unlabelled)),
            "x:0 float32[2] -> y:0 float32[2]");
  // Without training, all results count, and each of a node's.
  const std::string halves = NodeText("halves", "Unpack", {"image"}, AttrText("num", "i: 2")) +
                             SourceText("unused", "Placeholder", {1});
  EXPECT_EQ(InterfaceOf(Frontend().LoadBytes(Relu() + halves)),
            absl::StrCat(kReluInterface, ", halves:0 float32[], halves:1 float32[]"));
  const std::string parts = NodeText("parts", "Unpack", {"image"}, AttrText("num", "i: 1048576"));
  EXPECT_THAT(InterfaceOf(Frontend().LoadBytes(Relu() + parts)),
              HasSubstr("node 'parts', too many results"));
}

TEST(FrontendTest, InspectsWhatCannotBeImported) {
  const std::string path =
      WriteFile(NewFolder() / "model.pb", Binary(TrainingGraph() + NodeText("p", "Blur", {"y"})));
  const Inspection report = *Inspect(path);
  EXPECT_EQ(report.container, "GraphDef");
  EXPECT_EQ(report.inputs.size(), 2);
  EXPECT_EQ(report.outputs.at(0).name, "p:0");
  EXPECT_EQ(report.variable_bytes, 8);
  std::vector<std::string> lacking;
  for (const Inspection::Operator& op : report.operators) {
    if (op.needed && !op.supported) lacking.push_back(op.name);
  }
  EXPECT_THAT(lacking, ElementsAre("Blur"));
  EXPECT_THAT(report.import_options, ElementsAre(Hint{Option::kKeepUnsupported}));

  WriteFile(path, Binary(NodeText("next", "Pipeline") + FloatOpText("y", "Relu", {"next:1"})));
  EXPECT_THAT(Inspect(path)->import_options, ElementsAre(Hint{Option::kInputs, "next:1"}));
}

TEST(FrontendTest, AModuleOutlivesItsFrontendAndItsFile) {
  const std::string weights(4096, '\3');
  const std::string path =
      WriteFile(NewFolder() / "model.pb",
                Binary(NodeText("w", "Const", {},
                                AttrText("dtype", "type: DT_UINT8") +
                                    AttrText("value", "tensor { dtype: DT_UINT8 tensor_shape { " +
                                                          DimsText({4096}) + "} tensor_content: '" +
                                                          weights + "' }"))));
  const ModuleOr module = Frontend().Load(path);
  std::filesystem::remove(path);
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ(Evaluator(**module).Run({})->front().bytes(), weights);
}

TEST(FrontendTest, LoadsOnSeparateThreads) {
  const Frontend frontend;
  std::vector<std::string> texts(4);
  std::vector<std::thread> threads;
  threads.reserve(texts.size());
  for (std::string& text : texts) {
    threads.emplace_back([&] { text = ToText(**frontend.Load("testdata/convnet.pbtxt")); });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(texts, testing::Each(ToText(**frontend.Load("testdata/convnet.pbtxt"))));
}

}  // namespace
}  // namespace inlet
