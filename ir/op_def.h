#ifndef INLET_IR_OP_DEF_H_
#define INLET_IR_OP_DEF_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/attribute.h"

namespace inlet {

class KernelContext;
class Node;
class TypeContext;

enum Trait : uint16_t {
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
  // Its kernel may pair every element of one tensor with every element of another. Folding counts
  // that work against its limits, as it does for the next.
  kPairsElements = 1 << 7,
  // Each result element takes a row or a column of operand 0.
  kMultipliesMatrices = 1 << 8,
  // It belongs to the format that was read, so no module at level core holds it.
  kNeedsLowering = 1 << 9,
};

struct OperandRange {
  int begin = 0;
  int size = 0;
};

// An attribute as an operator declares it.
struct AttributeDef {
  std::string_view name;
  Attribute::Kind kind = Attribute::Kind::kBool;
  bool optional = false;  // If it is left out, it reads as its kind's empty value.
  absl::Span<const std::string_view> choices;  // Of a string; empty if any will do.
};

// The attributes of an operator: its view's (see ir/view.h) or, if it has no view, a text like
// "axis: int, pads?: list(int)" with the kinds of KindName(). It copies neither.
class AttributeDefs {
 public:
  constexpr AttributeDefs() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  // A view ends its list with a blank entry, because an array cannot be empty.
  template <size_t N>
  constexpr AttributeDefs(const AttributeDef (&of_view)[N]) : of_view_(of_view, N - 1) {}
  constexpr AttributeDefs(std::string_view text) : text_(text) {}
  constexpr AttributeDefs(const char* text) : text_(text) {}
  // NOLINTEND(google-explicit-constructor)

  bool empty() const { return of_view_.empty() && text_.empty(); }
  absl::InlinedVector<AttributeDef, 8> List() const;
  // In the form of that text.
  std::string ToString() const;

 private:
  absl::Span<const AttributeDef> of_view_;
  std::string_view text_;
};

// Everything about one operator. Definitions are constants, and are compared by address.
struct OpDef {
  std::string_view dialect;
  std::string_view name;
  // Names between commas. "bias?" may be left out and "values..." is any number; both come last.
  std::string_view operands;
  std::string_view results;
  AttributeDefs attributes;
  std::string_view regions;
  // Markdown: the meaning, then numbered constraints "(C1) ...".
  std::string_view doc;
  uint16_t traits = 0;

  // Checks the constraints and gives the result types. It may rely on CheckSchema. Without it, a
  // node keeps the types that it states, and a builder gives it results of unknown type.
  absl::Status (*infer)(TypeContext&) = nullptr;
  // Computes the results, after `infer` has passed on the actual operands.
  absl::Status (*evaluate)(KernelContext&) = nullptr;
  // For a dialect in which the attributes decide where a named operand is. Its `infer` then does
  // the work of CheckSchema too.
  OperandRange (*find_operand)(const Node&, std::string_view name) = nullptr;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  // One of a node's `stated` attributes. It must be there, unless it is declared optional.
  const Attribute& Read(const Attributes& stated, std::string_view attribute) const;
  // "tf.Relu"; core operators go without a prefix.
  std::string FullName() const;
};

// The names in one of OpDef's lists, without "?", "..." or kind.
std::vector<std::string_view> DeclaredNames(std::string_view list);

// Whether the attributes' names, kinds and choices are those that `op` declares.
absl::Status CheckAttributes(const OpDef& op, const Attributes& attributes);
// The same, and whether it takes that many operands and regions.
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
