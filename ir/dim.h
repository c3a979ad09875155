#ifndef INLET_IR_DIM_H_
#define INLET_IR_DIM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace inlet {

struct DimExpression;

// An integer, an interned expression over symbols, or unknown. Symbols stand for sizes, so they are
// never negative. Expressions are kept in a normal form: `a == b` means provably equal.
//
// Arithmetic never fails. Overflow, division by zero and an unknown operand give unknown.
class Dim {
 public:
  enum class Kind : uint8_t {
    kUnknown,
    kInteger,
    kSymbol,
    kSum,      // Two or more operands, like all below but kFloorDiv and kMod, which have two.
    kProduct,  // An integer coefficient comes first.
    kFloorDiv,
    kMod,  // With the sign of the divisor.
    kMin,
    kMax,
    kBroadcast,  // Sizes that are all equal, apart from those that are 1.
  };

  static constexpr int64_t kLargest = (int64_t{1} << 62) - 1;

  constexpr Dim() = default;
  constexpr Dim(int64_t value)  // NOLINT(google-explicit-constructor)
      : bits_(value >= -kLargest && value <= kLargest ? value * 2 + 1 : 0) {}
  explicit Dim(const DimExpression* expression) : bits_(reinterpret_cast<int64_t>(expression)) {}
  static constexpr Dim Unknown() { return {}; }

  bool is_unknown() const { return bits_ == 0; }
  bool is_static() const { return (bits_ & 1) != 0; }
  bool is_symbol() const { return kind() == Kind::kSymbol; }
  // Only if is_static().
  int64_t value() const { return bits_ >> 1; }

  Kind kind() const;
  absl::Span<const Dim> operands() const;
  // Only if is_symbol(). Ids count up from 0 in the order of creation.
  int symbol_id() const;
  std::string_view symbol_name() const;
  // The number of leaves.
  int size() const;
  // Each symbol in it, once.
  std::vector<Dim> Symbols() const;

  // Bounds that hold for all values of the symbols, if there are any.
  std::optional<int64_t> LowerBound() const;
  std::optional<int64_t> UpperBound() const;

  // Replaces each symbol, and simplifies. With integers for all of them, this evaluates.
  Dim Substitute(absl::FunctionRef<Dim(Dim symbol)> replacement) const;

  // A Python expression; "?" if unknown.
  std::string ToString() const;

  // Identity. Two unknowns are identical but not known to be equal: see ProvablyEqual.
  friend bool operator==(Dim a, Dim b) { return a.bits_ == b.bits_; }

  template <typename H>
  friend H AbslHashValue(H state, Dim dim) {
    return H::combine(std::move(state), dim.bits_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Dim dim) {
    sink.Append(dim.ToString());
  }

  // Null unless symbolic.
  const DimExpression* expression() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return is_static() ? nullptr : reinterpret_cast<const DimExpression*>(bits_);
  }

 private:
  int64_t bits_ = 0;  // Odd: an integer, doubled. Even: a pointer.
};

using Dims = absl::InlinedVector<Dim, 4>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
Dim FloorDiv(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);
Dim Mod(Dim a, Dim b);
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);
// The size that `a` and `b` broadcast to; unknown if they cannot.
Dim Broadcast(Dim a, Dim b);
Dim Product(absl::Span<const Dim> dims);

inline bool ProvablyEqual(Dim a, Dim b) { return a == b && !a.is_unknown(); }
bool ProvablyDifferent(Dim a, Dim b);
bool ProvablyLess(Dim a, Dim b);
bool ProvablyAtMost(Dim a, Dim b);

// "[batch, 3]".
std::string ToString(absl::Span<const Dim> dims);

// Owns symbols and the expressions over them. Dims of different tables must not meet.
class SymbolTable {
 public:
  SymbolTable();
  ~SymbolTable();

  // The symbol of that name, which must be an identifier.
  Dim Named(std::string_view name);
  // A new symbol, named `hint` as far as that is free and an identifier that Python allows.
  Dim Fresh(std::string_view hint = "");
  // How many symbols there are, which is also the next id.
  int size() const;

  struct Impl;

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace inlet

#endif  // INLET_IR_DIM_H_
