#include "passes/pipeline.h"

#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/rewriter.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace {

struct BuiltInPass {
  std::string_view name;
  absl::StatusOr<bool> (*run)(Rewriter&);

  Pass AsPass() const { return {std::string(name), run}; }
};

constexpr BuiltInPass kRemoveDeadValues = {"remove-dead-values", RemoveDeadValues};
constexpr BuiltInPass kMergeDuplicates = {"merge-duplicates", MergeDuplicates};
constexpr BuiltInPass kSimplify = {"simplify", Simplify};
constexpr BuiltInPass kFoldWeights = {"fold-weights", FoldWeights};
constexpr BuiltInPass kFoldUniform = {"fold-uniform", FoldUniformTensors};
constexpr BuiltInPass kDequantize = {"dequantize", RemoveQuantization};
constexpr BuiltInPass kToNchw = {"layout-nchw", MoveChannelsFirst};
constexpr BuiltInPass kToNhwc = {"layout-nhwc", MoveChannelsLast};

// These repeat. Each leaves nothing for itself to do, but may leave something for the others.
constexpr BuiltInPass kDefaultPasses[] = {kRemoveDeadValues, kMergeDuplicates, kSimplify};
constexpr int kMaxRounds = 16;

// These run once, in this order, with `optimize`.
constexpr BuiltInPass kOptimizingPasses[] = {
    {"hoist-from-loops", HoistFromLoops},
    {"recognize-recurrences", RecognizeRecurrences},
    {"fuse-reversals", FuseReversals},
    {"batch-loop-inputs", BatchLoopInputs},
    {"recognize-activations", RecognizeActivations},
    {"recognize-group-norm", RecognizeGroupNorm},
    {"recognize-layer-norm", RecognizeLayerNorm},
    {"recognize-rms-norm", RecognizeRmsNorm},
    {"fuse-scales", FuseScales},
    {"delay-squeezes", DelaySqueezes},
    {"recognize-attention", RecognizeAttention},
};

constexpr BuiltInPass kOtherPasses[] = {kToNchw,      kToNhwc,
                                        kFoldUniform, kFoldWeights,
                                        kDequantize,  {"dequantize-weights", DequantizeWeights}};

// A hash of the graph's structure and types, which reads no large weights.
size_t Fingerprint(const Region& region) {
  size_t hash = absl::HashOf(region.results());
  const auto add_types = [&](absl::Span<const Value> values) {
    for (const Value value : values) hash = absl::HashOf(hash, value, &value.type());
  };
  add_types(region.arguments());
  for (const Node& node : region) {
    hash = absl::HashOf(hash, node.id(), node.operands(), node.attrs().Hash());
    add_types(node.results());
    for (const Region* inner : node.regions()) hash = absl::HashOf(hash, Fingerprint(*inner));
  }
  return hash;
}

// Runs, logs, times and checks passes. It keeps the first error, after which it runs nothing.
class Driver {
 public:
  enum class Outcome : uint8_t { kUnchanged, kChanged, kUnsettled };

  Driver(Module& module, const PipelineOptions& options) : module_(module), options_(options) {
    if (module.level() != Level::kCore) {
      status_ = absl::FailedPreconditionError("the passes work on a module at level core");
    }
  }

  // A pass that does not settle is an error.
  void RunStrictly(const Pass& pass) {
    if (Run(pass) == Outcome::kUnsettled) status_.Update(unsettled_);
  }

  // A pass that does not settle is only noted. Returns whether the graph changed.
  bool RunOnce(const BuiltInPass& pass) {
    const Outcome outcome = Run(pass.AsPass());
    if (outcome == Outcome::kUnsettled) Note(unsettled_.message());
    return outcome != Outcome::kUnchanged;
  }

  // Stops as soon as every default pass has seen the graph as it is, and found nothing left to do.
  void RunToFixedPoint() {
    size_t passes_done = 0;
    for (int round = 0; round < kMaxRounds; ++round) {
      for (const BuiltInPass& pass : kDefaultPasses) {
        const Outcome outcome = Run(pass.AsPass());
        if (outcome != Outcome::kUnchanged) passes_done = 0;
        if (outcome != Outcome::kUnsettled) ++passes_done;
        if (passes_done == std::size(kDefaultPasses)) return;
      }
    }
    Note(absl::StrCat("the default passes did not settle in ", kMaxRounds, " rounds"));
  }

  absl::Status Finish() { return status_.ok() ? Check() : status_; }

 private:
  Outcome Run(const Pass& pass) {
    if (!status_.ok()) return Outcome::kUnchanged;
    Log(absl::StrCat("before ", pass.name), true);
    const size_t before = options_.verify_each_pass ? Fingerprint(module_.main()) : 0;
    Rewriter rewriter(module_, {options_.types, options_.log});
    absl::StatusOr<bool> result;
    Time(pass.name, [&] { result = pass.run(rewriter); });
    const bool changed = result.value_or(true);
    Log(absl::StrCat("after ", pass.name, changed ? "" : ": no change"), changed);

    const bool is_unsettled = absl::IsAborted(result.status());
    if (!result.ok()) {
      absl::Status& kept = is_unsettled ? unsettled_ : status_;
      kept = WithContext(result.status(), absl::StrCat("in the pass ", pass.name));
    }
    if (status_.ok() && options_.verify_each_pass) CheckAfter(pass, changed, before);
    if (is_unsettled) return Outcome::kUnsettled;
    return changed ? Outcome::kChanged : Outcome::kUnchanged;
  }

  void CheckAfter(const Pass& pass, bool changed, size_t fingerprint_before) {
    absl::Status status;
    if (changed) {
      status = Check();
    } else if (Fingerprint(module_.main()) != fingerprint_before) {
      status = absl::InternalError("it changed the graph, but reported no change");
    }
    if (!status.ok()) status_ = WithContext(status, absl::StrCat("after the pass ", pass.name));
  }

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
    if (!options_.log) return;
    options_.log(absl::StrCat("# ", heading, "\n", with_graph ? ToText(module_) : ""));
  }

  void Note(std::string_view what) const {
    if (!options_.note) return;
    options_.note(absl::StrCat(what, "; the graph is right, but could be simpler"));
  }

  Module& module_;
  const PipelineOptions& options_;
  absl::Status status_;
  absl::Status unsettled_;  // What the last pass that did not settle said.
};

}  // namespace

absl::StatusOr<Pass> FindPass(std::string_view name) {
  using Group = absl::Span<const BuiltInPass>;
  std::vector<std::string_view> names;
  for (const Group group : {Group(kDefaultPasses), Group(kOptimizingPasses), Group(kOtherPasses)}) {
    for (const BuiltInPass& pass : group) {
      if (pass.name == name) return pass.AsPass();
      names.push_back(pass.name);
    }
  }
  return Invalid("there is no pass ", Quoted(name), "; the passes are ",
                 absl::StrJoin(names, ", "));
}

absl::Status RunPasses(Module& module, absl::Span<const Pass> passes,
                       const PipelineOptions& options) {
  Driver driver(module, options);
  for (const Pass& pass : passes) driver.RunStrictly(pass);
  return driver.Finish();
}

absl::Status RunPipeline(Module& module, const PipelineOptions& options) {
  if (options.passes) {
    std::vector<Pass> chosen;
    for (const std::string& name : *options.passes) {
      INLET_ASSIGN_OR_RETURN(Pass pass, FindPass(name));
      chosen.push_back(std::move(pass));
    }
    return RunPasses(module, chosen, options);
  }
  Driver driver(module, options);
  driver.RunToFixedPoint();
  if (options.dequantize && driver.RunOnce(kDequantize)) driver.RunToFixedPoint();
  bool changed = false;
  if (options.optimize) {
    // Weights must be constants before anything can be fused into them.
    const bool folded_uniform = driver.RunOnce(kFoldUniform);
    if (driver.RunOnce(kFoldWeights) || folded_uniform) driver.RunToFixedPoint();
    for (const BuiltInPass& pass : kOptimizingPasses) changed |= driver.RunOnce(pass);
  }
  if (options.layout != Layout::kUnchanged) {
    changed |= driver.RunOnce(options.layout == Layout::kNchw ? kToNchw : kToNhwc);
  }
  if (changed) {
    driver.RunOnce(kMergeDuplicates);  // A shared filter is then transposed once.
    driver.RunOnce(kFoldWeights);
    driver.RunToFixedPoint();
  }
  return driver.Finish();
}

}  // namespace inlet
