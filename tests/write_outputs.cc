// write_outputs FOLDER MODEL...: writes what inlet makes of these models and of every operator
// case. .ci/check_gcc compares the folders of two compilers.

#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "frontend/frontend.h"
#include "ir/text/printer.h"
#include "support/sink.h"
#include "tests/operator_cases.h"
#include "tools/onnx/export.h"
#include "tools/stablehlo/export.h"

namespace inlet {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

void Write(const std::string& path, std::string_view bytes) { CHECK(std::ofstream(path) << bytes); }

// A refusal is an output too.
std::string Exported(const Exporter& exporter, const Module& module) {
  MemorySink sink;
  const absl::Status status = exporter.Export(module, sink);
  return status.ok() ? sink.bytes() : status.ToString();
}

void WriteOutputs(const std::string& stem, ModuleOr loaded) {
  if (!loaded.ok()) return Write(stem + ".refused", loaded.status().ToString());
  Module& module = **loaded;
  Write(stem + ".inlet", ToText(module));
  Write(stem + ".mlir", Exported(stablehlo::StableHloExporter(), module));
  CHECK_OK(RunPipeline(module, {.optimize = true, .layout = Layout::kNchw})) << stem;
  Write(stem + ".optimized.inlet", ToText(module));
  Write(stem + ".onnx", Exported(onnx::OnnxExporter(), module));
}

void WriteAll(std::string_view folder, absl::Span<char* const> models) {
  const auto stem = [&](std::string_view name) {
    return absl::StrCat(folder, "/", absl::StrReplaceAll(name, {{"/", "_"}}));
  };
  const Frontend frontend;
  for (const char* model : models) WriteOutputs(stem(model), frontend.Load(model));
  for (const OperatorCase* test : OperatorCases()) {
    WriteOutputs(stem(test->name + ".static"),
                 frontend.Load(test->graph, test->Interface(Feeding::kStaticInputs)));
    WriteOutputs(stem(test->name + ".open"),
                 frontend.Load(test->graph, test->Interface(Feeding::kOpenInputs)));
  }
}

}  // namespace
}  // namespace inlet

int main(int argc, char** argv) {
  CHECK_GE(argc, 2) << "usage: write_outputs FOLDER MODEL...";
  inlet::WriteAll(argv[1], absl::MakeSpan(argv + 2, argv + argc));
}
