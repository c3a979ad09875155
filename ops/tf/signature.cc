#include "ops/tf/signature.h"

#include <algorithm>

#include "ir/status.h"

namespace inlet::tf {
namespace {

using Kind = Attribute::Kind;

// The attributes may not have been checked yet.
int64_t Length(const Argument& argument, const Attributes& attributes) {
  if (argument.is_type_list) {
    return std::ssize(attributes.OrEmpty(argument.type_attribute, Kind::kDTypes).dtypes());
  }
  if (argument.count_attribute.empty()) return 1;
  return attributes.OrEmpty(argument.count_attribute, Kind::kInt).i();
}

absl::StatusOr<DTypeList> Spread(const std::vector<Argument>& arguments,
                                 const Attributes& attributes) {
  DTypeList dtypes;
  for (const Argument& argument : arguments) {
    if (argument.is_type_list) {
      const std::vector<DType>& list = attributes[argument.type_attribute].dtypes();
      dtypes.insert(dtypes.end(), list.begin(), list.end());
      continue;
    }
    const int64_t length = Length(argument, attributes);
    INLET_REQUIRE(length >= 0 && length <= kMaxListLength, "attribute '", argument.count_attribute,
                  "' is ", length, ", but must be from 0 to ", kMaxListLength);
    const DType dtype = argument.type_attribute.empty()
                            ? argument.dtype
                            : attributes[argument.type_attribute].dtype();
    INLET_REQUIRE(dtype != DType::kUnknown, "attribute '", argument.type_attribute,
                  "' is not a dtype that inlet supports");
    for (int64_t i = 0; i < length; ++i) dtypes.push_back(dtype);
  }
  return dtypes;
}

}  // namespace

Type DeclaredType(DType dtype, const PartialShape& shape) {
  if (!shape) return Type(dtype);
  Dims dims;
  for (const int64_t size : *shape) dims.push_back(size < 0 ? Dim::Unknown() : size);
  return {dtype, std::move(dims)};
}

PartialShape StaticPart(const Type& type) {
  if (!type.has_rank()) return std::nullopt;
  Ints shape;
  for (const Dim dim : type.dims()) shape.push_back(dim.is_static() ? dim.value() : -1);
  return shape;
}

int OpSignature::FindAttribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes_, name, &AttributeSpec::name);
  return found == attributes_.end() ? -1 : static_cast<int>(found - attributes_.begin());
}

bool OpSignature::HasInput(std::string_view name) const {
  return std::ranges::find(inputs_, name, &Argument::name) != inputs_.end();
}

OperandRange OpSignature::FindInput(std::string_view name, const Attributes& attributes) const {
  int begin = 0;
  for (const Argument& input : inputs_) {
    const int length = static_cast<int>(Length(input, attributes));
    if (input.name == name) return {begin, length};
    begin += length;
  }
  return {};
}

void OpSignature::Complete(Attributes& attributes, absl::Span<const DType> operands) const {
  for (const AttributeSpec& spec : attributes_) {
    if (spec.default_value && !attributes.Has(spec.name)) {
      attributes.Set(spec.name, *spec.default_value);
    }
  }
  int64_t begin = 0;
  for (const Argument& input : inputs_) {
    if (begin < 0 || begin >= std::ssize(operands)) return;
    if (!input.type_attribute.empty() && !input.is_type_list &&
        !attributes.Has(input.type_attribute) && operands[begin] != DType::kUnknown) {
      attributes.Set(input.type_attribute, operands[begin]);
    }
    begin += std::min<int64_t>(Length(input, attributes), kMaxListLength);
  }
}

absl::Status OpSignature::CheckAttributes(const Attributes& attributes) const {
  for (const auto& [name, value] : attributes.entries()) {
    const int index = FindAttribute(name);
    if (index < 0) {
      INLET_REQUIRE(name.starts_with('_'), "attribute ", Quoted(name),
                    " is not one that inlet knows for this operator, and may change its meaning");
      continue;
    }
    const Kind kind = attributes_[index].kind;
    INLET_REQUIRE(value.kind() == kind || (kind >= Kind::kInts && value.is_empty_list()) ||
                      (kind == Kind::kTensor && value.kind() == Kind::kStrings),
                  "attribute '", name, "' must be ", KindName(kind), ", but is ",
                  KindName(value.kind()));
  }
  for (const AttributeSpec& spec : attributes_) {
    INLET_REQUIRE(attributes.Has(spec.name), "attribute '", spec.name, "' is missing");
  }
  return absl::OkStatus();
}

absl::StatusOr<DTypeList> OpSignature::InputDTypes(const Attributes& attributes) const {
  return Spread(inputs_, attributes);
}

absl::StatusOr<DTypeList> OpSignature::OutputDTypes(const Attributes& attributes) const {
  return Spread(outputs_, attributes);
}

absl::Status OpSignature::CheckOperands(const Attributes& attributes,
                                        absl::Span<const DType> operands) const {
  INLET_ASSIGN_OR_RETURN(const DTypeList expected, InputDTypes(attributes));
  INLET_REQUIRE(operands.size() == expected.size(), "takes ", expected.size(), " inputs, but has ",
                operands.size());
  int place = 0;
  for (const Argument& input : inputs_) {
    for (int64_t left = Length(input, attributes); left > 0; --left, ++place) {
      INLET_REQUIRE(operands[place] == expected[place] || operands[place] == DType::kUnknown,
                    "input '", input.name, "' must be ", expected[place], ", but is ",
                    operands[place]);
    }
  }
  return absl::OkStatus();
}

}  // namespace inlet::tf
