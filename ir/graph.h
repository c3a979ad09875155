#ifndef INLET_IR_GRAPH_H_
#define INLET_IR_GRAPH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/attribute.h"
#include "ir/op_def.h"
#include "ir/origin.h"
#include "ir/type.h"

namespace inlet {

class Module;
class Node;
class Region;

// One operand slot of a node, linked to the other uses of its value.
struct Use {
  Node* user;  // A region's results are the operands of its boundary().
  Use* next;
  Use** link;  // What points to this.

  int index() const;
};

// A result of a node or an argument of a region: a handle that is passed by value. The null value
// is safe to query: nothing is known of it.
class Value {
 public:
  struct Rep {
    Node* node;
    const Type* type;
    Use* first_use;
    Rep* replacement;
    uint32_t index;
    uint32_t id;
  };

  Value() = default;
  explicit Value(Rep* rep) : rep_(rep) {}
  explicit operator bool() const { return rep_ != nullptr; }

  // An argument's node is its region's boundary().
  Node* node() const { return rep_ != nullptr ? rep_->node : nullptr; }
  // The node, if it applies `op`; otherwise null.
  Node* DefinedBy(const OpDef& op) const;
  // The same through a view.
  template <typename View>
  std::optional<View> DefinedBy() const;
  bool is_argument() const;
  // Among its node's results or its region's arguments.
  int index() const { return static_cast<int>(rep_->index); }
  // Below Module::value_id_limit(), for tables on the side.
  uint32_t id() const { return rep_->id; }

  const Type& type() const { return rep_ != nullptr ? *rep_->type : UnknownType(); }
  DType dtype() const { return type().dtype(); }
  int rank() const { return type().rank(); }
  const Dims& dims() const { return type().dims(); }
  Dim dim(int64_t axis) const { return type().dim(axis); }
  void set_type(const Type& type) const;

  // Null unless this is the result of a `const`.
  const Tensor* constant() const;

  const Use* first_use() const { return rep_->first_use; }
  bool is_unused() const { return rep_->first_use == nullptr; }
  bool has_one_use() const { return !is_unused() && rep_->first_use->next == nullptr; }
  void ReplaceAllUsesWith(Value other) const;
  // What stands for this value after all replacements; null if that has been erased.
  Value Current() const;

  friend bool operator==(Value a, Value b) = default;
  template <typename H>
  friend H AbslHashValue(H state, Value value) {
    return H::combine(std::move(state), value.rep_);
  }

 private:
  friend class Node;
  friend class Region;
  static const Type& UnknownType();

  Rep* rep_ = nullptr;
};

using Values = absl::InlinedVector<Value, 4>;

// The one core operator that the IR itself knows: a tensor, in the attribute "value".
extern const OpDef kConst;

// An application of an operator. Its memory lasts as long as its module, even once erased.
class Node {
 public:
  const OpDef& op() const { return *op_; }
  bool Is(const OpDef& op) const { return op_ == &op; }
  // The node through a view such as core::Conv (see ir/view.h); null if it is another operator.
  template <typename View>
  std::optional<View> As() const {
    return View::Matches(*this) ? std::optional<View>(*this) : std::nullopt;
  }

  absl::Span<const Value> operands() const { return {operands_, operand_count_}; }
  int operand_count() const { return static_cast<int>(operand_count_); }
  Value operand(int i) const { return operands_[i]; }
  // By the name that the operator declares; null or empty if there is none.
  Value input(std::string_view name) const;
  absl::Span<const Value> inputs(std::string_view name) const;
  // Values whose nodes must run first, though this node does not read them. Core has none.
  absl::Span<const Value> controls() const { return {operands_ + operand_count_, control_count_}; }
  // Operands, then controls.
  absl::Span<const Value> dependencies() const {
    return {operands_, operand_count_ + control_count_};
  }

  int result_count() const { return static_cast<int>(result_count_); }
  Value result(int i = 0) const { return Value(&results_[i]); }
  Values results() const;

  const Attributes& attrs() const { return attributes_; }
  // The node must have it, unless the operator declares it optional: see ReportMisread.
  const Attribute& attr(std::string_view name) const { return op_->Read(attributes_, name); }
  absl::Span<Region* const> regions() const { return {regions_, region_count_}; }
  Region& region(int i) const { return *regions_[i]; }
  Origin origin() const { return origin_; }
  // "node 'conv1' (tf.Conv2D)", for messages.
  std::string Describe() const;

  Region& parent() const { return *parent_; }
  Module& module() const;
  // Null at the ends of the region.
  Node* next() const { return next_; }
  Node* previous() const { return previous_; }
  bool is_boundary() const;
  bool is_erased() const { return erased_; }
  // Below Module::node_id_limit(), for tables on the side.
  uint32_t id() const { return id_; }

  void set_operand(int i, Value value);
  void set_attrs(Attributes attributes) { attributes_ = std::move(attributes); }
  void set_origin(Origin origin) { origin_ = origin; }
  // To before `position` in `region`, or to its end if that is null.
  void MoveTo(Region& region, Node* position);
  // Nothing may use its results. Regions that it still owns are cleared.
  void Erase();

 private:
  friend class Module;
  friend class Region;
  friend struct Use;

  Node(const OpDef& op, uint32_t id) : op_(&op), id_(id) {}
  void SetDependencies(Module& module, absl::Span<const Value> operands,
                       absl::Span<const Value> controls);
  void DropDependencies();
  void Link(Region& region, Node* position);
  void Unlink();
  Use* uses() const { return reinterpret_cast<Use*>(operands_ + operand_count_ + control_count_); }

  const OpDef* op_;
  Region* parent_ = nullptr;
  Node* next_ = nullptr;
  Node* previous_ = nullptr;
  Value* operands_ = nullptr;  // Followed by the controls, then by a Use for each.
  Value::Rep* results_ = nullptr;
  Region** regions_ = nullptr;
  Attributes attributes_;
  Origin origin_;
  uint32_t id_;
  uint32_t operand_count_ = 0;
  uint32_t control_count_ = 0;
  uint32_t result_count_ = 0;
  uint32_t region_count_ = 0;
  bool erased_ = false;
};

// Arguments, nodes in an order in which they can run, and results. A region's nodes may use the
// values that come before its owner.
class Region {
 public:
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node) {}
    Node& operator*() const { return *node_; }
    Iterator& operator++() {
      node_ = node_->next();
      return *this;
    }
    friend bool operator==(Iterator a, Iterator b) = default;

   private:
    Node* node_;
  };

  Module& module() const { return *module_; }
  // Null for a module's main region, and until a node adopts this one.
  Node* owner() const { return owner_; }
  // Stands for the region's edge: it defines the arguments and uses the results.
  Node& boundary() const { return *boundary_; }

  absl::Span<const Value> arguments() const { return arguments_; }
  Value argument(int i) const { return arguments_[i]; }
  // Unknown dimensions get new symbols, named after `name` if there is one.
  Value AddArgument(const Type& type, std::string_view name = "");
  // Those for which `erase` holds of the index. Nothing may use them.
  void EraseArguments(absl::FunctionRef<bool(int)> erase);

  absl::Span<const Value> results() const { return boundary_->operands(); }
  Value result(int i) const { return boundary_->operand(i); }
  void SetResults(absl::Span<const Value> results);

  // The current node may be erased while iterating, if the next one is not.
  Iterator begin() const { return Iterator(first_); }
  Iterator end() const { return Iterator(nullptr); }
  Node* first() const { return first_; }
  Node* last() const { return last_; }

  // Visits every node in order, each before the nodes of its regions.
  void Walk(absl::FunctionRef<void(Node&)> visit) const;
  // Whether `other` is this region or lies inside it.
  bool Contains(const Region& other) const;
  // Erases all nodes and results.
  void Clear();

 private:
  friend class Module;
  friend class Node;

  explicit Region(Module& module) : module_(&module) {}

  Module* module_;
  Node* owner_ = nullptr;
  Node* boundary_ = nullptr;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  std::vector<Value> arguments_;
};

inline Node* Value::DefinedBy(const OpDef& op) const {
  return rep_ != nullptr && rep_->node->Is(op) ? rep_->node : nullptr;
}
template <typename View>
std::optional<View> Value::DefinedBy() const {
  return rep_ != nullptr ? rep_->node->As<View>() : std::nullopt;
}
inline bool Value::is_argument() const { return rep_ != nullptr && rep_->node->is_boundary(); }
inline bool Node::is_boundary() const { return parent_->boundary_ == this; }
inline Module& Node::module() const { return parent_->module(); }

}  // namespace inlet

#endif  // INLET_IR_GRAPH_H_
