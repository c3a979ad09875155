// Times each stage of an import, on the graph shapes that break importers. Each runs at one size
// and at ten times that, so that growth shows. Stages are the counters, in seconds.

#include "benchmark/benchmark.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "frontend/frontend.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ir/text/printer.h"
#include "tests/graph_maker.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

using Output = GraphMaker::Tensor;
using Tensors = GraphMaker::Tensors;

Output Rows(GraphMaker& g) { return g.Placeholder(proto::DT_INT32, {-1, 8}); }

Output Chain(GraphMaker& g, int size) {
  const Output first = g.Placeholder(proto::DT_FLOAT, {-1, 8});
  Output x = first;
  for (int i = 0; i < size; ++i) x = i % 2 == 0 ? g.Op("Tanh", {x}) : g.Op("AddV2", {x, first});
  return x;
}

Output ReverseOrder(GraphMaker& g, int size) {
  Output x = Chain(g, size);
  std::reverse(g.graph().mutable_node()->pointer_begin(), g.graph().mutable_node()->pointer_end());
  return x;
}

Output ManyUsers(GraphMaker& g, int size) {
  const Output shared = g.Op("Identity", {Rows(g)});
  Output x = shared;
  for (int i = 0; i < size; ++i) x = g.Op("Sub", {shared, x});
  return x;
}

Output WideConcat(GraphMaker& g, int size) {
  Tensors parts = {Rows(g)};
  while (std::ssize(parts) < size) parts.push_back(g.Op("Square", {parts.back()}));
  parts.push_back(g.Int(0));
  Output whole = g.Op("ConcatV2", parts);
  g.Attr("N").set_i(size);
  return whole;
}

Output WideSplit(GraphMaker& g, int size) {
  const Output x = g.Placeholder(proto::DT_INT32, {size, 8});
  Output first = g.Op("Split", {g.Int(0), x});
  g.Attr("num_split").set_i(size);
  return first;
}

Output Conditionals(GraphMaker& g, int size) {
  Tensors x = {g.Placeholder(proto::DT_INT32, {})};
  for (int i = 0; i < size; ++i) {
    x = g.If(
        g.Op("Less", {x[0], g.Int(i)}), x,
        [&](const Tensors& v) { return Tensors{g.Op("AddV2", {v[0], g.Int(1)})}; },
        [&](const Tensors& v) { return Tensors{g.Op("Neg", v)}; });
  }
  return x[0];
}

Output Loops(GraphMaker& g, int size) {
  Tensors x = {g.Placeholder(proto::DT_INT32, {})};
  for (int i = 0; i < size; ++i) {
    x = g.While(
        x, {}, [&](const Tensors& v) { return Tensors{g.Op("Less", {v[0], g.Int(i)})}; },
        [&](const Tensors& v) { return Tensors{g.Op("AddV2", {v[0], g.Int(3)})}; });
  }
  return x[0];
}

Output Functions(GraphMaker& g, int size) {
  Tensors x = {Rows(g)};
  for (int i = 0; i < size; ++i) {
    x = g.Call(x, [&](const Tensors& v) { return Tensors{g.Op("Square", v)}; });
  }
  return x[0];
}

Output Variables(GraphMaker& g, int size) {
  Output x = g.Placeholder(proto::DT_INT32, {});
  for (int i = 0; i < size; ++i) {
    const Output variable = g.Variable(proto::DT_INT32);
    const Output update = g.Node("AssignAddVariableOp", {variable, x}, {});
    g.Attr("dtype").set_type(proto::DT_INT32);
    x = g.Read(variable, proto::DT_INT32, {update});
  }
  return x;
}

Output SymbolicReshapes(GraphMaker& g, int size) {
  Output x = g.Placeholder(proto::DT_INT32, {-1, -1, 8});
  for (int i = 0; i < size; i += 2) {
    const Output rows = g.Op("Square", {g.Op("Reshape", {x, g.Ints({-1, 8})})});
    x = g.Op("Reshape", {rows, g.Op("Shape", {x})});
  }
  return x;
}

// The first value grows on each trip, and each of the others takes over the one before it.
Output GrowingRelay(GraphMaker& g, int size) {
  Tensors values(size, g.Placeholder(proto::DT_INT32, {1}));
  values.push_back(g.Placeholder(proto::DT_INT32, {}));
  const auto condition = [&](const Tensors& v) {
    return Tensors{g.Op("Less", {v.back(), g.Int(9)})};
  };
  const auto body = [&](const Tensors& v) {
    Tensors next = {g.Op("ConcatV2", {v[0], v[0], g.Int(0)})};
    g.Attr("N").set_i(2);
    for (int i = 1; i < size; ++i) next.push_back(g.Op("Square", {v[i - 1]}));
    next.push_back(g.Op("AddV2", {v.back(), g.Int(1)}));
    return next;
  };
  return g.While(values, {}, condition, body)[size - 1];
}

// The same with lists, which start empty.
Output GrowingListRelay(GraphMaker& g, int size) {
  const Output empty = g.Node("EmptyTensorList", {g.Int(-1), g.Int(-1)}, proto::DT_VARIANT);
  g.Attr("element_dtype").set_type(proto::DT_INT32);
  Tensors values(size, empty);
  values.push_back(g.Placeholder(proto::DT_INT32, {}));
  const auto condition = [&](const Tensors& v) {
    return Tensors{g.Op("Less", {v.back(), g.Int(9)})};
  };
  const auto body = [&](const Tensors& v) {
    Tensors next = {g.Node("TensorListPushBack", {v[0], v.back()}, proto::DT_VARIANT)};
    next.insert(next.end(), v.begin(), v.end() - 2);
    next.push_back(g.Op("AddV2", {v.back(), g.Int(1)}));
    return next;
  };
  const Output last = g.While(values, {}, condition, body)[size - 1];
  return g.Node("TensorListLength", {last}, proto::DT_INT32);
}

// These are in the text form. They are exported too, and the counter `bytes` must grow no faster
// than the model.

std::string ResidualBlocks(int size) {
  std::string text = "input %x0: float32[1, 8, 8, 4]\n%w = const float32[1, 1, 4, 4] {0.5}\n";
  for (int i = 1; i <= size; ++i) {
    absl::SubstituteAndAppend(&text, R"(
        %c$0 = conv(%x$1, %w, layout="NHWC", filter_layout="HWIO", groups=1, strides=[1, 1],
                    dilations=[1, 1], same=true) from "conv$0"
        %x$0 = add(%c$0, %x$1) from "add$0")",
                              i, i - 1);
  }
  return absl::StrCat(text, "\noutput %x", size, "\n");
}

// One matrix of 1 MB. Each use scales either it or the product.
std::string SharedMatrix(int size) {
  std::string text = absl::StrCat("input %x0: float32[1, 512]\n%w = const float32[512, 512] {2.0, ",
                                  absl::StrJoin(std::vector<int>(512 * 512 - 1, 1), ", "), "}");
  for (int i = 1; i <= size; ++i) {
    absl::SubstituteAndAppend(&text, R"(
        %s$0 = const float32[] {$0.5}
        %w$0 = mul(%w, %s$0)
        %a$0 = matmul(%x$1, %w$0, transpose_a=false, transpose_b=false)
        %b$0 = matmul(%a$0, %w, transpose_a=false, transpose_b=false)
        %x$0 = mul(%b$0, %s$0))",
                              i, i - 1);
  }
  return absl::StrCat(text, "\noutput %x", size, "\n");
}

std::string InputsAsOutputs(int size) {
  std::string text;
  for (int i = 0; i < size; ++i) absl::StrAppend(&text, "input %x", i, ": float32[2]\n");
  for (int i = 0; i < size; ++i) absl::StrAppend(&text, "output %x", i, "\n");
  return text;
}

// Options that add the time of each stage to the counter of its name.
LoadOptions Timed(benchmark::State& state) {
  return {.report_time = [&state](std::string_view stage, std::chrono::nanoseconds time) {
    benchmark::Counter& counter = state.counters[std::string(stage)];
    counter = {counter + std::chrono::duration<double>(time).count(),
               benchmark::Counter::kAvgIterations};
  }};
}

void Import(benchmark::State& state, Output (*make)(GraphMaker&, int), GraphMaker::Style style) {
  GraphMaker g(style);
  const ModelSignature signature = {.outputs = {{make(g, static_cast<int>(state.range())).name}}};
  const std::string bytes = g.graph().SerializeAsString();
  const Frontend frontend(Timed(state));
  for (auto iteration : state) {
    const auto module = frontend.LoadBytes(bytes, signature);
    if (!module.ok()) state.SkipWithError(std::string(module.status().message()));
  }
}

absl::StatusOr<size_t> TextSize(const Module& module) { return ToText(module).size(); }

absl::StatusOr<size_t> OnnxSize(const Module& module) {
  const auto path = std::filesystem::temp_directory_path() / "inlet_benchmark.onnx";
  INLET_RETURN_IF_ERROR(onnx::Export(module, path));
  const size_t size = std::filesystem::file_size(path);
  std::filesystem::remove(path);
  return size;
}

void Export(benchmark::State& state, std::string (*make)(int),
            absl::StatusOr<size_t> (*write)(const Module&)) {
  const std::string text = absl::StrCat("inlet 1 core\n", make(static_cast<int>(state.range())));
  LoadOptions options = Timed(state);
  options.optimize = true;
  options.layout = Layout::kNchw;
  for (auto iteration : state) {
    const auto module = Frontend(options).LoadBytes(text);
    const absl::StatusOr<size_t> size = module.ok() ? write(**module) : module.status();
    if (!size.ok()) state.SkipWithError(std::string(size.status().message()));
    state.counters["bytes"] = static_cast<double>(size.value_or(0));
  }
}

// Loads a table from a file of that many words, and looks up as many, of which half are in it.
void Vocabulary(benchmark::State& state) {
  constexpr std::string_view kGraph = R"(
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
      node { name: "file" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor { dtype: DT_STRING string_val: "words.txt" } } } }
      node { name: "none" op: "Const" attr { key: "dtype" value { type: DT_INT64 } }
             attr { key: "value" value { tensor { dtype: DT_INT64 int64_val: -1 } } } }
      node { name: "table" op: "HashTableV2" attr { key: "key_dtype" value { type: DT_STRING } }
             attr { key: "value_dtype" value { type: DT_INT64 } } }
      node { name: "init_all_tables" op: "InitializeTableFromTextFileV2" input: ["table", "file"]
             attr { key: "key_index" value { i: -2 } } attr { key: "value_index" value { i: -1 } } }
      node { name: "y" op: "LookupTableFindV2" input: ["table", "x", "none"] })";
  const auto folder = std::filesystem::temp_directory_path() / "inlet_benchmark";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "model.pbtxt") << kGraph;
  std::ofstream file(folder / "words.txt");
  std::vector<std::string> words;
  for (int64_t i = 0; i < state.range(); ++i) {
    file << "word" << i << "\n";
    words.push_back(absl::StrCat("word", 2 * i));
  }
  file.close();
  const Tensor x = Tensor::FromStrings({state.range()}, std::move(words));
  const LoadOptions options = Timed(state);
  for (auto iteration : state) {
    const auto module =
        Frontend(options).Load((folder / "model.pbtxt").native(), {.outputs = {{"y"}}});
    const auto start = std::chrono::steady_clock::now();
    const absl::Status status =
        module.ok() ? Evaluator(**module).Run({x}).status() : module.status();
    options.report_time("lookup", std::chrono::steady_clock::now() - start);
    if (!status.ok()) state.SkipWithError(std::string(status.message()));
  }
  std::filesystem::remove_all(folder);
}

#define AT_TWO_SIZES(size) Arg((size) / 10)->Arg(size)->Unit(benchmark::kMillisecond)
#define SHAPE(make, style, size) \
  BENCHMARK_CAPTURE(Import, make, make, GraphMaker::style)->AT_TWO_SIZES(size)

SHAPE(Chain, kV2, 100'000);
SHAPE(ReverseOrder, kV2, 100'000);
SHAPE(ManyUsers, kV2, 100'000);
SHAPE(WideConcat, kV2, 100'000);
SHAPE(WideSplit, kV2, 900'000);
SHAPE(Conditionals, kV1, 10'000);
SHAPE(Loops, kV1, 10'000);
SHAPE(Functions, kV2, 10'000);
SHAPE(Variables, kV2, 10'000);
SHAPE(SymbolicReshapes, kV2, 10'000);
SHAPE(GrowingRelay, kV2, 3'000);
SHAPE(GrowingListRelay, kV2, 3'000);

BENCHMARK(Vocabulary)->AT_TWO_SIZES(1'000'000);

BENCHMARK_CAPTURE(Export, ResidualBlocks, ResidualBlocks, TextSize)->AT_TWO_SIZES(1'000);
BENCHMARK_CAPTURE(Export, SharedMatrix, SharedMatrix, OnnxSize)->AT_TWO_SIZES(400);
BENCHMARK_CAPTURE(Export, InputsAsOutputs, InputsAsOutputs, OnnxSize)->AT_TWO_SIZES(200'000);

}  // namespace
}  // namespace inlet

BENCHMARK_MAIN();
