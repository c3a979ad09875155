#ifndef INLET_FRONTEND_TFLITE_TRANSLATOR_H_
#define INLET_FRONTEND_TFLITE_TRANSLATOR_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/load_options.h"
#include "frontend/tflite/model.h"
#include "ops/core/builder.h"

namespace inlet::tflite {

// Turns a model's operators into a module that LowerToCore takes. So branches, loops, variables and
// Flex operators become TensorFlow's own nodes, and are lowered as those are. Any other operator
// becomes a node of the dialect tflite, with core's `dequantize` and `quantize` around it. The
// values in that module have dtypes, and get their shapes only as it is lowered.
//
// Like the builder that it is, it keeps the first error.
class Translator : public core::Builder {
 public:
  // A variable or a hash table. The same name means the same one in every subgraph.
  struct Resource {
    std::string container, name;
    bool is_table = false;
    std::optional<Tensor> keys, values;  // A table's content; `values` is a variable's first value.
    Value initial;                       // A variable's value so far, while CALL_ONCE is run.
    bool is_used = false;                // Whether a node has been given its first value.
  };

  // One run of a subgraph. A tensor that is a resource has no value, but an entry here.
  struct Frame {
    const Subgraph& graph;
    std::map<int, Resource*> resources;
  };

  // All three must outlive this, and `model` also the module, which is at level tf.
  Translator(const Model& model, Module& module, const LoadOptions& options);

  // The value of a tensor that no operator computes. Null for state, which each user reads.
  Value Source(const TensorDef& tensor);
  // A result is null if it is a resource. An operand is also null if it is state, or left out.
  Values Translate(const OperatorDef& op, Values operands, Frame& frame);
  // To core, once the module has its outputs.
  absl::StatusOr<std::unique_ptr<Module>> Lower() const;

 private:
  // What the translation of a model shares with those of its CALL_ONCE.
  struct Shared {
    std::map<std::tuple<bool, std::string, std::string>, Resource> resources;
    std::map<const TensorDef*, Resource> states;
    std::map<const TensorDef*, Tensor> constants;
    std::vector<bool> has_run;  // For each subgraph.
    int depth = 0;
    int64_t work = 0;
  };

  // The result of `read`, or an empty one after an error.
  template <typename T>
  T Take(absl::StatusOr<T> read) {
    Fail(read.status());
    return read.ok() ? *std::move(read) : T();
  }

  // translator.cc: subgraphs, and nodes of the dialect tf.
  Values Dispatch(const OperatorDef& op, const Values& operands, Frame& frame);
  Values Inline(const Subgraph& graph, const Values& arguments, std::vector<Resource*>& resources);
  Values Branch(const OperatorDef& op, const Values& operands, Frame& frame);
  Values Loop(const OperatorDef& op, const Values& operands, Frame& frame);
  Values Flex(const OperatorDef& op, const Values& operands);
  Values Opaque(const OperatorDef& op, Values operands, const Subgraph& graph);
  // A new region that holds what `body` builds, with arguments of the dtypes of `like`.
  Region& BuildRegion(absl::Span<const Value> like, Body body);
  // A node that is `ordered` runs after the one before it that is.
  Values AddTensorFlow(const OpDef& op, const Values& operands, Attributes attributes, bool ordered,
                       absl::Span<Region* const> regions = {});
  Values AddNode(const OpDef& op, const Values& operands, Attributes attributes,
                 const Types& results, bool ordered = false,
                 absl::Span<Region* const> regions = {});

  // operators.cc: operators that have a lowering, and their quantization.
  Values Compute(const OperatorDef& op, const Values& operands, const Subgraph& graph);
  Value Signed(Value x);
  Value Dequantized(Value x, const Quantization& levels);
  Value Quantized(Value x, const Quantization& levels, DType dtype);

  // resources.cc: variables, state and tables.
  Values UseResource(const OperatorDef& op, const Values& operands, Frame& frame);
  Values UseTable(const OperatorDef& op, const Values& operands, Resource& table);
  void RunOnce(int subgraph);
  Resource& StateOf(const TensorDef& tensor);
  Value HandleOf(Resource& variable, DType dtype);
  Value Read(Resource& variable, DType dtype);
  void Write(Resource& variable, Value value);

  const Model& model_;
  const LoadOptions& options_;
  std::shared_ptr<Shared> shared_;
  bool is_initializing_ = false;  // Whether this translates the subgraph of a CALL_ONCE.
  absl::flat_hash_map<Value, std::string_view> names_;  // Of the main subgraph's tensors.
  Value last_ordered_;                                  // In the builder's region.
};

}  // namespace inlet::tflite

#endif  // INLET_FRONTEND_TFLITE_TRANSLATOR_H_
