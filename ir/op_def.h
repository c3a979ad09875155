#ifndef INLET_IR_OP_DEF_H_
#define INLET_IR_OP_DEF_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace inlet {

class Attributes;
class KernelContext;
class Node;
class TypeContext;

enum Trait : uint8_t {
  // Each result element depends on the elements at its place in the broadcast operands.
  kElementwise = 1 << 0,
  kCommutative = 1 << 1,
  // Two runs may differ: never folded or merged, but removed when unused.
  kNondeterministic = 1 << 2,
  // Runs although nothing uses it: never folded, merged, moved or removed.
  kEffect = 1 << 3,
  // May have attributes beyond those that it declares.
  kOpenAttributes = 1 << 4,
  // Its kernel reads operand 0 only through bytes(), so a mapped table need not be aligned first.
  kMovesBytes = 1 << 5,
  // Runs just one of its regions, once, which may then consume the outer values that it uses last.
  kRunsOnce = 1 << 6,
};

struct OperandRange {
  int begin = 0;
  int size = 0;
};

// Everything about one operator. Definitions are constants, and are compared by address.
struct OpDef {
  std::string_view dialect;
  std::string_view name;
  // Names between commas. "bias?" may be left out and "values..." is any number; both come last.
  std::string_view operands;
  std::string_view results;
  // "axis: int, pads?: list(int)", with the kinds of KindName().
  std::string_view attributes;
  std::string_view regions;
  // Markdown: the meaning, then numbered constraints "(C1) ...".
  std::string_view doc;
  uint8_t traits = 0;

  // Checks the constraints and gives the result types. It may rely on CheckSchema.
  absl::Status (*infer)(TypeContext&) = nullptr;
  // Computes the results, after `infer` has passed on the actual operands.
  absl::Status (*evaluate)(KernelContext&) = nullptr;
  // For a dialect in which the attributes decide where a named operand is. Its `infer` then does
  // the work of CheckSchema too.
  OperandRange (*find_operand)(const Node&, std::string_view name) = nullptr;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  // "tf.Relu"; core operators go without a prefix.
  std::string FullName() const;
};

// The names in one of OpDef's lists, without "?", "..." or kind.
std::vector<std::string_view> DeclaredNames(std::string_view list);

// Whether the counts and the attributes' names and kinds are those that `op` declares.
absl::Status CheckSchema(const OpDef& op, int operands, const Attributes& attributes, int regions);

// A set of operators under one prefix.
class Dialect {
 public:
  virtual ~Dialect() = default;
  virtual std::string_view name() const = 0;
  virtual const OpDef* Find(std::string_view op) const = 0;
  // Sorted by name.
  virtual std::vector<const OpDef*> Operators() const = 0;
};

}  // namespace inlet

#endif  // INLET_IR_OP_DEF_H_
