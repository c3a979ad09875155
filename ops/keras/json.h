#ifndef INLET_OPS_KERAS_JSON_H_
#define INLET_OPS_KERAS_JSON_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/dtype.h"

namespace inlet::keras {

// A Python value as Keras saves it: JSON, which among a call's arguments may also hold tensors.
// Asking for a part that is not there gives null, so a path is followed without checks.
struct Json {
  enum class Kind : uint8_t { kNull, kBool, kInt, kFloat, kString, kList, kDict, kTensor };

  static Json Bool(bool value);
  static Json Int(int64_t value);
  static Json Float(double value);
  static Json String(std::string value);
  static Json List(std::vector<Json> items = {});
  static Json Dict();
  // The call's operand at that place.
  static Json Operand(int64_t index);

  bool is_null() const { return kind == Kind::kNull; }
  bool is_int() const { return kind == Kind::kInt; }
  // A bool counts, as in Python.
  bool is_number() const { return kind == Kind::kBool || is_int() || kind == Kind::kFloat; }
  bool is_string() const { return kind == Kind::kString; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_dict() const { return kind == Kind::kDict; }
  bool is_tensor() const { return kind == Kind::kTensor; }
  // Python's bool().
  bool is_true() const;

  // Null if this is no dictionary with that key.
  const Json* Find(std::string_view key) const;
  const Json& operator[](std::string_view key) const;
  const Json& at(size_t index) const;
  // Makes this a dictionary.
  void Set(std::string_view key, Json value);

  // JSON, in which a tensor is {"operand": index}.
  std::string ToString() const;
  // The start of that, for a message.
  std::string Excerpt() const;

  friend bool operator==(const Json& a, const Json& b);

  Kind kind = Kind::kNull;
  DType dtype = DType::kUnknown;  // Of a number or a list that was a NumPy array.
  int64_t integer = 0;            // Of a bool, an int or a tensor.
  double number = 0;              // Of any number.
  std::string text;
  std::vector<Json> items;        // Of a list, or a dictionary's values in the file's order.
  std::vector<std::string> keys;  // Of a dictionary.
};

}  // namespace inlet::keras

#endif  // INLET_OPS_KERAS_JSON_H_
