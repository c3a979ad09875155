#ifndef INLET_OPS_TF_LOWERING_H_
#define INLET_OPS_TF_LOWERING_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/core/builder.h"

namespace inlet::tf {

class Lowering;
class OpSignature;
class Store;
struct Handle;

// NOLINTBEGIN(google-explicit-constructor): a lowering returns its values as they are.

// What a TensorFlow tensor becomes: a core value, or a handle to a variable, table or list.
struct Object {
  Object() = default;
  Object(Value tensor) : value(tensor) {}
  Object(std::shared_ptr<const Handle> other) : handle(std::move(other)) {}
  explicit operator bool() const { return value || handle; }

  Value value;
  std::shared_ptr<const Handle> handle;
};

// An operator's outputs in order, with lists spread out. After an error, anything will do.
struct Results {
  Results() = default;
  Results(Value value) : objects{value} {}
  Results(Object object) : objects{std::move(object)} {}
  Results(std::initializer_list<Object> list) : objects(list) {}
  Results(const Values& values) : objects(values.begin(), values.end()) {}

  absl::InlinedVector<Object, 1> objects;
};

// NOLINTEND(google-explicit-constructor)

// Registers an operator for as long as the program runs; INLET_TF_OP makes one. It does no work
// until a model uses the operator, so start-up does not grow with their number.
//
// A signature has TensorFlow's names, order and defaults:
//
//   "(values: N * T, axis: Tidx) -> (output: T) {Tidx: type = int32}"
//   "(x: T) -> (y: T) {mode: string = 'SAME', sizes: list(int) = [1, 1], ~use_gpu: bool = true}"
//
// An operand's type is a dtype or an attribute, and may be "N * T", a "list(type)" attribute or
// "ref T". A shape is a list or "?". A count or type attribute that operands mention is declared
// only to give it a default or to make it a list. An attribute marked "~" cannot change a result;
// any other that differs from its default is an error unless the lowering reads it. Text after a
// "#" tells users of a limit.
struct Registration {
  Registration(std::string_view name, std::string_view signature, Results (*lower)(Lowering&));

  std::string_view name;
  std::string_view signature;
  Results (*lower)(Lowering&);
  const Registration* next;
};

// Defines a TensorFlow operator. The block that follows is its lowering, of `Lowering& op`.
#define INLET_TF_OP(name, signature)                                  \
  static ::inlet::tf::Results Lower##name(::inlet::tf::Lowering& op); \
  INLET_TF_OP_WITH(name, signature, Lower##name);                     \
  static ::inlet::tf::Results Lower##name([[maybe_unused]] ::inlet::tf::Lowering& op)

// The same with a function that several operators share.
#define INLET_TF_OP_WITH(name, signature, ...) \
  static const ::inlet::tf::Registration kRegistered##name(#name, signature, __VA_ARGS__)

// One tf node's operands and attributes, and the builder with which to say what it means.
class Lowering : public core::Builder {
 public:
  Lowering(Module& core, Store& store) : core::Builder(core), store_(&store) {}

  const Node& node() const { return *node_; }
  // The TensorFlow operator's name.
  std::string_view name() const { return node_->op().name; }

  // Operands as tensors, by name or by place. A reference variable is read.
  Value input(std::string_view name);
  Value input(int index);
  Values inputs(std::string_view name);
  // With a rank that the operator implies.
  Value input(std::string_view name, int rank) { return EnsureRank(input(name), rank); }
  // An operand that must be known on import.
  Ints constant_ints(std::string_view name) { return ConstantInts(input(name), name); }
  int64_t constant_int(std::string_view name) { return ConstantInt(input(name), name); }

  // The node's attribute or its default.
  const Attribute& attr(std::string_view name);
  // Whether the signature has it, for lowerings that several versions of an operator share.
  bool has_attr(std::string_view name) const;
  bool has_input(std::string_view name) const;
  // A string attribute that must be one of `choices`.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices);

  int result_count() const { return node_->result_count(); }
  DType result_dtype(int index = 0) const { return node_->result(index).dtype(); }
  // Whether anything reads that output. If not, the lowering may give a null value for it.
  bool needs_result(int index) const { return !node_->result(index).is_unused(); }
  // For an operator with any number of outputs. A few are lowered although nothing reads them, so
  // that the tf node shows their shapes; a million are not.
  static constexpr int kFewResults = 1024;
  bool wants_result(int index) const {
    return result_count() <= kFewResults || needs_result(index);
  }

  // Refuses something that is valid TensorFlow.
  Value Unsupported(std::string_view what);

  // For operators on variables and lists.
  const Object& object(std::string_view name);
  absl::Span<const Object> objects() const { return operands_; }
  Store& store() const { return *store_; }
  Value Read(const Object& object);

  // Lowers `node`, whose operands have become `operands`. Check status() afterwards.
  Results Lower(const Node& node, absl::Span<const Object> operands);

 private:
  void CheckAttributesWereRead();
  void CheckResults(const Results& results);

  Store* store_;
  const Node* node_ = nullptr;
  const OpSignature* signature_ = nullptr;
  absl::Span<const Object> operands_;
  uint64_t attributes_read_ = 0;
};

// Whether a tf value goes nowhere but into the messages of assertions and into printing.
bool IsOnlyShown(Value value);

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_LOWERING_H_
