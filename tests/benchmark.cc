// Times each stage of an import, on the graph shapes that break importers. Each runs at one size
// and at ten times that, so that growth shows. Stages are the counters, in seconds.

#include "benchmark/benchmark.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "frontend/frontend.h"
#include "tests/graph_maker.h"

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

void Import(benchmark::State& state, Output (*make)(GraphMaker&, int), GraphMaker::Style style) {
  GraphMaker g(style);
  const ModelSignature signature = {.outputs = {{make(g, static_cast<int>(state.range())).name}}};
  const std::string bytes = g.graph().SerializeAsString();
  const Frontend frontend({.report_time = [&](std::string_view stage, auto time) {
    benchmark::Counter& counter = state.counters[std::string(stage)];
    counter = {counter + std::chrono::duration<double>(time).count(),
               benchmark::Counter::kAvgIterations};
  }});
  for (auto iteration : state) {
    const auto module = frontend.LoadBytes(bytes, signature);
    if (!module.ok()) state.SkipWithError(std::string(module.status().message()));
  }
}

#define SHAPE(make, style, size)                           \
  BENCHMARK_CAPTURE(Import, make, make, GraphMaker::style) \
      ->Arg((size) / 10)                                   \
      ->Arg(size)                                          \
      ->Unit(benchmark::kMillisecond)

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

}  // namespace
}  // namespace inlet

BENCHMARK_MAIN();
