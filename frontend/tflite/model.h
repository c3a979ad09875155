#ifndef INLET_FRONTEND_TFLITE_MODEL_H_
#define INLET_FRONTEND_TFLITE_MODEL_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/attribute.h"
#include "ir/limits.h"
#include "ops/tf/registry.h"
#include "ops/tflite/registry.h"

// What a TensorFlow Lite file holds. Every index has been checked, and views point into the file.
namespace inlet::tflite {

namespace schema {
struct Operator;
struct Tensor;
}  // namespace schema

inline constexpr int kAbsent = -1;

struct TensorDef {
  std::string name;  // Not empty, and unique in its subgraph.
  DType dtype = DType::kUnknown;
  PartialShape shape;
  // Whether `shape` has axes, and is what TensorFlow inferred. The first converter, and tools other
  // than TensorFlow's, may state 1 for a size that varies.
  bool is_shape_sure = false;
  bool is_state = false;  // Of a recurrent layer: zero at first, and kept between calls.
  bool is_given = false;  // As an input, or by an operator.
  std::string_view data;
  const schema::Tensor* table = nullptr;
};

struct OperatorCode {
  bool is_supported() const { return definition || flex != nullptr; }

  std::string name;  // "CONV_2D", "FlexRoll" or that of another custom operator.
  bool is_custom = false;
  std::optional<Operator> definition;
  const tf::Operator* flex = nullptr;
};

struct OperatorDef {
  bool Is(std::string_view builtin) const { return !code->is_custom && code->name == builtin; }

  std::string name;  // That of its first result, if it has any.
  const OperatorCode* code = nullptr;
  std::vector<int> inputs;  // Places in the subgraph's tensors, or kAbsent.
  std::vector<int> outputs;
  std::vector<int> subgraphs;  // Those that it runs, in the order of its options.
  std::string_view custom_options;
  const schema::Operator* table = nullptr;
};

struct Subgraph {
  std::vector<TensorDef> tensors;
  std::vector<OperatorDef> operators;  // In the order in which they run.
  std::vector<int> inputs;
  std::vector<int> outputs;
};

struct Signature {
  using Entries = std::vector<std::pair<std::string_view, int>>;  // Keys and tensors.

  std::string_view key;
  int subgraph = 0;
  Entries inputs, outputs;
};

struct Model {
  std::vector<OperatorCode> codes;
  std::vector<Subgraph> subgraphs;  // At least one.
  std::vector<Signature> signatures;
  std::shared_ptr<const void> owner;  // Of the file's bytes.
  Limits limits;
};

absl::StatusOr<Model> ReadModel(std::string_view bytes, std::shared_ptr<const void> owner,
                                const Limits& limits);

// Tensors.

// An integer stands for (integer - zero point) * scale. Both are float32, and broadcast to the
// tensor's shape.
struct Quantization {
  Tensor scale, zero_point;
};
// Null if the tensor has no scale, or holds no integers.
absl::StatusOr<std::optional<Quantization>> QuantizationOf(const TensorDef& tensor);

// The sizes with which the tensor starts. They have 1 where `shape` has -1.
Ints StoredShape(const TensorDef& tensor);
// A view of the file, unless the tensor is sparse or holds strings or integers of 4 bits.
absl::StatusOr<Tensor> ReadConstant(const TensorDef& tensor, const Model& model);

// Options.

// The fields of a builtin operator's table, or what a custom one has: see INLET_TFLITE_CUSTOM_OP.
absl::StatusOr<Attributes> OptionsOf(const OperatorDef& op);
// The names of the fields of a table of options.
std::vector<std::string_view> OptionNames(std::string_view table);
// The bytes of the NodeDef that a Flex operator stands for.
absl::StatusOr<std::string> FlexNodeOf(const OperatorDef& op);

}  // namespace inlet::tflite

#endif  // INLET_FRONTEND_TFLITE_MODEL_H_
