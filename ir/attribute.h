#ifndef INLET_IR_ATTRIBUTE_H_
#define INLET_IR_ATTRIBUTE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/dtype.h"
#include "ir/tensor.h"

namespace inlet {

// A shape as a file states it: null for an unknown rank, -1 for an unknown size.
using PartialShape = std::optional<Ints>;

// A constant property of a node. It never holds a symbol. Calling the getter of another kind than
// the attribute's is a bug: see ReportMisread. Only an empty list is a list of every kind, since a
// file cannot tell which it is.
class Attribute {
 public:
  // In the order of `Storage`.
  enum class Kind : uint8_t {
    kBool,
    kInt,
    kFloat,
    kString,
    kDType,
    kShape,
    kTensor,
    kInts,
    kFloats,
    kStrings,
    kDTypes,
    kShapes,
  };

  // NOLINTBEGIN(google-explicit-constructor)
  Attribute(bool value);
  Attribute(int value);
  Attribute(int64_t value);
  Attribute(double value);
  Attribute(const char* value);
  Attribute(std::string_view value);
  Attribute(std::string value);
  Attribute(DType value);
  Attribute(PartialShape value);
  Attribute(Tensor value);
  Attribute(Ints value);
  Attribute(std::vector<double> value);
  Attribute(std::vector<std::string> value);
  Attribute(std::vector<DType> value);
  Attribute(std::vector<PartialShape> value);
  // NOLINTEND(google-explicit-constructor)

  // Out of line, because every user would compile the variant's.
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(const Attribute& other);
  Attribute& operator=(Attribute&& other) noexcept;
  ~Attribute();

  // False, zero, or nothing, as `kind` has it.
  static const Attribute& Empty(Kind kind);

  Kind kind() const { return static_cast<Kind>(storage_.index()); }
  bool is_empty_list() const;

  bool b() const;
  int64_t i() const;
  double f() const;
  const std::string& s() const;
  DType dtype() const;
  const PartialShape& shape() const;
  const Tensor& tensor() const;
  const Ints& ints() const;
  const std::vector<double>& floats() const;
  const std::vector<std::string>& strings() const;
  const std::vector<DType>& dtypes() const;
  const std::vector<PartialShape>& shapes() const;

  // The getter, and the kind, for one of the types that those return.
  template <typename T>
  const T& Get() const;
  template <typename T>
  static constexpr Kind KindOf() {
    return KindAmong<T>(static_cast<Storage*>(nullptr));
  }

  // Floats compare by their bits.
  friend bool operator==(const Attribute& a, const Attribute& b);
  // Reads only a few bytes of a large tensor.
  size_t Hash() const;

 private:
  using Storage = std::variant<bool, int64_t, double, std::string, DType, PartialShape, Tensor,
                               Ints, std::vector<double>, std::vector<std::string>,
                               std::vector<DType>, std::vector<PartialShape>>;

  template <typename T, typename... Held>
  static constexpr Kind KindAmong(std::variant<Held...>*) {
    constexpr bool kIsSame[] = {std::is_same_v<T, Held>...};
    int index = 0;
    while (!kIsSame[index]) ++index;
    return static_cast<Kind>(index);
  }

  Storage storage_;
};

// For code that reads an attribute which is missing or of another kind. That is a bug, since nodes
// are checked against their operators first, so this ends the program with `message`.
void ReportMisread(const std::string& message);

// For code that reads attributes which no definition vouches for, such as a `call`'s. While `read`
// runs, a misread gives an empty value instead of ending the program, and becomes the result.
absl::Status CatchMisreads(absl::FunctionRef<absl::Status()> read);

// "bool", "int", "float", "string", "type", "shape", "tensor", "list(int)" and so on.
std::string_view KindName(Attribute::Kind kind);
std::optional<Attribute::Kind> ParseKind(std::string_view name);

struct NamedAttribute {
  std::string name;
  Attribute value;
};

// Attributes in the order in which they were set. Copies share storage until one changes.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::initializer_list<NamedAttribute> entries);
  explicit Attributes(std::vector<NamedAttribute> entries);

  const Attribute* Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }
  // The attribute must be there: see ReportMisread.
  const Attribute& operator[](std::string_view name) const;
  // For an attribute that a file is free to leave out, or to give another kind.
  const Attribute& OrEmpty(std::string_view name, Attribute::Kind kind) const;

  void Set(std::string_view name, Attribute value);
  void Erase(std::string_view name);

  absl::Span<const NamedAttribute> entries() const {
    return entries_ ? absl::MakeConstSpan(*entries_) : absl::Span<const NamedAttribute>();
  }

  // Both ignore the order.
  friend bool operator==(const Attributes& a, const Attributes& b);
  size_t Hash() const;

 private:
  std::shared_ptr<std::vector<NamedAttribute>> entries_;
};

}  // namespace inlet

#endif  // INLET_IR_ATTRIBUTE_H_
