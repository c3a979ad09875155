#ifndef INLET_OPS_TFLITE_LOWERING_H_
#define INLET_OPS_TFLITE_LOWERING_H_

#include <string_view>

#include "ops/core/builder.h"
#include "ops/tflite/registry.h"

namespace inlet::tflite {

// Defines a builtin operator. The block that follows is its lowering, of `Lowering& op`. It sees
// floats in place of quantized tensors, unless `levels` is kRaw, and leaves out the fused
// activation.
#define INLET_TFLITE_OP(name, signature, levels)                     \
  static ::inlet::Values Lower##name(::inlet::tflite::Lowering& op); \
  INLET_TFLITE_OP_WITH(name, signature, levels, Lower##name);        \
  static ::inlet::Values Lower##name(::inlet::tflite::Lowering& op)

// The same with a function that several operators share, and optionally a variant.
#define INLET_TFLITE_OP_WITH(name, ...) \
  static const ::inlet::tflite::Registration kRegistered##name(#name, __VA_ARGS__)

// An operator that is TensorFlow's `tensorflow`, with the same operands and options.
#define INLET_TFLITE_OP_AS(name, signature, levels, tensorflow) \
  INLET_TFLITE_OP_WITH(name, signature, levels, ::inlet::tflite::AsTensorFlow, tensorflow)

// Defines a custom operator, whose options are the entries of its FlexBuffer map. If they are no
// such map, their bytes are the option "custom_options". Its results are never quantized.
#define INLET_TFLITE_CUSTOM_OP(name, signature)                                  \
  static ::inlet::Values Lower##name(::inlet::tflite::Lowering& op);             \
  INLET_TFLITE_OP_WITH(name, signature, ::inlet::tflite::kReal, Lower##name, "", \
                       ::inlet::tflite::Registration::Owner::kCustom);           \
  static ::inlet::Values Lower##name(::inlet::tflite::Lowering& op)

// One node's operands and options, and the builder with which to say what it means.
class Lowering : public core::Builder {
 public:
  // Builds, with `builder`, the results of a node that applies an Operator.
  static Values Lower(core::Builder& builder, const Node& node, absl::Span<const Value> operands);

  std::string_view variant() const { return definition_.registration->variant; }

  // By name or by place. Null if it is left out.
  Value input(std::string_view name) const;
  Value input(size_t place) const { return place < inputs_.size() ? inputs_[place] : Value(); }
  const Values& inputs() const { return inputs_; }

  // An enumerator is its name. Reading an option that the node lacks, or as another kind, is an
  // error of the model.
  const Attribute& option(std::string_view name) const { return node_.attrs()[name]; }
  bool has_option(std::string_view name) const { return node_.attrs().Has(name); }
  // An option that may be an integer, a float or a bool.
  double number(std::string_view name) const;

  // With the next values of state.
  int result_count() const { return node_.result_count(); }
  DType result_dtype(int index = 0) const { return node_.result(index).dtype(); }

  // Applies a TensorFlow operator that has this node's results. It takes the options that it has
  // attributes for, and `attributes` in place of those. After an error, the results are null.
  Values TensorFlow(std::string_view name, const Values& operands, Attributes attributes = {});
  // `activation` is an enumerator, such as "RELU6".
  Value Activate(std::string_view activation, Value x);
  // Refuses something that is valid TensorFlow Lite.
  Values Unsupported(std::string_view what);

 private:
  Lowering(const core::Builder& builder, const Node& node);
  void PlaceOperands(absl::Span<const Value> operands);
  void Finish(Values& results);

  const Node& node_;
  const Operator& definition_;
  Values inputs_;
};

// Applies the TensorFlow operator that the variant names to all operands.
Values AsTensorFlow(Lowering& op);

}  // namespace inlet::tflite

#endif  // INLET_OPS_TFLITE_LOWERING_H_
