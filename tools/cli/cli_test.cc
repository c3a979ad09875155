#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "support/input_files.h"
#include "support/mapped_file.h"
#include "support/npy.h"
#include "tools/cli/commands.h"
#include "tools/cli/signals.h"

namespace inlet::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// A placeholder of unknown rank, and a variable without a value.
constexpr std::string_view kOpen = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "w" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: 2 } } } } }
  node { name: "y" op: "Mul" input: ["x", "w"] attr { key: "T" value { type: DT_FLOAT } } })";

constexpr std::string_view kHostile = R"(
  node { name: "a\"\\\033[2J\377&" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "$(b')\n" op: "Odd\033" input: "a\"\\\033[2J\377&" })";

constexpr std::string_view kBranch = R"(
  node { name: "p" op: "Placeholder" attr { key: "dtype" value { type: DT_BOOL } }
         attr { key: "shape" value { shape {} } } }
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: 2 } } } } }
  node { name: "s" op: "Switch" input: ["x", "p"] attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "f" op: "Neg" input: "s" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "t" op: "Exp" input: "s:1" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "y" op: "Merge" input: ["f", "t"] attr { key: "T" value { type: DT_FLOAT } }
         attr { key: "N" value { i: 2 } } })";

std::string Get(const std::string& path) {
  return std::string(MappedFile::Open(path).value()->bytes());
}

void Put(const std::string& path, std::string_view content) {
  OutputFile file = OutputFile::Create(path).value();
  file.Write(content);
  ASSERT_TRUE(file.Commit().ok());
}

Tensor Floats(const std::vector<double>& values, DType dtype = DType::kFloat32) {
  return Tensor::FromDoubles(dtype, {std::ssize(values)}, values);
}

void PutNpy(const std::string& path, const Tensor& tensor) {
  Put(path, NpyHeader(tensor) + std::string(tensor.bytes()));
}

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

Outcome Inlet(std::string_view line, const char* out_path = "stdout") {
  const int out = creat(out_path, 0600);
  const int err = creat("stderr", 0600);
  Session session(out, err);
  const std::vector<std::string> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
  const int status = Execute(words, session);
  close(out);
  close(err);
  return {status, Get("stdout"), Get("stderr")};
}

std::string Succeed(std::string_view line) {
  const Outcome outcome = Inlet(line);
  EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.err;
  return outcome.out;
}

class Cli : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    const fs::path testdata = fs::absolute("testdata");
    fs::current_path(testing::TempDir());
    Put("net", Get(testdata / "convnet.pbtxt"));
    fs::create_symlink(testdata / "convnet", "data");
    Put("open", kOpen);
    Put("hostile", kHostile);
    Put("branch", kBranch);
    PutNpy("a.npy", Floats({1, 2}));
    PutNpy("b,c.npy", Floats({3, 4}));
  }
};

TEST_F(Cli, ExplainsMistakes) {
  const std::tuple<std::string, int, std::string> cases[] = {
      {"", 2, "Examples:"},
      {"imprt net", 2, "did you mean 'import'?"},
      {"import", 2, "name a model"},
      {"import net net", 2, "unexpected argument"},
      {"import net --ouputs=y", 2, "did you mean '--outputs'?"},
      {"import net --feeds=x", 2, "for 'inlet import'"},
      {"import net --emit=jsn", 2, "did you mean 'json'?"},
      {"import net --emit", 2, "needs a value"},
      {"import net --max-nodes=-1", 2, "--max-nodes=N"},
      {"import net --emit=onnx", 2, "--out=FILE"},
      {"import net --opset=13", 2, "need --emit=onnx"},
      {"import net --emit=onnx --out=o --opset=12", 2, "--opset=13..21"},
      {"import net --emit=onnx --out=o --rename-inputs=a,b,c,d,e", 1, "5 new names"},
      {"import net --emit=onnx --out=o --outputs-as-nchw=nothing", 1, "no output 'nothing'"},
      {"import net --out=net.onnx", 2, "--emit=onnx"},
      {"import net --out=net.mlir", 2, "--emit=stablehlo"},
      {"import net --emit=stablehlo --level=tf", 2, "leave out --level=tf"},
      {"import net --level=tf --optimize", 2, "level core"},
      {"import missing", 1, "missing"},
      {"import -- --odd", 1, "--odd"},
      {"import net --inputs=image[1,", 1, "--inputs"},
      {"import net --outputs=scorse", 1, "scores"},
      {"import net --max-nodes=2", 1, "nodes"},
      {"import net --require-static", 1, "image"},
      {"import net --emit=text --out=./net", 1, "will not overwrite"},
      {"import net --emit=onnx --out=net", 1, "will not overwrite"},
      {"import net --out=/dev/full", 1, "No space left"},
      {"run net --feeds=image", 1, "NAME=FILE.npy"},
      {"run net --feeds=image=net", 1, "not a .npy file"},
      {"run net --feeds=imgae=data/image.npy", 1, "did you mean 'image'?"},
      {"run net --feeds=image=a.npy", 1, "image"},
      {"run net --out=net", 1, "cannot make the folder"},
      {"run net --expect=nowhere", 1, "0.npy"},
      {"run open --feeds=x=a.npy,x:0=a.npy", 1, "fed twice"},
      {"run open --feeds=x=a.npy", 1, "no value for 'w' float32[2]"},
      {"run open", 1, "rank is unknown"},
  };
  for (const auto& [line, status, message] : cases) {
    const Outcome outcome = Inlet(line);
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << line;
  }
  EXPECT_THAT(Inlet("ops", "/dev/full").err, HasSubstr("cannot write standard output"));
}

TEST_F(Cli, HelpFitsAScreen) {
  for (const char* line : {"--help", "import -h", "help run", "inspect --help", "ops --help"}) {
    const std::vector<std::string> lines = absl::StrSplit(Succeed(line), '\n', absl::SkipEmpty());
    EXPECT_LE(lines.size(), 24) << line;
    for (const std::string& text : lines) EXPECT_LE(text.size(), 80) << text;
  }
  EXPECT_THAT(Succeed("--help"), HasSubstr("Keras, TensorFlow Lite or TensorFlow.js"));
  EXPECT_THAT(Succeed("--version"), ContainsRegex("^inlet [0-9.]+\n$"));
}

TEST_F(Cli, WritesJsonAtBothLevels) {
  for (const auto& [level, op] : {std::pair{"tf", "Conv2D"}, std::pair{"core", "conv"}}) {
    Json graph = Json::parse(
        Succeed(absl::StrCat("import net --emit json --inputs=image[n,?,?,?] --level=", level)));
    EXPECT_EQ(graph["outputs"][0]["shape"].dump(), R"(["n",3])");
    const auto conv = std::ranges::find(graph["nodes"], op, [](Json& node) { return node["op"]; });
    ASSERT_NE(conv, graph["nodes"].end());
    EXPECT_THAT((*conv)["origin"].dump(), HasSubstr("conv/Conv2D"));
    EXPECT_EQ((*conv)["operands"][0], graph["inputs"][0]["id"]);
  }
  Json open = Json::parse(Succeed("import open --emit=json"));
  EXPECT_TRUE(open["inputs"][0]["shape"].is_null());
  EXPECT_EQ(open["variables"][0]["bytes"], 8);
}

TEST_F(Cli, ShowsRegionsUntilTheirPredicateIsPinned) {
  Json branch = Json::parse(Succeed("import branch --outputs=y --emit=json"))["nodes"].back();
  EXPECT_EQ(branch["regions"][0]["nodes"][0]["op"], "exp");
  EXPECT_EQ(branch["regions"][1]["nodes"][0]["op"], "neg");
  EXPECT_THAT(Succeed("import branch --outputs=y --emit=dot"), HasSubstr("subgraph cluster_"));
  EXPECT_THAT(Succeed("import branch --outputs=y --set=p=true"), HasSubstr("(1 node)\n  exp 1\n"));
}

TEST_F(Cli, DrawsWeightsInsideTheirUser) {
  const std::string dot = Succeed("import net --emit=dot");
  EXPECT_THAT(dot, HasSubstr("filter = float32[3, 3, 1, 2]"));
  EXPECT_THAT(dot, ContainsRegex("-> n[0-9]+ .label=. float32.*, 4, 4, 2"));
  EXPECT_THAT(dot, Not(HasSubstr("const")));
}

TEST_F(Cli, NamesStayText) {
  const std::string import = "import hostile --keep-unsupported --emit=";
  for (const std::string& line :
       {import + "summary", import + "text", import + "dot", import + "json",
        std::string("inspect hostile"), std::string("inspect hostile --emit=json")}) {
    const std::string text = Succeed(line);
    EXPECT_EQ(text.find_first_of("\033\377"), text.npos) << line;
    EXPECT_TRUE(!line.ends_with("json") || Json::accept(text)) << line;
  }
  EXPECT_THAT(Succeed(import + "dot"), HasSubstr(R"("a\"\\\\x1b[2J\\xff&amp;:0\n")"));
}

TEST_F(Cli, ReadsItsTextFormWithTheSideFile) {
  Put("wide", absl::StrCat(R"(node { name: "c" op: "Const"
      attr { key: "dtype" value { type: DT_UINT8 } } attr { key: "value" value { tensor {
      dtype: DT_UINT8 tensor_shape { dim { size: 5000 } } tensor_content: "ab)",
                           std::string(4998, 'c'), "\" } } } }"));
  for (const char* level : {"tf", "core"}) {
    Succeed(absl::StrCat("import wide --outputs=c --emit=text --out=wide.inlet --level=", level));
    EXPECT_TRUE(fs::exists("wide.inlet.weights"));
    EXPECT_THAT(Succeed("run wide.inlet"), HasSubstr("uint8[5000]  [97, 98, 99,"));
  }
  EXPECT_EQ(Inlet("import wide.inlet --emit=json --out=wide.inlet.weights").status, 1);
  EXPECT_EQ(Inlet("import wide.inlet --level=tf").status, 1);
  EXPECT_EQ(Inlet("import wide.inlet --outputs=c").status, 0);
  EXPECT_THAT(Inlet("import wide.inlet --outputs=other").err, HasSubstr("leave out --outputs"));
}

TEST_F(Cli, FeedsInputsParametersAndAnyOtherTensor) {
  Succeed("run open --feeds=w=b,c.npy --feeds=x:0=a.npy --out=new/folder");
  EXPECT_THAT(ReadNpy("new/folder/0.npy")->ToInts(), ElementsAre(3, 8));
  // The second load, which cuts at the feed, does not repeat the first one's note.
  const std::string notes = Inlet("run branch --feeds=f=a.npy,t=a.npy").err;
  EXPECT_NE(notes.find("chose the output"), std::string::npos);
  EXPECT_EQ(notes.find("chose the output"), notes.rfind("chose the output"));
  EXPECT_THAT(Succeed("run branch --outputs=f --feeds=s=a.npy"), HasSubstr("[-1, -2]"));
}

TEST_F(Cli, RandomInputsFollowTheSeed) {
  EXPECT_THAT(Inlet("run net").err, HasSubstr("(--seed=0) for 'image:0' float32[1, 4, 4, 1]"));
  EXPECT_EQ(Succeed("run net"), Succeed("run net --seed=0"));
  EXPECT_NE(Succeed("run net"), Succeed("run net --seed=1"));
  EXPECT_THAT(Inlet("run open --feeds=x=a.npy --seed=1").err, HasSubstr("for 'w' float32[2];"));
}

TEST_F(Cli, ComparesWithStoredResults) {
  EXPECT_THAT(
      Succeed(
          "run net --feeds=image=data/image.npy --expect=data/expected --optimize --layout=nchw"),
      HasSubstr("matches: largest difference"));
  const Outcome other = Inlet("run net --expect=data/expected");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.out, HasSubstr("differs"));
}

TEST_F(Cli, FeedsWritesAndComparesStrings) {
  Put("words", R"(inlet 2 core
      input %x: string[n, 2]
      %end = const(value=string[] {"\xff"})
      %y = host.append(%x, %end)
      output "same" %x
      output "y" %y)");
  Put("words.json", R"([["é", {"b64": "AA=="}]])");
  Succeed("run words --feeds=x=words.json --out=texts");
  EXPECT_EQ(Json::parse(Get("texts/0.json")), Json::parse(R"([["é", "\u0000"]])"));
  EXPECT_EQ(Json::parse(Get("texts/1.json")),
            Json::parse(R"([[{"b64": "w6n/"}, {"b64": "AP8="}]])"));
  Succeed("run words --feeds=x=words.json --expect=texts");
  EXPECT_THAT(Succeed("import words --emit=json"), HasSubstr("/w=="));

  Put("other.json", R"([["e", ""]])");
  EXPECT_NE(Inlet("run words --feeds=x=other.json --expect=texts").status, 0);
  Put("no_rows.json", "[]");
  Succeed("run words --feeds=x=no_rows.json --out=no_texts");
  Succeed("run words --feeds=x=no_rows.json --expect=no_texts");
  Put("ragged.json", R"([["a", "b"], ["c"]])");
  EXPECT_THAT(Inlet("run words --feeds=x=ragged.json").err, HasSubstr("differ in length"));
}

TEST_F(Cli, KeepsFeedsAndExpectedResults) {
  Succeed("run open --feeds=w=a.npy,x=a.npy --out=kept");
  const std::string kept = Get("kept/0.npy");
  for (const char* line : {"run open --feeds=w=a.npy,x=b,c.npy --out=kept --expect=kept/.",
                           "run open --feeds=w=a.npy,x=kept/0.npy --out=kept"}) {
    EXPECT_THAT(Inlet(line).err, HasSubstr("will not overwrite 'kept/0.npy'")) << line;
    EXPECT_EQ(Get("kept/0.npy"), kept) << line;
  }

  fs::create_directory("planted");
  fs::create_symlink("../kept/0.npy", "planted/0.npy");
  Succeed("run net --out=planted");
  EXPECT_EQ(Get("kept/0.npy"), kept);
}

// Ends the process by `end` while an output is half written.
void EndWhileWriting(absl::FunctionRef<void(const MappedFile& input)> end) {
  Put("input", std::string(1 << 16, 'x'));
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGBUS}) std::signal(signal, SIG_DFL);
  HandleEarlyEnds();
  const InputFiles inputs;
  OutputFile file = OutputFile::Create("unfinished/out").value();
  file.AddSideFile(".weights").value()->Write(std::string(1 << 20, 'x'));
  end(*MappedFile::Open("input").value());
}

TEST_F(Cli, AnEarlyEndLeavesNoFile) {
  fs::create_directory("unfinished");
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    EXPECT_EXIT(EndWhileWriting([&](const MappedFile&) { raise(signal); }),
                testing::KilledBySignal(signal), "");
  }
  EXPECT_EXIT(EndWhileWriting([](const MappedFile&) { std::get_new_handler()(); }),
              testing::ExitedWithCode(1), "error: out of memory");
  const auto truncate_and_read = [](const MappedFile& input) {
    fs::resize_file("input", 1);
    std::ofstream("/dev/null") << input.bytes().back();
  };
  EXPECT_EXIT(EndWhileWriting(truncate_and_read), testing::ExitedWithCode(1),
              "error: 'input' changed while inlet was reading it");
  EXPECT_TRUE(fs::is_empty("unfinished"));
}

TEST_F(Cli, MessagesGoToStandardError) {
  const Outcome outcome = Inlet("import net -v --timings");
  EXPECT_EQ(outcome.out, Succeed("import net"));
  EXPECT_THAT(outcome.err, HasSubstr("conv"));
  EXPECT_THAT(outcome.err, HasSubstr(" ms  total\n"));
}

TEST_F(Cli, ListsOperators) {
  Json operators = Json::parse(Succeed("ops --emit=json"));
  const auto matmul = std::ranges::find(operators, "MatMul", [](Json& op) { return op["name"]; });
  ASSERT_NE(matmul, operators.end());
  EXPECT_EQ((*matmul)["inputs"].dump(), R"(["a","b"])");
  EXPECT_EQ((*matmul)["attrs"]["transpose_a"], false);
  EXPECT_TRUE((*matmul)["attrs"].at("T").is_null());
  EXPECT_LE(Json::parse(Succeed("ops --level=core --emit=json")).size(), 100);
}

TEST_F(Cli, ColourAndProgressNeedATerminal) {
  setenv("TERM", "xterm", 1);
  EXPECT_THAT(Succeed("import net") + Inlet("nothing").err, Not(HasSubstr("\033")));

  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
  const auto wait_for = [&](std::string_view wanted) {
    std::string seen;
    for (char byte = 0; !seen.ends_with(wanted) && read(screen, &byte, 1) == 1;) seen += byte;
    return seen;
  };
  Console console(terminal);
  console.ShowProgress("checksums", 1, 2);
  EXPECT_THAT(wait_for("checksums"), HasSubstr("[============            ]"));
  console.HideProgress();
  console.Error("no");
  EXPECT_THAT(wait_for("no"), HasSubstr("\r\033[K\033[31merror"));
  close(terminal);
  close(screen);
}

}  // namespace
}  // namespace inlet::cli
