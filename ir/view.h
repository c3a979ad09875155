#ifndef INLET_IR_VIEW_H_
#define INLET_IR_VIEW_H_

// A view reads a node's operands and attributes by name, with their C++ types. It is also the one
// place where the operator declares them:
//
//   INLET_ENUM(Direction, (kLeft, "left"), (kRight, "right"));
//
//   extern const OpDef kRotate;
//   struct Rotate : View {
//     INLET_VIEW(Rotate, kRotate, operand(x), optional_operand(fill), attribute(axis, int64_t),
//                attribute(direction, Direction));
//   };
//
//   constinit const OpDef kRotate = {..., .operands = Rotate::kOperands, ...,
//                                    .attributes = Rotate::kAttributes, ...};
//
// A pass or back end then writes `if (auto rotate = node.As<Rotate>()) rotate->axis()`. A type rule
// or kernel, which has no node, writes `Rotate(c.attrs()).axis()`.

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "ir/graph.h"

namespace inlet {

// An enumeration made by INLET_ENUM. An attribute holds its spelling, as a string.
template <typename E>
concept SpelledEnum = requires(E value) { Spellings(value); };

template <SpelledEnum E>
constexpr std::string_view Spelling(E value) {
  return Spellings(value)[static_cast<size_t>(value)];
}

template <SpelledEnum E>
constexpr std::optional<E> ParseEnum(std::string_view spelling) {
  for (size_t i = 0; i < Spellings(E()).size(); ++i) {
    if (Spellings(E())[i] == spelling) return static_cast<E>(i);
  }
  return std::nullopt;
}

// A parameter of type E that a formula may also spell as the text form does. A literal that is not
// one of E's spellings does not compile.
template <SpelledEnum E>
struct Choice {
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Choice(E choice) : value(choice) {}
  consteval Choice(const char* spelling) : value(ParseEnum<E>(spelling).value()) {}
  constexpr operator E() const { return value; }
  // NOLINTEND(google-explicit-constructor)

  E value;
};

// What all views share. A view points into its node or attributes, and is cheap to copy.
class View {
 public:
  // A view that was made from attributes alone has no node, operands or results.
  const Node& node() const;
  Value result(int i = 0) const { return node().result(i); }

 protected:
  explicit View(const Attributes& attributes) : attributes_(&attributes) {}
  // Ends the program unless the node `matches` the view.
  View(const Node& node, bool matches);

  const Attributes& attrs() const { return *attributes_; }

  // Null if the node has fewer operands.
  Value OperandAt(int position) const;

  template <typename T>
  static constexpr AttributeDef Declare(std::string_view name, bool optional) {
    if constexpr (SpelledEnum<T>) {
      return {name, Attribute::Kind::kString, optional, Spellings(T())};
    } else {
      return {name, Attribute::KindOf<T>(), optional};
    }
  }

  template <SpelledEnum E>
  E Read(std::string_view name, bool optional) const {
    return static_cast<E>(ReadChoice(name, optional, Spellings(E())));
  }
  template <typename T>
    requires(!SpelledEnum<T>)
  const T& Read(std::string_view name, bool optional) const {
    return Lookup(name, optional, Attribute::KindOf<T>()).template Get<T>();
  }

 private:
  const Attribute& Lookup(std::string_view name, bool optional, Attribute::Kind kind) const;
  size_t ReadChoice(std::string_view name, bool optional,
                    absl::Span<const std::string_view> spellings) const;

  const Attributes* attributes_;
  const Node* node_ = nullptr;
};

// Another kind of definition than OpDef gets views by declaring this function for itself.
inline bool IsInstance(const Node& node, const OpDef& op) { return node.Is(op); }

}  // namespace inlet

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

// Defines `enum class Name` from pairs of an enumerator and its spelling.
#define INLET_ENUM(Name, ...)                                                                 \
  enum class Name : uint8_t { INLET_EACH(INLET_ENUMERATOR, __VA_ARGS__) };                    \
  inline constexpr std::string_view k##Name##Spellings[] = {                                  \
      INLET_EACH(INLET_SPELLING, __VA_ARGS__)};                                               \
  constexpr absl::Span<const std::string_view> Spellings(Name) { return k##Name##Spellings; } \
  static_assert(::inlet::SpelledEnum<Name>)

// The members of the view `Name` of `definition`. Each of up to 16 entries declares a part of the
// operator, and becomes an accessor:
//
//   operand(x)                  Value x()
//   optional_operand(x)         Value x(), which is null if it is left out. It follows the others.
//   operands(xs)                absl::Span<const Value> xs(): all that remain.
//   attribute(a, T)             T a(), for an INLET_ENUM or a type that an Attribute holds.
//   optional_attribute(a, T)    The same, with T's empty value, or first enumerator, if left out.
#define INLET_VIEW(Name, definition, ...)                                                 \
 private:                                                                                 \
  enum { INLET_EACH(INLET_POSITION, __VA_ARGS__) };                                       \
                                                                                          \
 public:                                                                                  \
  explicit Name(const ::inlet::Attributes& attributes) : View(attributes) {}              \
  explicit Name(const ::inlet::Node& node) : View(node, Matches(node)) {}                 \
  static bool Matches(const ::inlet::Node& node) { return IsInstance(node, definition); } \
  INLET_EACH(INLET_ACCESSOR, __VA_ARGS__)                                                 \
  static constexpr std::string_view kOperands =                                           \
      ::inlet::WithoutLastComma("" INLET_EACH(INLET_OPERAND_NAME, __VA_ARGS__));          \
  static constexpr ::inlet::AttributeDef kAttributes[] = {                                \
      INLET_EACH(INLET_ATTRIBUTE_DEF, __VA_ARGS__)::inlet::AttributeDef()}

// The rest of this file serves those two macros. For each place where INLET_VIEW goes through its
// entries, there is a table of what each sort of entry becomes.

// clang-format off
#define INLET_POSITION(entry) INLET_POSITION_##entry
#define INLET_POSITION_operand(name) name##_position,
#define INLET_POSITION_optional_operand(name) name##_position,
#define INLET_POSITION_operands(name) name##_position,
#define INLET_POSITION_attribute(name, T)
#define INLET_POSITION_optional_attribute(name, T)

#define INLET_ACCESSOR(entry) INLET_ACCESSOR_##entry
#define INLET_ACCESSOR_operand(name) ::inlet::Value name() const { return OperandAt(name##_position); }
#define INLET_ACCESSOR_optional_operand(name) INLET_ACCESSOR_operand(name)
#define INLET_ACCESSOR_operands(name) auto name() const { return node().operands().subspan(name##_position); }
#define INLET_ACCESSOR_attribute(name, T) decltype(auto) name() const { return Read<T>(#name, false); }
#define INLET_ACCESSOR_optional_attribute(name, T) decltype(auto) name() const { return Read<T>(#name, true); }

#define INLET_OPERAND_NAME(entry) INLET_OPERAND_NAME_##entry
#define INLET_OPERAND_NAME_operand(name) #name ", "
#define INLET_OPERAND_NAME_optional_operand(name) #name "?, "
#define INLET_OPERAND_NAME_operands(name) #name "..., "
#define INLET_OPERAND_NAME_attribute(name, T)
#define INLET_OPERAND_NAME_optional_attribute(name, T)

#define INLET_ATTRIBUTE_DEF(entry) INLET_ATTRIBUTE_DEF_##entry
#define INLET_ATTRIBUTE_DEF_operand(name)
#define INLET_ATTRIBUTE_DEF_optional_operand(name)
#define INLET_ATTRIBUTE_DEF_operands(name)
#define INLET_ATTRIBUTE_DEF_attribute(name, T) Declare<T>(#name, false),
#define INLET_ATTRIBUTE_DEF_optional_attribute(name, T) Declare<T>(#name, true),

#define INLET_ENUMERATOR(pair) INLET_FIRST pair,
#define INLET_SPELLING(pair) INLET_SECOND pair,
#define INLET_FIRST(first, second) first
#define INLET_SECOND(first, second) second

// INLET_EACH(f, a, b) is `f(a) f(b)`. A macro cannot call itself, hence the chain.
#define INLET_EACH(f, a, ...) f(a) __VA_OPT__(INLET_EACH_2(f, __VA_ARGS__))
#define INLET_EACH_2(f, a, ...) f(a) __VA_OPT__(INLET_EACH_3(f, __VA_ARGS__))
#define INLET_EACH_3(f, a, ...) f(a) __VA_OPT__(INLET_EACH_4(f, __VA_ARGS__))
#define INLET_EACH_4(f, a, ...) f(a) __VA_OPT__(INLET_EACH_5(f, __VA_ARGS__))
#define INLET_EACH_5(f, a, ...) f(a) __VA_OPT__(INLET_EACH_6(f, __VA_ARGS__))
#define INLET_EACH_6(f, a, ...) f(a) __VA_OPT__(INLET_EACH_7(f, __VA_ARGS__))
#define INLET_EACH_7(f, a, ...) f(a) __VA_OPT__(INLET_EACH_8(f, __VA_ARGS__))
#define INLET_EACH_8(f, a, ...) f(a) __VA_OPT__(INLET_EACH_9(f, __VA_ARGS__))
#define INLET_EACH_9(f, a, ...) f(a) __VA_OPT__(INLET_EACH_10(f, __VA_ARGS__))
#define INLET_EACH_10(f, a, ...) f(a) __VA_OPT__(INLET_EACH_11(f, __VA_ARGS__))
#define INLET_EACH_11(f, a, ...) f(a) __VA_OPT__(INLET_EACH_12(f, __VA_ARGS__))
#define INLET_EACH_12(f, a, ...) f(a) __VA_OPT__(INLET_EACH_13(f, __VA_ARGS__))
#define INLET_EACH_13(f, a, ...) f(a) __VA_OPT__(INLET_EACH_14(f, __VA_ARGS__))
#define INLET_EACH_14(f, a, ...) f(a) __VA_OPT__(INLET_EACH_15(f, __VA_ARGS__))
#define INLET_EACH_15(f, a, ...) f(a) __VA_OPT__(INLET_EACH_16(f, __VA_ARGS__))
#define INLET_EACH_16(f, a) f(a)
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

namespace inlet {

constexpr std::string_view WithoutLastComma(std::string_view list) {
  return list.substr(0, list.rfind(','));
}

}  // namespace inlet

#endif  // INLET_IR_VIEW_H_
