#ifndef INLET_OPS_KERAS_REGISTRY_H_
#define INLET_OPS_KERAS_REGISTRY_H_

#include <optional>
#include <string_view>
#include <vector>

#include "ops/keras/json.h"

namespace inlet::keras {

class Lowering;
struct Results;

// Registers a layer for as long as the program runs; INLET_KERAS_LAYER makes one.
//
// `names` has spaces between its names: a class such as "Dense", an operation of Keras 3 such as
// "ops.Add", or a function that Keras 2 wraps, such as "tf.math.add". A signature has Keras's names
// and defaults:
//
//   "(inputs) {units, use_bias = true, slope|alpha = 0.3, ~rate} [kernel, bias if use_bias]"
//
// The arguments of a call are in parentheses, in their order, and options are in braces. Either is
// taken from the call or else from the layer's configuration. Older names follow a "|". One marked
// "~" cannot change a result, and "..." says so of all that are not listed. Any other that differs
// from its default is an error unless the lowering reads it.
//
// Weights are in brackets, in the order in which Keras creates them. "const" marks one that is not
// trained, "~" one that is not read, and "cell/kernel" one of the sublayer in the attribute `cell`.
// A condition is made of "option", "option=text" and "!", joined by either " and " or " or ".
// Text after a "#" tells users of a limit.
struct Registration {
  using Lower = Results (*)(Lowering&);
  enum class Owner : uint8_t { kKeras, kUser };

  // `variant` tells a lowering that several layers share which one this is.
  Registration(std::string_view names, std::string_view signature, Lower lower,
               std::string_view variant = "", Owner owner = Owner::kKeras);

  std::string_view names;
  std::string_view signature;
  Lower lower;
  std::string_view variant;
  Owner owner;
  const Registration* next;
};

// A registration with its signature parsed.
struct LayerDef {
  struct Parameter {
    std::vector<std::string_view> names;
    std::optional<Json> default_value;  // Absent if it is required.
    bool is_ignored = false;
    bool is_variadic = false;  // "operands...": all positional arguments, as a list.
  };

  struct WeightDef {
    std::string_view path;  // Of the sublayer that holds it, if any.
    std::vector<std::string_view> names;
    std::string_view condition;
    bool is_trained = true;
    bool is_read = true;
  };

  // The place in `parameters`, or -1.
  int FindParameter(std::string_view name) const;
  // Whether a call or a configuration may hold `key` with this value.
  bool Accepts(std::string_view key, const Json& value) const;
  // Whether a layer of this configuration has the weight.
  bool Holds(const WeightDef& weight, const Json& config) const;

  const Registration* registration;
  std::vector<std::string_view> names;
  std::vector<Parameter> parameters;  // The arguments, and then the options.
  size_t argument_count = 0;
  bool ignores_others = false;
  std::vector<WeightDef> weights;
  std::string_view limit;
};

// Null if nothing is registered under that name.
const LayerDef* FindLayer(std::string_view name, Registration::Owner owner);
// Sorted by first name.
std::vector<const LayerDef*> AllLayers();

}  // namespace inlet::keras

#endif  // INLET_OPS_KERAS_REGISTRY_H_
