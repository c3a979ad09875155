#ifndef INLET_OPS_TF_SIGNATURE_H_
#define INLET_OPS_TF_SIGNATURE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ir/attribute.h"
#include "ir/op_def.h"
#include "ir/type.h"

namespace inlet::tf {

// An input or output of an operator, which may stand for a list of tensors.
struct Argument {
  std::string_view name;
  DType dtype = DType::kUnknown;  // Unless `type_attribute` gives it.
  std::string_view type_attribute;
  std::string_view count_attribute;
  bool is_type_list = false;  // `type_attribute` has a dtype for each tensor.
  bool is_ref = false;
};

struct AttributeSpec {
  std::string_view name;
  Attribute::Kind kind;
  std::optional<Attribute> default_value;
  // Whether the lowering need not read it: it is marked "~", or gives operands a type or a count.
  bool is_implied = false;
};

using DTypeList = absl::InlinedVector<DType, 4>;

// What TensorFlow's registry says of an operator. It validates nodes and is their dtype rule.
class OpSignature {
 public:
  // The syntax is described at Registration. The result refers to `text`.
  static absl::StatusOr<OpSignature> Parse(std::string_view text);

  const std::vector<Argument>& inputs() const { return inputs_; }
  const std::vector<Argument>& outputs() const { return outputs_; }
  const std::vector<AttributeSpec>& attributes() const { return attributes_; }
  // What inlet does not support of this operator; usually empty.
  std::string_view limit() const { return limit_; }

  // The place in attributes(), or -1.
  int FindAttribute(std::string_view name) const;
  // Where an input's tensors are among the operands; empty if there is no such input.
  OperandRange FindInput(std::string_view name, const Attributes& attributes) const;
  bool HasInput(std::string_view name) const;

  // Adds the defaults, and type attributes that only the operands tell.
  void Complete(Attributes& attributes, absl::Span<const DType> operands) const;
  // Checks names and kinds. Annotations, whose names start with "_", are free.
  absl::Status CheckAttributes(const Attributes& attributes) const;
  // The dtype of each operand, or result, of a node whose attributes have been checked.
  absl::StatusOr<DTypeList> InputDTypes(const Attributes& attributes) const;
  absl::StatusOr<DTypeList> OutputDTypes(const Attributes& attributes) const;
  // Checks the number of operands and those of their dtypes that are known.
  absl::Status CheckOperands(const Attributes& attributes, absl::Span<const DType> operands) const;

 private:
  friend class SignatureParser;

  std::vector<Argument> inputs_;
  std::vector<Argument> outputs_;
  std::vector<AttributeSpec> attributes_;
  std::string_view limit_;
};

// The type that a `dtype` and a `shape` attribute state.
Type DeclaredType(DType dtype, const PartialShape& shape);
// The reverse: only the integers of `type`, which mean the same in any module.
PartialShape StaticPart(const Type& type);

// The shared name that makes each VarHandleOp a variable of its own.
inline constexpr std::string_view kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

// Files may hold lists this long, and no longer, of one operator's results.
inline constexpr int kMaxListLength = 1 << 20;

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_SIGNATURE_H_
