#ifndef INLET_OPS_TFLITE_REGISTRY_H_
#define INLET_OPS_TFLITE_REGISTRY_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "ir/op_def.h"

namespace inlet::tflite {

class Lowering;

// What an operator does with the integers of quantized tensors.
enum Levels : uint8_t {
  kReal,    // Computes with the real numbers that they stand for.
  kCopied,  // Moves, selects or averages them, whatever the scale of its result.
  kRaw,     // Takes them for plain integers.
};

// Registers an operator for as long as the program runs; the macros of lowering.h make one.
//
//   "(input, filter, bias?) {Conv2DOptions} # A limit."
//
// The operands are in parentheses. "name?" may be left out, "name[]" has one element and is read as
// a scalar, "name!" is state that lasts from call to call, "name*4" stands for four operands, and
// "name..." for one or more. The braces name the table of options in frontend/tflite/schema.fbs.
// Text after a "#" tells users of a limit.
//
// Some names have a meaning. Beside float activations, an operand whose name ends in "filter" or
// "weights" may be quantized. Integers of 32 or 64 bits have a scale only as a "bias" or "levels",
// and "indices" never have one.
struct Registration {
  using Lower = Values (*)(Lowering&);
  enum class Owner : uint8_t { kBuiltin, kCustom };

  // `lower` is null for control flow and resources, which the reader translates. `variant` tells a
  // lowering that several operators share which one this is.
  Registration(std::string_view name, std::string_view signature, Levels levels, Lower lower,
               std::string_view variant = "", Owner owner = Owner::kBuiltin);

  std::string_view name;
  std::string_view signature;
  Levels levels;
  Lower lower;
  std::string_view variant;
  Owner owner;
  const Registration* next;
};

// A registration with its signature parsed. A node that applies it has the options as attributes.
// Its results are the operator's, and then the next value of each operand that is state.
struct Operator : OpDef {
  struct Operand {
    bool is_weights() const { return name.ends_with("weights") || name.ends_with("filter"); }

    std::string_view name;
    bool is_optional = false;
    bool is_scalar = false;
    bool is_state = false;
  };

  // Null if there is no operand at that place.
  const Operand* OperandAt(size_t place) const;

  const Registration* registration = nullptr;
  std::vector<Operand> places;
  bool is_variadic = false;
  std::string_view operand_text;
  std::string_view options;
  std::string_view limit;
};

// The attribute that lists the places of the operands that a node leaves out.
inline constexpr std::string_view kAbsentOperands = "_absent";
// The attribute that has the largest magnitude that state of 16-bit integers can hold.
inline constexpr std::string_view kStateLimit = "_state_limit";

// Null if nothing is registered under that name.
std::optional<Operator> FindOperator(std::string_view name, Registration::Owner owner);
// Sorted by name.
std::vector<Operator> AllOperators();

}  // namespace inlet::tflite

#endif  // INLET_OPS_TFLITE_REGISTRY_H_
