#include "tools/onnx/export.h"

#include <algorithm>
#include <memory>

#include "google/protobuf/arena.h"
#include "ir/status.h"
#include "ops/host/ops.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite/copy.h"
#include "support/output_file.h"
#include "tools/find_nodes.h"
#include "tools/onnx/converter.h"
#include "tools/onnx/encoding.h"
#include "tools/onnx/integer_kernels.h"
#include "tools/onnx/interface.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

// The one that came with `opset`.
int IrVersion(int opset) { return opset <= 14 ? 7 : opset <= 18 ? 8 : opset <= 20 ? 9 : 10; }

// Returns the opset that the graph needs. The graph is valid unless that is newer than the
// target's.
absl::StatusOr<OpsetNeed> BuildGraph(const Module& original, Target target,
                                     const ExportOptions& options, GraphProto& graph) {
  const std::unique_ptr<Module> module = CopyModule(original);
  INLET_RETURN_IF_ERROR(PutChannelsFirst(*module, options));
  if (target.runtime == Runtime::kOnnxRuntime)
    INLET_RETURN_IF_ERROR(PrepareIntegerKernels(*module));
  const Magnified magnified(*module);
  INLET_RETURN_IF_ERROR(
      Decompose(*module, [&](const Node& node) { return Lacks(target, node, magnified); }));
  INLET_ASSIGN_OR_RETURN(const Interface interface, InterfaceOf(*module, options));
  return Convert(*module, interface, target, graph);
}

void NoteSurprises(const Module& module, const ExportOptions& options) {
  if (std::ranges::any_of(module.inputs(), [](Value input) { return input.rank() < 0; })) {
    options.note(Diagnostic("ONNX's checker wants a rank for every input; state it with ",
                            Hint{Option::kInputs}));
  }
  const std::vector<Node*> draws = FindNodes(module, core::kRandom);
  if (draws.empty()) return;
  options.note(
      Diagnostic(draws[0]->Describe(), " draws random numbers, so each run gives other ",
                 "results. If it is dropout or augmentation, save the model for inference"));
}

}  // namespace

void OnnxExporter::ChoosePasses(PipelineOptions& options) const {
  options.optimize = true;
  if (options.layout == Layout::kUnchanged) options.layout = Layout::kNchw;
}

absl::Status OnnxExporter::Export(const Module& module, Sink& sink) const {
  INLET_REQUIRE(module.level() == Level::kCore, "ONNX is exported from level core, not tf");
  Target target = options_.target;
  if (target.opset == 0) target.opset = kDefaultOpset;
  INLET_REQUIRE(target.opset >= kOldestOpset && target.opset <= kNewestOpset, Hint{Option::kOpset},
                " must be from ", kOldestOpset, " to ", kNewestOpset, ", not ", target.opset);
  google::protobuf::Arena arena;
  ModelProto& model = *google::protobuf::Arena::Create<ModelProto>(&arena);
  while (true) {
    INLET_ASSIGN_OR_RETURN(const OpsetNeed need,
                           BuildGraph(module, target, options_, *model.mutable_graph()));
    if (need.opset <= target.opset) break;
    INLET_REQUIRE(options_.target.opset == 0, "opset ", target.opset, " cannot express ",
                  need.reason, "; use ", Hint{Option::kOpset, absl::StrCat(need.opset)});
    target.opset = need.opset;
    model.Clear();
  }
  model.set_ir_version(IrVersion(target.opset));
  model.set_producer_name("inlet");
  OperatorSetIdProto& opset = *model.add_opset_import();
  opset.set_domain("");
  opset.set_version(target.opset);
  if (!FindNodes(module, host::kLookup).empty()) {
    OperatorSetIdProto& machine_learning = *model.add_opset_import();
    machine_learning.set_domain("ai.onnx.ml");
    machine_learning.set_version(2);
  }
  if (options_.note) NoteSurprises(module, options_);
  return Write(model, sink, options_.max_file_bytes);
}

absl::Status Export(const Module& module, const std::string& path, const ExportOptions& options) {
  INLET_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path, options.models));
  INLET_RETURN_IF_ERROR(OnnxExporter(options).Export(module, file));
  return file.Commit();
}

}  // namespace inlet::onnx
