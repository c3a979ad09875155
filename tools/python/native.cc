// The module inlet._native. Options arrive as the tool's flags, so that both mean the same.

#include <dlfcn.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <csignal>

#include "ir/status.h"
#include "tools/cli/commands.h"
#include "tools/program.h"
#include "tools/python/arrays.h"
#include "tools/python/graph.h"
#include "tools/python/model.h"

// The linker sends our calls of dlopen here, because make_wheel.sh renames the libraries.
extern "C" void* __real_dlopen(const char* name, int flags);
extern "C" void* __wrap_dlopen(const char* name, int flags) {
  return __real_dlopen(absl::StrCat("inlet-", name).c_str(), flags);
}

namespace inlet::python {
namespace {

using Words = std::vector<std::string>;
// A tensor's name, and the rest of its part of a flag. A name may hold commas and brackets.
using NamedTexts = std::vector<std::pair<std::string, std::string>>;
using SpecTuple =
    std::tuple<std::string, std::optional<std::vector<DimSpec>>, std::optional<std::string>>;

cli::Options Parse(const Words& words) {
  absl::StatusOr<cli::Options> options = cli::ParseOptions(words);
  if (options.ok()) return *std::move(options);
  const nb::object reworded = MessageFunction("reword")(std::string(options.status().message()));
  return ValueOrRaise<cli::Options>(Invalid(nb::cast<std::string>(reworded)));
}

std::vector<TensorSpec> ToSpecs(const NamedTexts& tensors) {
  std::vector<TensorSpec> specs;
  for (const auto& [name, type] : tensors) {
    const absl::StatusOr<std::vector<TensorSpec>> parsed = ParseTensorSpecs("tensor" + type);
    RaiseIfError(WithContext(parsed.status(), Quoted(name)));
    if (parsed->size() != 1) RaiseIfError(Invalid(Quoted(name), ": a dtype cannot hold a comma"));
    specs.push_back(parsed->front());
    specs.back().name = name;
  }
  return specs;
}

Model Load(const Words& words, const NamedTexts& inputs, const NamedTexts& outputs,
           const NamedTexts& pinned, bool map_files) {
  const cli::Options options = Parse(words);
  ModelSignature selection = ValueOrRaise(cli::SelectionOf(options));
  selection.inputs = ToSpecs(inputs);
  selection.outputs = ToSpecs(outputs);
  for (const auto& [name, value] : pinned) selection.pinned.push_back({name, value});
  return Model::Load(options, selection, map_files);
}

Model Legalized(const Model& model, Words operators, Words composites, const Words& dtypes,
                nb::handle decompose) {
  Target target = {.operators = std::move(operators), .composites = std::move(composites)};
  for (const std::string& name : dtypes) {
    const std::optional<DType> dtype = ParseDType(name);
    if (!dtype) RaiseIfError(Invalid(Quoted(name), " is not a dtype such as float32 or bool"));
    target.dtypes.push_back(*dtype);
  }
  return model.Legalized(std::move(target), decompose);
}

nb::tuple Inspect(const Words& words) {
  const cli::Options options = Parse(words);
  return InspectModel(options, ValueOrRaise(cli::SelectionOf(options)));
}

void WriteOperators(const Words& words, int descriptor) {
  cli::Session session(descriptor, /*err=*/-1);
  session.options = Parse(words);
  RaiseIfError(cli::OpsCommand(session));
}

std::vector<SpecTuple> ParseSpecs(const std::string& text) {
  std::vector<SpecTuple> specs;
  for (const TensorSpec& spec : ValueOrRaise(ParseTensorSpecs(text))) {
    auto& [name, shape, dtype] = specs.emplace_back(spec.name, spec.shape, std::nullopt);
    if (spec.dtype != DType::kUnknown) dtype = DTypeName(spec.dtype);
  }
  return specs;
}

void Main(const Words& arguments) {
  // Undoes what Python does as it starts. An ignored SIGINT comes from the parent, and stays.
  if (std::signal(SIGINT, SIG_DFL) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  std::signal(SIGPIPE, SIG_DFL);
  RunProgram(arguments);
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A program may well end with models alive.
  BindArrays(module);
  BindGraph(module);
  nb::class_<Model>(module, "Module")
      .def("graph", [](const Model& self) { return GraphObject(self.module()); })
      .def("text", &Model::Text)
      .def("run", &Model::Run, nb::arg(), nb::arg().none())
      .def("reset", &Model::Reset)
      .def("export", [](const Model& self, const Words& words) { self.Export(Parse(words)); })
      .def("legalized", Legalized, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("load", Load)
      .def("inspect", Inspect)
      .def("write_operators", WriteOperators)
      .def("parse_specs", ParseSpecs)
      .def("main", Main);
  module.attr("version") = std::string(cli::kVersion);
}

}  // namespace inlet::python
