// The getters of Lowering that turn a call's arguments and a layer's options into C++ values.

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "ops/keras/lowering.h"

namespace inlet::keras {
namespace {

// The first tensor in nested lists, or null.
const Json* FirstTensor(const Json& value) {
  if (value.is_tensor()) return &value;
  for (const Json& item : value.items) {
    if (const Json* tensor = FirstTensor(item)) return tensor;
  }
  return nullptr;
}

// Returns whether `value` is an array of numbers whose axes from `axis` on have that shape.
bool CollectNumbers(const Json& value, const Shape& shape, size_t axis,
                    std::vector<const Json*>& numbers) {
  if (axis == shape.size()) return numbers.emplace_back(&value)->is_number();
  return value.is_list() && std::ssize(value.items) == shape[axis] &&
         std::ranges::all_of(value.items, [&](const Json& item) {
           return CollectNumbers(item, shape, axis + 1, numbers);
         });
}

absl::StatusOr<Tensor> ToTensor(const Json& value, DType dtype) {
  Shape shape;
  for (const Json* row = &value; row->is_list(); row = &row->at(0)) {
    shape.push_back(std::ssize(row->items));
  }
  std::vector<const Json*> numbers;
  INLET_REQUIRE(CollectNumbers(value, shape, 0, numbers), value.Excerpt(), " is not an array");
  Json::Kind kind = numbers.empty() ? Json::Kind::kInt : Json::Kind::kBool;
  Ints integers;
  std::vector<double> floats;
  for (const Json* number : numbers) {
    kind = std::max(kind, number->kind);
    integers.push_back(number->integer);
    floats.push_back(number->number);
  }
  if (value.dtype != DType::kUnknown) dtype = value.dtype;
  if (kind == Json::Kind::kFloat) {
    return Tensor::FromDoubles(IsFloat(dtype) || IsComplex(dtype) ? dtype : DType::kFloat32, shape,
                               floats);
  }
  if (!IsNumber(dtype)) dtype = kind == Json::Kind::kBool ? DType::kBool : DType::kInt32;
  return Tensor::FromInts(dtype, shape, integers);
}

}  // namespace

const Json& Lowering::option(std::string_view name) {
  static const auto* const null = new Json();
  const int index = layer().def->FindParameter(name);
  if (!Require(index >= 0 && frame_->values[index] != nullptr, "the file states no ", name)) {
    return *null;
  }
  frame_->was_read[index] = true;
  return *frame_->values[index];
}

const Json& Lowering::OrDefault(std::string_view name) {
  const Json& value = option(name);
  if (!value.is_null() || !ok()) return value;
  const auto& fallback = layer().def->parameters[layer().def->FindParameter(name)].default_value;
  return fallback ? *fallback : value;
}

int64_t Lowering::ToInteger(const Json& value, std::string_view name) {
  constexpr double kLimit = 1U << 31;
  if (value.is_tensor()) return ToInteger(Json::Int(ConstantInt(ToValue(value), name)), name);
  const bool fits = value.is_number() && std::abs(value.number) <= kLimit &&
                    value.number == std::floor(value.number);
  if (!fits) Require(false, name, " should be an integer of 32 bits, but is ", value.Excerpt());
  return fits ? static_cast<int64_t>(value.number) : 1;
}

int64_t Lowering::positive(std::string_view name) { return sizes(name, 1)[0]; }

double Lowering::number(std::string_view name) {
  const Json& value = OrDefault(name);
  if (!value.is_number()) Require(false, name, " should be a number, but is ", value.Excerpt());
  return value.number;
}

std::string_view Lowering::choice(std::string_view name,
                                  std::initializer_list<std::string_view> choices) {
  const Json& value = OrDefault(name);
  for (const std::string_view choice : choices) {
    if (absl::EqualsIgnoreCase(value.text, choice)) return choice;
  }
  Require(false, name, " should be one of ", absl::StrJoin(choices, ", "), ", but is ",
          value.Excerpt());
  return *choices.begin();
}

DType Lowering::dtype(std::string_view name, DType if_null) {
  const Json& value = OrDefault(name);
  if (value.is_null()) return if_null;
  const DType dtype = ParseDType(PolicyName(value)).value_or(DType::kUnknown);
  if (!IsData(dtype)) Unsupported(absl::StrCat("the dtype ", value.Excerpt()));
  return IsData(dtype) ? dtype : DType::kFloat32;
}

Ints Lowering::integers(std::string_view name) {
  const Json& value = OrDefault(name);
  if (!value.is_list()) return value.is_null() ? Ints() : Ints{ToInteger(value, name)};
  Ints integers;
  for (const Json& item : value.items) integers.push_back(ToInteger(item, name));
  return integers;
}

Ints Lowering::sizes(std::string_view name, int count) {
  Ints sizes = integers(name);
  if (sizes.size() == 1) sizes = Ints(count, sizes[0]);
  if (std::ssize(sizes) == count && std::ranges::all_of(sizes, [](int64_t n) { return n > 0; })) {
    return sizes;
  }
  Require(false, name, " should be ", count, " positive integer", count == 1 ? "" : "s",
          ", but is ", option(name).Excerpt());
  return Ints(count, 1);
}

Ints Lowering::axes(std::string_view name, Value x) {
  Ints axes = integers(name);
  for (int64_t& axis : axes) axis = Axis(axis, Rank(x));
  std::ranges::sort(axes);
  Require(std::ranges::adjacent_find(axes) == axes.end(), name, " repeats an axis");
  return ok() ? axes : Ints();
}

bool Lowering::channels_first() {
  return has("data_format") &&
         choice("data_format", {"channels_last", "channels_first"}) == "channels_first";
}

Value Lowering::ToValue(const Json& value, DType dtype) {
  if (value.is_tensor()) return frame_->operands[value.integer].value;
  if (const Json* tensor = FirstTensor(value)) {
    Values rows;
    for (const Json& item : value.items) rows.push_back(ToValue(item, ToValue(*tensor).dtype()));
    return Stack(rows, 0);
  }
  absl::StatusOr<Tensor> constant = ToTensor(value, dtype);
  return constant.ok() ? Const(*std::move(constant)) : Fail(constant.status());
}

Masked Lowering::ToMasked(const Json& value, DType dtype) {
  return value.is_tensor() ? frame_->operands[value.integer] : Masked{ToValue(value, dtype)};
}

Value Lowering::ToMask(const Json& value) {
  return value.is_null() ? Value() : Cast(ToValue(value), DType::kBool);
}

Masked Lowering::tensor(std::string_view name, DType dtype) {
  const Json& value = option(name);
  return value.is_null() ? Masked() : ToMasked(value, dtype);
}

Value Lowering::Autocast(Value x) {
  const DType dtype = layer().ComputeDType();
  return !layer().is_operation && IsFloat(x.dtype()) && IsFloat(dtype) ? Cast(x, dtype) : x;
}

Masked Lowering::raw_input() {
  const Json& first = option(layer().def->parameters.at(0).names[0]);
  const bool is_wrapped = !layer().is_operation && first.items.size() == 1;
  Masked x = ToMasked(is_wrapped ? first.items[0] : first);
  const Json& mask = mask_argument().is_list() ? mask_argument().at(0) : mask_argument();
  if (mask.is_tensor()) x.mask = ToMask(mask);
  Require(mask.is_tensor() || mask.is_null(), "its mask should be a tensor");
  return x;
}

Masked Lowering::input() {
  const Masked x = raw_input();
  return {Autocast(x.value), x.mask};
}

Masked Lowering::float_input() {
  const Masked x = raw_input();
  return {Cast(x.value, float_dtype()), x.mask};
}

std::vector<Masked> Lowering::inputs() {
  const Json& first = option(layer().def->parameters.at(0).names[0]);
  if (!first.is_list() || first.items.empty()) return {input()};
  const Json* beside = FirstTensor(first);
  std::vector<Masked> all;
  for (size_t i = 0; i < first.items.size(); ++i) {
    Masked& x = all.emplace_back(
        ToMasked(first.items[i], beside != nullptr ? ToValue(*beside).dtype() : DType::kUnknown));
    x.value = Autocast(x.value);
    if (mask_argument().is_list()) x.mask = ToMask(mask_argument().at(i));
  }
  if (mask_argument().is_tensor()) all[0].mask = ToMask(mask_argument());
  return all;
}

}  // namespace inlet::keras
