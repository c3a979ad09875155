#include "passes/lower/lower.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/hint.h"
#include "passes/lower/access_order.h"
#include "passes/lower/lowerer.h"
#include "passes/rewrite/order.h"

namespace inlet {
namespace {

void BindInputs(const Module& tf, Module& core, Lowerer& lowerer) {
  for (const Value input : tf.inputs()) {
    const std::string& name = tf.input_names()[input.index()];
    if (IsData(input.dtype())) {
      lowerer.Set(input, core.AddInput(name, input.type()));
      continue;
    }
    lowerer.faults().push_back(
        {nullptr,
         Diagnostic("input ", Quoted(name), " is a ", input.dtype(),
                    ", which is not supported; name tensors below it with ", Hint{Option::kInputs})
             .ToStatus(absl::StatusCode::kUnimplemented)});
  }
}

std::vector<Value> ReadOutputs(const Module& tf, const Objects& objects, Lowerer& lowerer) {
  std::vector<Value> values;
  for (size_t i = 0; i < tf.output_names().size(); ++i) {
    const Value output = tf.outputs()[i];
    values.push_back(lowerer.Dereference(objects[i], nullptr).value);
    if (Is(objects[i], tf::Handle::kReference)) lowerer.Set(output, values.back());
    if (values.back() || (!objects[i] && !lowerer.faults().empty())) continue;
    lowerer.faults().push_back(
        {nullptr,
         Diagnostic("output ", Quoted(tf.output_names()[i]), " is a ", output.dtype(),
                    ", which is not supported; name other tensors with ", Hint{Option::kOutputs})
             .ToStatus(absl::StatusCode::kUnimplemented)});
  }
  return values;
}

// Which variables with a stored value are taken for constants. All are, until a lowering shows that
// one is written; then it starts again.
class Folding {
 public:
  explicit Folding(bool is_off) : is_off_(is_off) {}

  bool operator()(const std::string& name) const { return !is_off_ && !written_.contains(name); }

  // Returns whether there was any.
  bool Exclude(const std::vector<std::string>& names) {
    constexpr int kMostRestarts = 8;
    written_.insert(names.begin(), names.end());
    is_off_ |= ++restarts_ == kMostRestarts;
    return !names.empty();
  }

 private:
  bool is_off_;
  int restarts_ = 0;
  absl::flat_hash_set<std::string> written_;
};

absl::StatusOr<std::unique_ptr<Module>> Lower(Module& tf, const LowerOptions& options,
                                              bool is_lenient) {
  INLET_REQUIRE(tf.level() == Level::kTf, "the module is already at level core");
  for (Folding folding(options.keep_variables);;) {
    auto core = std::make_unique<Module>(Level::kCore, tf.shared_context());
    tf::Store store(*core, folding);
    store.read_file = options.read_file;
    Lowerer lowerer(tf, *core, store, options, is_lenient);
    BindInputs(tf, *core, lowerer);
    std::vector<Value> results = ReadOutputs(tf, lowerer.LowerRegion(tf.main()), lowerer);
    if (!lowerer.is_exhausted() && folding.Exclude(store.WronglyFolded())) continue;
    INLET_RETURN_IF_ERROR(Report(lowerer.faults()));
    INLET_RETURN_IF_ERROR(CheckAccessOrder(store.accesses()));
    lowerer.NoteDeferredMisfits();
    store.Finish(results);
    core->SetOutputs(tf.output_names(), results);
    return core;
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> LowerToCore(Module& tf, const LowerOptions& options) {
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> core, Lower(tf, options, false));
  OrderLoweredNodes(*core);
  if (options.annotate) {
    tf.variables() = core->variables();
    for (Variable& variable : tf.variables()) {
      variable.argument = {};
      variable.result = -1;
    }
  }
  return core;
}

void InferShapes(Module& tf) { Lower(tf, {.annotate = true}, true).IgnoreError(); }

}  // namespace inlet
