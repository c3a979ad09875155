#ifndef INLET_IR_MODULE_H_
#define INLET_IR_MODULE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "ir/context.h"
#include "ir/graph.h"
#include "support/arena.h"

namespace inlet {

enum class Level : uint8_t { kTf, kCore };

// A variable that did not become a constant: a parameter, or state if it is assigned.
struct Variable {
  std::string name;
  Type type;  // As declared, so dimensions may be unknown.
  std::string container;
  std::string shared_name;
  std::string placement;
  std::string format;
  std::optional<Tensor> stored;  // Its value before the first call.

  // The argument of the main region that holds its value on entry; null if that is never read.
  Value argument;
  // Which result of the main region holds its value on exit; -1 if it is never assigned.
  int result = -1;

  // Null if the shape is not static.
  std::optional<int64_t> ByteSize() const;
};

// Where a symbol's size can be read at run time.
struct SymbolDefinition {
  Value value;
  int axis = 0;
};

// A whole model. The main region's arguments are the inputs and then the variables that are read;
// its results are the outputs and then the variables that are assigned.
class Module {
 public:
  explicit Module(Level level, std::shared_ptr<Context> context = std::make_shared<Context>());
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  Level level() const { return level_; }
  Context& context() const { return *context_; }
  const std::shared_ptr<Context>& shared_context() const { return context_; }
  const Limits& limits() const { return context_->limits(); }
  Region& main() const { return *regions_.front(); }

  const std::vector<std::string>& input_names() const { return input_names_; }
  const std::vector<std::string>& output_names() const { return output_names_; }
  absl::Span<const Value> inputs() const { return main().arguments().first(input_names_.size()); }
  absl::Span<const Value> outputs() const { return main().results().first(output_names_.size()); }
  const std::vector<Variable>& variables() const { return variables_; }
  std::vector<Variable>& variables() { return variables_; }

  // Inputs come before any variable's argument.
  Value AddInput(std::string name, const Type& type);
  // `results` holds a value for each name, then those of the assigned variables.
  void SetOutputs(std::vector<std::string> names, absl::Span<const Value> results);

  // The value that holds the tensor "node:index" of the model's file, in time linear in the graph;
  // null if it was fused or removed.
  Value FindTensor(std::string_view name) const;
  void NameTensor(Origin node, int index, Value value);

  // Null if the value that defined `symbol` is gone.
  SymbolDefinition Definition(Dim symbol) const;
  void Define(Dim symbol, SymbolDefinition definition);

  // The low-level way to grow a graph, with no check: Builder infers the types. The node goes
  // before `position` in `region`, or at its end. Unknown and oversized dimensions get new symbols.
  Node* AddNode(Region& region, Node* position, const OpDef& op, absl::Span<const Value> operands,
                Attributes attributes, absl::Span<const Type> results,
                absl::Span<Region* const> regions = {}, absl::Span<const Value> controls = {});
  // An empty region, for AddNode to adopt.
  Region& NewRegion();

  uint32_t node_id_limit() const { return node_ids_; }
  uint32_t value_id_limit() const { return value_ids_; }

  // Takes `bytes` from the budget for folding, unless that is used up.
  bool SpendOnFolding(int64_t bytes);

 private:
  friend class Node;
  friend class Region;

  struct NamedTensor {
    Origin node;
    int index;
    Value value;
  };

  Value InitValue(Value::Rep* rep, Node* node, size_t index, const Type& type,
                  std::string_view name);

  Level level_;
  std::shared_ptr<Context> context_;
  Arena arena_;
  std::vector<std::unique_ptr<Region>> regions_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::vector<Variable> variables_;
  std::vector<NamedTensor> named_tensors_;
  std::vector<SymbolDefinition> definitions_;  // By symbol id.
  uint32_t node_ids_ = 0;
  uint32_t value_ids_ = 0;
  int64_t folded_bytes_ = 0;
};

}  // namespace inlet

#endif  // INLET_IR_MODULE_H_
