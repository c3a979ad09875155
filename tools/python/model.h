#ifndef INLET_TOOLS_PYTHON_MODEL_H_
#define INLET_TOOLS_PYTHON_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontend/model_signature.h"
#include "ir/evaluator.h"
#include "ir/module.h"
#include "passes/backend/legality.h"
#include "tools/cli/options.h"
#include "tools/python/calls.h"

namespace inlet::python {

// The files that a model came from. Paths are absolute, since the working folder may change.
struct Sources;

// A module that never changes, so that Python can read its parts at any time. The methods release
// the interpreter's lock, and add to the context that a model shares with its legalized copies.
// inlet/_model.py sees to it that only one of them runs at a time.
class Model {
 public:
  static Model Load(const cli::Options& options, const ModelSignature& selection, bool map_files);

  const std::shared_ptr<const Module>& module() const { return module_; }
  std::string Text() const;

  // `feeds` maps names to arrays. A seed starts afresh, and gives random values to what is not fed.
  nb::list Run(const nb::dict& feeds, std::optional<uint64_t> seed);
  // The next run starts from the stored values of the variables.
  void Reset() { evaluator_.reset(); }

  // `options` also hold those with which the model was loaded.
  void Export(const cli::Options& options) const;
  // `decompose` is None, or a function of a node.
  Model Legalized(Target target, nb::handle decompose) const;

 private:
  Model(std::shared_ptr<const Module> module, std::shared_ptr<const Sources> sources)
      : module_(std::move(module)), sources_(std::move(sources)) {}

  // Does `work` as the tool does a command: it cannot overwrite the model's files, and fails if one
  // that is mapped has changed.
  void WithSources(LongCall& call, absl::FunctionRef<absl::Status()> work) const;

  std::shared_ptr<const Module> module_;
  std::shared_ptr<const Sources> sources_;
  std::unique_ptr<Evaluator> evaluator_;  // Null until the first run.
};

// The tool's JSON, the notes worded for Python, and the options with which to try a load.
nb::tuple InspectModel(const cli::Options& options, const ModelSignature& selection);

}  // namespace inlet::python

#endif  // INLET_TOOLS_PYTHON_MODEL_H_
