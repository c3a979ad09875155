// A format of the test's own, which shows what Reader and Network give to every format.

#include "frontend/reader.h"

#include "absl/strings/str_split.h"
#include "frontend/network.h"
#include "frontend/test_util.h"
#include "ir/text/printer.h"
#include "ir/type_context.h"

namespace inlet {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

// After the line "toy", each line is "RESULT OPERATOR OPERANDS...". Every tensor is float32[?], and
// the last is the output.
class ToyReader final : public Reader {
 public:
  std::string_view name() const override { return "toy"; }
  absl::StatusOr<std::string> Locate(const std::string& path) const override {
    return std::filesystem::is_directory(path) ? path + "/model.toy" : path;
  }
  bool Recognizes(std::string_view bytes) const override { return bytes.starts_with("toy\n"); }
  absl::StatusOr<Inspection> Inspect(ReadJob&) const override {
    return Inspection{.container = "Toy"};
  }

  ModuleOr Import(ReadJob& job) const override {
    std::vector<std::string> operators;
    const Network network = Parse(job.bytes.substr(4), operators);
    auto module =
        std::make_unique<Module>(Level::kCore, std::make_shared<Context>(job.options.limits));
    core::Builder builder(*module);
    NetworkPart part(network, builder);
    INLET_RETURN_IF_ERROR(part.Select(job.request, job.options.keep_unsupported));
    for (const int step : part.steps()) {
      const Values x = part.Begin(step);
      const std::string& op = operators[step];
      const Values results = op == "add"   ? Values{builder.Add(x[0], x[1])}
                             : op == "neg" ? Values{builder.Neg(x[0])}
                                           : builder.Call(op, x, {}, {x[0].type()});
      INLET_RETURN_IF_ERROR(part.End(step, results));
    }
    INLET_RETURN_IF_ERROR(part.Finish());
    return module;
  }

 private:
  static Network Parse(std::string_view text, std::vector<std::string>& operators) {
    Network network;
    std::map<std::string, int> places;
    const auto place = [&](const std::string& name) {
      const auto [entry, is_new] = places.emplace(name, places.size());
      if (is_new) network.tensors.push_back({name, DType::kFloat32, Ints{-1}});
      return entry->second;
    };
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      const std::vector<std::string> words = absl::StrSplit(line, ' ');
      network.outputs = {place(words[0])};
      if (words[1] == "input") {
        network.inputs.push_back(place(words[0]));
        continue;
      }
      Network::Step step{.name = words[0], .results = network.outputs};
      for (size_t i = 2; i < words.size(); ++i) step.operands.push_back(place(words[i]));
      if (words[1] != "add" && words[1] != "neg") step.unsupported = {words[1]};
      network.steps.push_back(step);
      operators.push_back(words[1]);
    }
    return network;
  }
};

[[maybe_unused]] const bool kRegistered = RegisterReader(std::make_unique<ToyReader>());

constexpr char kSum[] = "toy\na input\nb input\nspare input\nin/minus neg a\nsum add in/minus b\n";
constexpr char kBlurred[] = "toy\na input\np blur a\nq warp p\nr blur a\ns add q r\nt neg s\n";

Tensor Pair(double a, double b) { return Tensor::FromDoubles(DType::kFloat32, {2}, {a, b}); }

std::string Names(const ModuleOr& module) {
  if (!module.ok()) return std::string(module.status().message());
  return absl::StrCat(absl::StrJoin((*module)->input_names(), ","), " -> ",
                      absl::StrJoin((*module)->output_names(), ","));
}

TEST(ReaderTest, ARegisteredFormatLoadsByContentAndByFolder) {
  const std::filesystem::path folder = NewFolder();
  const std::string file = WriteFile(folder / "model.toy", kSum);
  for (const std::string& path : {file, folder.native(), WriteFile(folder / "a/b.pb", kSum)}) {
    EXPECT_EQ(ResultOf(Frontend().Load(path), {Pair(1, 2), Pair(10, 20), Pair(0, 0)}), "9 18");
  }
  EXPECT_EQ(Inspect(folder.native())->container, "Toy");
  EXPECT_EQ(Inspect(folder.native())->file, file);
  EXPECT_EQ(Names(Frontend({.level = Level::kTf}).Load(file)),
            file + ": a model of this format has no level tf");
}

TEST(ReaderTest, ListsTheFilesThatItReadAlsoIfItFails) {
  const std::filesystem::path folder = NewFolder();
  const std::string graph = WriteFile(folder / "graph.pbtxt", SourceText("w", "VariableV2", {2}));
  const std::string index = WriteFile(folder / "model.index", "damaged");
  const std::string state = WriteFile(folder / "checkpoint", "model_checkpoint_path: 'model'");
  WriteFile(folder / "notes.txt", "");
  std::vector<std::string> files;
  const Frontend frontend({.files_read = [&](const auto& paths) { files = paths; }});
  EXPECT_FALSE(frontend.Load(folder.native(), Select("", "w")).ok());
  EXPECT_THAT(files, ElementsAre(state, graph, index));
  const std::string toy = WriteFile(folder / "model.toy", kSum);
  EXPECT_TRUE(frontend.Inspect(toy).ok());
  EXPECT_THAT(files, ElementsAre(toy));
}

TEST(ReaderTest, NamesTheTargetOfAFormatThatIsNotLinked) {
  EXPECT_THAT(Names(Frontend().LoadBytes(std::string("\x1c\0\0\0TFL3", 8))),
              HasSubstr("@inlet//frontend/tflite"));
  EXPECT_THAT(Names(Frontend().LoadBytes("\x89HDF\r\n")), HasSubstr("@inlet//frontend/keras"));
  EXPECT_THAT(Names(Frontend().LoadBytes(R"({"modelTopology": {"class_name": "Model"}})")),
              HasSubstr("@inlet//frontend/tfjs"));
  EXPECT_THAT(Names(Frontend().LoadBytes(R"({"class_name": "Sequential"})")),
              HasSubstr("@inlet//frontend/keras"));
  EXPECT_THAT(Names(Frontend().LoadBytes(R"({"a": 1})")), testing::Not(HasSubstr("@inlet")));
}

TEST(NetworkTest, SelectsCutsAndPins) {
  const auto load = [](const ModelSignature& part) { return Frontend().LoadBytes(kSum, part); };
  EXPECT_EQ(Names(load({})), "a,b,spare -> sum");
  EXPECT_EQ(Names(load(Select("", "minus:0"))), "a -> in/minus");
  EXPECT_EQ(InterfaceOf(load(Select("minus[n],b[n]", ""))),
            "in/minus float32[n], b float32[n] -> sum float32[n]");
  EXPECT_EQ(ResultOf(load(Select("minus", "")), {Pair(1, 2), Pair(10, 20)}), "11 22");
  EXPECT_EQ(ResultOf(load({.outputs = {{"sum"}}, .pinned = {{"a", "[3, 4]"}}}), {Pair(10, 20)}),
            "7 16");
  EXPECT_THAT(InterfaceOf(load(Select("", "minus[2]"))), EndsWith("-> in/minus float32[2]"));
  EXPECT_EQ((*load({}))->FindTensor("sum").node()->origin().Name(), "sum");
}

TEST(NetworkTest, ExplainsWhatIsWrong) {
  const auto error = [](std::string_view inputs, std::string_view outputs) {
    return Names(Frontend().LoadBytes(kSum, Select(inputs, outputs)));
  };
  EXPECT_THAT(error("", "spore"), HasSubstr("did you mean 'spare'"));
  EXPECT_THAT(error("a,a", ""), HasSubstr("listed twice"));
  EXPECT_THAT(error("a[1,2]", ""), HasSubstr("contradicts"));
  EXPECT_THAT(Names(Frontend().LoadBytes(kSum, {.pinned = {{"a", "[3"}}})),
              HasSubstr("'[3' is not a value"));
  EXPECT_THAT(error("a[2],b[3]", ""), StartsWith("'sum': "));
  EXPECT_THAT(Names(Frontend().LoadBytes("toy\ny neg y\n")), HasSubstr("nothing before it"));
  EXPECT_THAT(Names(Frontend().LoadBytes("toy\nx input\nx neg x\n")), HasSubstr("already has"));
  EXPECT_THAT(Names(Frontend().LoadBytes("toy\na/x input\nb/x neg a/x\n", Select("", "x"))),
              HasSubstr("could be 'a/x' or 'b/x'"));
}

TEST(NetworkTest, ReportsAllUnsupportedOperatorsWithACutThatWorks) {
  const absl::Status status = Frontend().LoadBytes(kBlurred).status();
  EXPECT_TRUE(absl::IsUnimplemented(status));
  EXPECT_THAT(status.message(), AllOf(HasSubstr("blur: 2 nodes"), HasSubstr("warp: 1 node, 'q'")));
  const Hint cut = Diagnostic::Of(status).hints().at(0);
  ASSERT_EQ(cut, (Hint{Option::kInputs, "q,r"}));
  EXPECT_EQ(Names(Frontend().LoadBytes(kBlurred, Select(*cut.value, ""))), "q,r -> t");
  EXPECT_EQ(Names(Frontend({.keep_unsupported = true}).LoadBytes(kBlurred)), "a -> t");
  // Cutting at the output itself would leave nothing.
  const absl::Status at_output = Frontend().LoadBytes(kBlurred, Select("", "q")).status();
  EXPECT_EQ(Diagnostic::Of(at_output).hints().at(0), Hint{Option::kInputs});
}

absl::Status InferTwice(TypeContext& c) { return c.Result(c.operand(0)); }
const OpDef kTwice = {
    .dialect = "edge", .name = "twice", .operands = "x", .results = "y", .infer = InferTwice};

class EdgeDialect final : public Dialect {
 public:
  std::string_view name() const override { return "edge"; }
  const OpDef* Find(std::string_view op) const override {
    return op == kTwice.name ? &kTwice : nullptr;
  }
  std::vector<const OpDef*> Operators() const override { return {&kTwice}; }
};

TEST(TextFormTest, ReadsBackAModuleWithADialectOfTheCallers) {
  Module module(Level::kCore);
  const Value x = module.AddInput("x", Type(DType::kFloat32, {2}));
  module.SetOutputs({"y"}, {Builder(module).Apply1(kTwice, {x})});
  const std::string text = ToText(module);
  EXPECT_THAT(Names(Frontend().LoadBytes(text)), HasSubstr("dialect edge"));
  const EdgeDialect edge;
  const ModuleOr loaded = Frontend({.dialects = {&edge}}).LoadBytes(text);
  ASSERT_TRUE(loaded.ok()) << loaded.status();
  EXPECT_EQ(ToText(**loaded), text);
}

}  // namespace
}  // namespace inlet
