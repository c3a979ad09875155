#include "passes/pipeline.h"

#include <iterator>

#include "absl/functional/function_ref.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "passes/optimize/optimize.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace {

struct Pass {
  std::string_view name;
  bool (*run)(Module&);
};

constexpr Pass kRemoveDeadValues = {"remove-dead-values", RemoveDeadValues};
constexpr Pass kMergeDuplicates = {"merge-duplicates", MergeDuplicates};
constexpr Pass kSimplify = {"simplify", Simplify};
constexpr Pass kFuseScales = {"fuse-scales", FuseScales};
constexpr Pass kRecognizeActivations = {"recognize-activations", RecognizeActivations};
constexpr Pass kRecognizeLayerNorm = {"recognize-layer-norm", RecognizeLayerNorm};
constexpr Pass kToNchw = {"layout-nchw", [](Module& module) { return ChangeLayout(module, true); }};
constexpr Pass kToNhwc = {"layout-nhwc",
                          [](Module& module) { return ChangeLayout(module, false); }};
constexpr Pass kFoldWeights = {"fold-weights", FoldWeights};

// Each of these leaves nothing for itself to do, but may for the others.
constexpr Pass kDefaultPasses[] = {kRemoveDeadValues, kMergeDuplicates, kSimplify};
constexpr int kMaxRounds = 16;

// Keeps the first error, after which it runs nothing.
class Driver {
 public:
  Driver(Module& module, const PipelineOptions& options) : module_(module), options_(options) {}

  bool Run(const Pass& pass) {
    if (!status_.ok()) return false;
    if (options_.log) Log(absl::StrCat("before ", pass.name), true);
    bool changed = false;
    Time(pass.name, [&] { changed = pass.run(module_); });
    if (options_.log) Log(absl::StrCat("after ", pass.name, changed ? "" : ": no change"), changed);
    if (changed && options_.verify_each_pass) {
      if (const absl::Status status = Check(); !status.ok()) {
        status_ = WithContext(status, absl::StrCat("after the pass ", pass.name));
      }
    }
    return changed;
  }

  // Stops as soon as every default pass has seen the graph as it is.
  void RunToFixedPoint() {
    constexpr int kCount = std::size(kDefaultPasses);
    for (int turn = 0, content = 0; content < kCount && turn < kMaxRounds * kCount; ++turn) {
      content = Run(kDefaultPasses[turn % kCount]) ? 1 : content + 1;
    }
  }

  absl::Status Finish() { return status_.ok() ? Check() : status_; }

 private:
  absl::Status Check() {
    absl::Status status;
    Time("define-symbols", [&] { DefineSymbols(module_); });
    Time("verify", [&] { status = Verify(module_); });
    return status;
  }

  void Time(std::string_view name, absl::FunctionRef<void()> work) const {
    const auto start = std::chrono::steady_clock::now();
    work();
    if (options_.report_time) options_.report_time(name, std::chrono::steady_clock::now() - start);
  }

  void Log(std::string_view heading, bool with_graph) const {
    options_.log(absl::StrCat("# ", heading, "\n", with_graph ? ToText(module_) : ""));
  }

  Module& module_;
  const PipelineOptions& options_;
  absl::Status status_;
};

}  // namespace

absl::Status RunPipeline(Module& module, const PipelineOptions& options) {
  if (module.level() != Level::kCore) {
    return absl::FailedPreconditionError("the passes work on a module at level core");
  }
  Driver driver(module, options);
  driver.RunToFixedPoint();
  bool changed = false;
  if (options.optimize) {
    // Weights must be constants before anything can be fused into them.
    if (driver.Run(kFoldWeights)) driver.RunToFixedPoint();
    changed |= driver.Run(kRecognizeActivations);
    changed |= driver.Run(kRecognizeLayerNorm);
    changed |= driver.Run(kFuseScales);
  }
  if (options.layout != Layout::kUnchanged) {
    changed |= driver.Run(options.layout == Layout::kNchw ? kToNchw : kToNhwc);
  }
  if (changed) {
    driver.Run(kMergeDuplicates);  // A shared filter is then transposed once.
    driver.Run(kFoldWeights);
    driver.RunToFixedPoint();
  }
  return driver.Finish();
}

}  // namespace inlet
