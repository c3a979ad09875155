#ifndef INLET_OPS_KERAS_LOWERING_H_
#define INLET_OPS_KERAS_LOWERING_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ops/core/builder.h"
#include "ops/keras/layer.h"

namespace inlet::keras {

// A tensor, and the bool mask that travels with it, which is usually null.
struct Masked {
  Value value;
  Value mask;
};

// NOLINTBEGIN(google-explicit-constructor): a lowering returns its values as they are.

// A layer's outputs. A plain value has lost its mask. After an error, anything will do.
struct Results {
  Results() = default;
  Results(Value value) : tensors{{value}} {}
  Results(Masked tensor) : tensors{tensor} {}
  Results(const Values& values);

  Masked first() const { return tensors.empty() ? Masked() : tensors.front(); }

  std::vector<Masked> tensors;
};

// NOLINTEND(google-explicit-constructor)

// Defines one of Keras's layers; Registration describes the arguments. The block that follows is
// its lowering, of `Lowering& op`.
#define INLET_KERAS_LAYER(names, signature) INLET_KERAS_DEFINE(names, signature, kKeras, __LINE__)
// The same for a class of your own, under the name that inlet reports for it.
#define INLET_KERAS_CUSTOM_LAYER(names, signature) \
  INLET_KERAS_DEFINE(names, signature, kUser, __LINE__)

#define INLET_KERAS_DEFINE(names, signature, owner, id)                                     \
  static ::inlet::keras::Results INLET_JOIN(LowerLayer, id)(::inlet::keras::Lowering & op); \
  static const ::inlet::keras::Registration INLET_JOIN(kRegisteredLayer, id)(               \
      names, signature, INLET_JOIN(LowerLayer, id), "",                                     \
      ::inlet::keras::Registration::Owner::owner);                                          \
  static ::inlet::keras::Results INLET_JOIN(LowerLayer, id)(::inlet::keras::Lowering & op)

// One call's arguments, its layer's options and weights, and the builder with which to say what the
// call means. A getter fails the builder, and gives something harmless, if the file has no such
// value.
class Lowering : public core::Builder {
 public:
  // With `keep_variables`, weights become named parameters.
  Lowering(Module& module, bool keep_variables)
      : core::Builder(module), keep_variables_(keep_variables) {}

  const Layer& layer() const { return *frame_->layer; }
  std::string_view variant() const { return layer().def->registration->variant; }
  bool is_keras3() const { return layer().producer.version >= 3; }
  // Whether the model calls the layer with training=True.
  bool is_training() const { return frame_->is_training; }
  // The dtype in which the layer's weights are used.
  DType float_dtype() const;

  // An argument or option, or its default.
  const Json& option(std::string_view name);
  // Whether the signature has it, for lowerings that several layers share.
  bool has(std::string_view name) const { return layer().def->FindParameter(name) >= 0; }
  // For these, null means the default too.
  bool flag(std::string_view name) { return OrDefault(name).is_true(); }
  int64_t integer(std::string_view name) { return ToInteger(OrDefault(name), name); }
  int64_t positive(std::string_view name);
  double number(std::string_view name);
  const std::string& text(std::string_view name) { return OrDefault(name).text; }
  // Of one of `choices`, in lower case.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices);
  DType dtype(std::string_view name, DType if_null);
  // A list or one integer. Null gives none.
  Ints integers(std::string_view name);
  // `count` positive integers, for which one may stand.
  Ints sizes(std::string_view name, int count);
  // Distinct axes of `x` in ascending order.
  Ints axes(std::string_view name, Value x);
  bool channels_first();

  // The first argument as Keras hands it to a layer: floats have the layer's dtype, and the mask is
  // the argument `mask`, or else the tensor's own.
  Masked input();
  // The same, cast to float_dtype() whatever it holds.
  Masked float_input();
  // The same for a list of tensors.
  std::vector<Masked> inputs();
  // The first argument with no cast.
  Masked raw_input();
  // Any argument with no cast, or null. Numbers become a constant: see ToValue.
  Masked tensor(std::string_view name, DType dtype = DType::kUnknown);
  // The call's argument `mask`, which any layer may be given.
  const Json& mask_argument() const { return (*frame_->arguments)["kwargs"]["mask"]; }

  // A tensor, a number, or nested lists of them. Numbers that have no dtype of their own get
  // `dtype`, or else bool, int32 or float32.
  Value ToValue(const Json& value, DType dtype = DType::kUnknown);
  // From -2^31 to 2^31.
  int64_t ToInteger(const Json& value, std::string_view name);

  // Null if the layer's options leave it out. In `shape`, an unknown size fits any. The dtype is
  // float_dtype() unless one is given.
  Value weight(std::string_view name, const Dims& shape, DType dtype = DType::kUnknown);
  // Of any shape, and in its stored dtype. `name` may start with the path of a sublayer.
  Value stored_weight(std::string_view name);

  // The state number `index` of a stateful layer, which starts as zeros.
  Value ReadState(const Layer& owner, int index, const Dims& shape);
  void WriteState(const Layer& owner, int index, Value value);

  // Takes its mask from the tensor `x`, for every call that reads it later.
  void RemoveMask(Value x) { unmasked_.insert(x.id()); }

  // Refuses something that is valid Keras.
  Value Unsupported(std::string_view what);

  // For layers that hold others. Apply calls a layer or a model, and Within only makes the getters
  // speak of `child` while `use` runs.
  Results Apply(const Layer& child, absl::Span<const Masked> operands);
  void Within(const Layer& child, absl::FunctionRef<void()> use);
  using core::Builder::Apply;

  // For the reader. Lower gives a result for each of the call's; check status() afterwards.
  std::vector<Masked> Lower(const LayerCall& call, absl::Span<const Masked> operands);
  // An opaque call of the operands and the layer's weights.
  std::vector<Masked> LowerOpaquely(const LayerCall& call, absl::Span<const Masked> operands,
                                    absl::Span<const Type> results);
  // Lists the states in the module, and returns their last values.
  Values FinishStates(int first_result);

 private:
  struct Frame {
    const Layer* layer;
    const Json* arguments;
    absl::Span<const Masked> operands;
    bool is_training;
    std::string_view path;            // Begins the names of variables.
    std::vector<const Json*> values;  // For each parameter.
    std::vector<bool> was_read;
  };

  struct State {
    size_t variable;
    Value current;
  };

  void Enter(Frame frame, absl::FunctionRef<void()> use);
  void BindParameters();
  void CheckOptionsWereRead();
  Results Run(Frame frame);
  Results RunModel(const Frame& frame);
  const Json& OrDefault(std::string_view name);
  Masked ToMasked(const Json& value, DType dtype = DType::kUnknown);
  Value ToMask(const Json& value);
  Value Autocast(Value x);
  Value ValueOf(const Weight& weight, std::string_view owner);
  Value AddVariable(const std::string& name, Tensor stored);

  bool keep_variables_;
  Frame* frame_ = nullptr;
  int64_t call_count_ = 0;
  std::map<const Weight*, Value> parameters_;
  std::map<std::pair<const Layer*, int>, State> states_;
  std::set<uint32_t> unmasked_;  // Ids of values.
  std::map<std::string, int> variable_names_;
};

}  // namespace inlet::keras

#endif  // INLET_OPS_KERAS_LOWERING_H_
