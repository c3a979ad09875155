#ifndef INLET_FRONTEND_TENSORFLOW_DECODE_H_
#define INLET_FRONTEND_TENSORFLOW_DECODE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/attribute.h"
#include "ir/dtype.h"
#include "ir/limits.h"
#include "ir/tensor.h"
#include "proto/graph.pb.h"

namespace inlet {

// A reference gives what it refers to, and a quantized type its plain integer. kUnknown for a type
// that inlet lacks.
DType DecodeDType(proto::DataType dtype);

// Every negative size becomes -1.
PartialShape DecodeShape(const proto::TensorShapeProto& shape);

// "[?, 3]", or "[*]" for an unknown rank.
std::string ShapeText(const PartialShape& shape);

// Whether the two have the same rank and sizes, as far as both state them.
bool Fits(const PartialShape& declared, absl::Span<const int64_t> shape);

// Shares the bytes of `tensor_content`, and outlives `tensor`. One repeated value gives a splat.
absl::StatusOr<Tensor> DecodeTensor(const proto::TensorProto& tensor, const Limits& limits = {});
// `bytes` are the length of each string as a varint, `gap` other bytes, and then all the strings.
absl::StatusOr<Tensor> DecodeStrings(Shape shape, std::string_view bytes, size_t gap);

// A function becomes its name, and an empty list a list(int).
// A placeholder, a list of tensors and an unset value are errors.
absl::StatusOr<Attribute> DecodeAttribute(const proto::AttrValue& value, const Limits& limits = {});

// The default instance, whose value is not set, if there is no such attribute.
const proto::AttrValue& FindAttr(const proto::NodeDef& node, std::string_view name);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_DECODE_H_
