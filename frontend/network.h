#ifndef INLET_FRONTEND_NETWORK_H_
#define INLET_FRONTEND_NETWORK_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/reader.h"
#include "ops/core/builder.h"

// Selecting, cutting, pinning and reporting unsupported operators, for a reader that builds core
// directly. It describes its model as a Network, and then lowers only the steps that it is given:
//
//   auto module = std::make_unique<Module>(Level::kCore, std::make_shared<Context>(limits));
//   core::Builder builder(*module);
//   NetworkPart part(network, builder);
//   INLET_RETURN_IF_ERROR(part.Select(job.request, job.options.keep_unsupported));
//   for (const int step : part.steps()) {
//     const Values operands = part.Begin(step);
//     INLET_RETURN_IF_ERROR(part.End(step, LowerMyLayer(builder, step, operands)));
//   }
//   INLET_RETURN_IF_ERROR(part.Finish());
//
// frontend/reader_test.cc has a whole reader of this kind.
namespace inlet {

// How a model's layers or operators are connected. Each int is a place in `tensors`.
struct Network {
  static constexpr int kAbsent = -1;  // An optional operand that is left out.

  struct NamedTensor {
    std::string name;
    // As far as it is known. Only inputs need it, and tensors at which the user cuts.
    DType dtype = DType::kUnknown;
    PartialShape shape;
    std::string key;          // A second name, such as a signature's, which the interface prefers.
    int suggested_rank = -1;  // What a suggested cut states, where the shape is unknown.
  };

  // A constant is a step with no operands.
  struct Step {
    std::string name;  // The origin of its nodes.
    std::vector<int> operands;
    std::vector<int> results;
    // The operators, its own or those in its branches and loops, that the reader cannot lower.
    std::vector<std::string> unsupported;
    bool has_effect = false;  // It runs although no output needs it.
  };

  std::vector<NamedTensor> tensors;
  std::vector<Step> steps;  // Each after those that compute its operands.
  std::vector<int> inputs;
  std::vector<int> outputs;
};

Type TypeOf(const Network::NamedTensor& tensor);

// The part of a network that the caller of a load asked for, as it becomes a module.
class NetworkPart {
 public:
  // Both must outlive this. The builder's module is still empty.
  NetworkPart(const Network& network, core::Builder& builder)
      : network_(network), builder_(builder) {}

  // Checks the network's indices, finds the needed steps, and adds the inputs and pinned constants.
  // Reports all unsupported operators in those steps at once, unless they are to be kept.
  absl::Status Select(const ModelSignature& request, bool keep_unsupported);
  const std::vector<int>& steps() const { return steps_; }

  // Gives the builder the step's origin, and returns its operands. An absent one is null.
  Values Begin(int step);
  // Takes the step's results. If the builder has failed, returns that error with the step's name.
  absl::Status End(int step, absl::Span<const Value> results);
  // Sets the module's outputs, followed by `assigned`: the last values of assigned variables.
  absl::Status Finish(absl::Span<const Value> assigned = {});

 private:
  struct Port {
    int tensor;
    TensorSpec spec;
  };

  absl::Status Index();
  absl::StatusOr<int> Find(const std::string& name) const;
  absl::StatusOr<std::vector<Port>> FindAll(const std::vector<TensorSpec>& specs) const;
  std::string NameOf(const Port& port) const;
  absl::Status Pin(const PinnedTensor& pinned);
  absl::Status AddInput(const Port& port);
  std::vector<bool> FindNeeded(bool stop_at_unsupported, std::vector<int>& steps) const;
  std::string CutAboveUnsupported() const;
  absl::Status RefuseUnsupported(const ModelSignature& request) const;

  const Network& network_;
  core::Builder& builder_;
  absl::flat_hash_map<std::string_view, int> by_name_;
  std::vector<int> producers_;  // For each tensor, a step or kAbsent.
  std::vector<Value> values_;   // For each tensor. Those that are cut have theirs from the start.
  std::vector<Port> outputs_;
  std::vector<int> steps_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_NETWORK_H_
