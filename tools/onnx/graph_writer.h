#ifndef INLET_TOOLS_ONNX_GRAPH_WRITER_H_
#define INLET_TOOLS_ONNX_GRAPH_WRITER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/attribute.h"
#include "ir/limits.h"
#include "ir/type.h"
#include "tools/onnx/target.h"

namespace inlet::onnx {

class GraphWriter;
class GraphProto;
class NodeProto;

// A value of the ONNX graph: a handle that is passed by value. The null one is an omitted input.
class Ref {
 public:
  Ref() = default;
  explicit operator bool() const { return rep_ != nullptr; }

  GraphWriter& writer() const { return *rep_->writer; }
  DType dtype() const { return rep_->dtype; }
  const std::string& name() const { return rep_->name; }
  // Null unless this is a constant.
  const Tensor* constant() const {
    return rep_->constant.dtype() == DType::kUnknown ? nullptr : &rep_->constant;
  }

 private:
  friend class GraphWriter;

  struct Rep {
    GraphWriter* writer;
    DType dtype;
    std::string name;  // A constant's is only a wish, until something uses it.
    Tensor constant;
    const GraphProto* producer = nullptr;  // Null unless a node computes it.
  };

  explicit Ref(Rep* rep) : rep_(rep) {}

  Rep* rep_ = nullptr;
};

using Refs = std::vector<Ref>;

// The oldest opset that has all of a graph's nodes.
struct OpsetNeed {
  int opset = kOldestOpset;
  std::string reason;  // What the one before it lacks.
};

// Builds an ONNX graph. It keeps the first error, and what it builds from then on means nothing.
class GraphWriter {
 public:
  GraphWriter(GraphProto& graph, Target target, const Limits& limits);
  ~GraphWriter();

  const absl::Status& status() const { return status_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

  Target target() const { return target_; }
  const OpsetNeed& need() const { return need_; }
  // For a `feature` that came later than its operator.
  void NeedOpset(int opset, std::string_view feature);

  // What the next nodes are named after.
  void set_origin(std::string origin) { origin_ = std::move(origin); }
  // `wish`, made printable and unique.
  std::string TakeName(std::string_view wish);

  // The interface, under names from TakeName. `initial` may be null.
  Ref AddInput(const std::string& name, const Type& type, const Tensor* initial);
  void AddOutput(const std::string& name, const Type& type, Ref value, bool optional);

  // An initializer, if something uses it; or a node, for a large splat. A complex tensor is
  // a real one with the two parts along a further last axis.
  Ref Constant(const Tensor& tensor);
  // A small constant as an initializer that nothing else shares. Any other value stays as it is.
  Ref Unshared(Ref value);
  Ref Cast(Ref x, DType dtype);
  // An operator of operators.cc, between casts if it lacks the dtype.
  Refs Apply(std::string_view op, Refs inputs, const Attributes& attributes);
  // Stops the run, showing `message`, if any element of `fault` is true.
  void StopIf(Ref fault, std::string_view message);

  Refs If(Ref condition, absl::FunctionRef<Refs()> on_true, absl::FunctionRef<Refs()> on_false);

  struct Trip {
    Ref again;     // Null means true.
    Refs carried;  // For the next trip.
    Refs rows;     // To be stacked.
  };
  // Runs `body` at most `trips` times, and at all only if `start`. Either may be null. Gives the
  // carried values, then the stacks.
  Refs Loop(Ref trips, Ref start, Refs initial, absl::FunctionRef<Trip(const Refs& carried)> body);

  // Removes what nothing needs, and gives the outputs their names.
  void Finish();

 private:
  // The dtype, the shape, and the bytes of a small tensor or the address of a large one.
  using TensorKey = std::tuple<DType, Shape, std::string_view, const void*>;

  Ref NewValue(std::string name, DType dtype);
  const std::string& NameOf(Ref value);
  void AddInitializer(const std::string& name, const Tensor& tensor);
  NodeProto& AddNode(std::string_view op, absl::Span<const Ref> inputs,
                     const Attributes& attributes);
  Ref AddResult(NodeProto& node, DType dtype);
  Ref Fold(std::string_view op, const Refs& inputs, const Attributes& attributes);
  // Makes `build` fill the graph in the attribute `name`, and returns that graph's outputs.
  Refs AddSubgraph(NodeProto& node, std::string_view name, absl::FunctionRef<Refs()> build);
  Ref AddArgument(const Type& type);
  void Tidy(GraphProto& graph);

  GraphProto& main_;
  GraphProto* graph_;
  Target target_;
  OpsetNeed need_;
  int depth_ = 0;
  int64_t nodes_left_;
  int64_t max_allocated_bytes_;
  absl::Status status_;
  std::string origin_;
  std::deque<Ref::Rep> values_;
  absl::flat_hash_map<std::string, int> name_uses_;
  absl::flat_hash_map<TensorKey, const std::string*> initializers_;
  absl::flat_hash_map<std::string, std::string> output_names_;
  absl::flat_hash_set<std::string> needed_;
  // The input and the permutation of each Transpose, by its result.
  absl::flat_hash_map<const Ref::Rep*, std::pair<Ref, Ints>> transposes_;
};

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_GRAPH_WRITER_H_
