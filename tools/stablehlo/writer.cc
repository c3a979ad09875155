#include "tools/stablehlo/writer.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "ops/idioms/idioms.h"

namespace inlet::stablehlo {
namespace {

std::string NamesOf(const Refs& refs) {
  return absl::StrJoin(refs, ", ", [](std::string* out, const Ref& ref) { *out += ref.name(); });
}

std::string TypesOf(const Refs& refs) {
  return absl::StrJoin(refs, ", ", [](std::string* out, const Ref& ref) { *out += TypeText(ref); });
}

// Weights are told apart by where they are stored, which reads none of them. The module keeps them
// there.
std::string KeyOf(const Tensor& tensor) {
  const std::string_view bytes = tensor.bytes();
  if (!IsWeight(tensor)) return absl::StrCat(TypeText({tensor.dtype(), tensor.shape()}), bytes);
  return absl::StrCat(tensor.dtype(), " ", bytes.size(), " ", absl::Hex(bytes.data()));
}

}  // namespace

void Writer::set_origin(Origin origin) {
  if (!is_location_fixed_) location_ = LocationText(origin);
}

void Writer::FixLocation(std::string_view name) {
  location_ = absl::StrCat("loc(", StringText(name), ")");
  is_location_fixed_ = true;
}

Ref Writer::Use(Value value) {
  if (value.constant() == nullptr) return bound_.at(value);
  const std::string location = location_;
  if (!value.node()->origin().empty()) set_origin(value.node()->origin());
  Ref ref = Constant(*value.constant());
  location_ = location;
  return ref;
}

Refs Writer::UseAll(absl::Span<const Value> values) {
  Refs refs;
  for (const Value value : values) refs.push_back(Use(value));
  return refs;
}

Refs Writer::ApplyMany(std::string_view op, const Refs& operands, const TensorTypes& results,
                       std::string_view attributes, const std::vector<Block>& regions) {
  Refs refs;
  for (const TensorType& type : results) refs.push_back(NewRef(type));
  sink_.Print(Indent(), NamesOf(refs), refs.empty() ? "\"" : " = \"",
              absl::StrContains(op, '.') ? "" : "stablehlo.", op, "\"(", NamesOf(operands), ")");
  for (const Block& block : regions) {
    sink_.Write(&block == &regions.front() ? " (" : ", ");
    WriteBlock(block);
  }
  if (!regions.empty()) sink_.Write(")");
  if (!attributes.empty()) sink_.Print(" {", attributes, "}");
  const bool is_list = refs.size() != 1;
  sink_.Print(" : (", TypesOf(operands), ") -> ", is_list ? "(" : "", TypesOf(refs),
              is_list ? ") " : " ", location_, "\n");
  return refs;
}

void Writer::WriteBlock(const Block& block) {
  Refs arguments;
  sink_.Print("{\n", Indent(), "^bb0(");
  for (const TensorType& type : block.arguments) {
    arguments.push_back(NewRef(type));
    sink_.Print(arguments.size() > 1 ? ", " : "", arguments.back().name(), ": ", TypeText(type));
  }
  sink_.Write("):\n");
  const std::string location = location_;
  constants_.emplace_back();
  const Refs results = block.write(arguments);
  location_ = location;
  ApplyMany("return", results, {});
  constants_.pop_back();
  sink_.Print(Indent(), "}");
}

Refs Writer::Shield(const Refs& operands, Value result) {
  if (!delicate_.contains(result)) return operands;
  return ApplyMany("optimization_barrier", operands, {operands.begin(), operands.end()});
}

Ref Writer::Constant(const Tensor& tensor) {
  const std::string key = KeyOf(tensor);
  for (const auto& written : constants_) {
    const auto found = written.find(key);
    if (found != written.end()) return Reshape(found->second, tensor.shape());
  }
  return constants_.back()[key] = WriteConstant(tensor);
}

Ref Writer::WriteConstant(const Tensor& tensor) {
  // Versions of MLIR differ on whether a bool in hex takes a bit or a byte.
  if (tensor.dtype() == DType::kBool && tensor.bytes().size() > 1) {
    const Tensor bytes = *Tensor::View(DType::kUInt8, tensor.shape(), tensor.bytes(), nullptr);
    return Convert(WriteConstant(bytes), DType::kBool);
  }
  Ref ref = NewRef({tensor.dtype(), tensor.shape()});
  sink_.Print(Indent(), ref.name(), " = stablehlo.constant ");
  WriteElements(tensor, sink_);
  sink_.Print(" : ", TypeText(ref), " ", location_, "\n");
  return ref;
}

Ref Writer::Full(const TensorType& type, double element) {
  return Broadcast(Constant(Tensor::FromDoubles(type.dtype, {}, {element})), type.shape);
}

Ref Writer::Convert(const Ref& x, DType dtype) {
  return x.dtype == dtype ? x : Apply("convert", {x}, {dtype, x.shape});
}

Ref Writer::Reshape(const Ref& x, const Shape& shape) {
  return x.shape == shape ? x : Apply("reshape", {x}, {x.dtype, shape});
}

Ref Writer::Broadcast(const Ref& x, const Shape& shape) {
  if (x.shape == shape) return x;
  const int64_t rank = std::ssize(shape);
  return BroadcastInDim(x, shape, idioms::Sequence(rank - x.rank(), rank));
}

Ref Writer::Transpose(const Ref& x, const Ints& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  Shape shape;
  for (const int64_t axis : permutation) shape.push_back(x.shape[axis]);
  return Apply("transpose", {x}, {x.dtype, shape}, "permutation = " + ArrayText(permutation));
}

Ref Writer::BroadcastInDim(const Ref& x, const Shape& shape, const Ints& axes) {
  return Apply("broadcast_in_dim", {x}, {x.dtype, shape},
               "broadcast_dimensions = " + ArrayText(axes));
}

Ref Writer::Reverse(const Ref& x, const Ints& axes) {
  return axes.empty() ? x : Apply("reverse", {x}, x, "dimensions = " + ArrayText(axes));
}

Ref Writer::Slice(const Ref& x, const Shape& starts, const Shape& limits, const Shape& strides) {
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.push_back((limits[axis] - starts[axis] + strides[axis] - 1) / strides[axis]);
  }
  return Apply("slice", {x}, {x.dtype, shape},
               absl::StrCat("start_indices = ", ArrayText(starts), ", limit_indices = ",
                            ArrayText(limits), ", strides = ", ArrayText(strides)));
}

Ref Writer::Pad(const Ref& x, const Ref& element, const Ints& low, const Ints& high) {
  Shape shape = x.shape;
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += low[axis] + high[axis];
  return Apply(
      "pad", {x, element}, {x.dtype, shape},
      absl::StrCat("edge_padding_low = ", ArrayText(low), ", edge_padding_high = ", ArrayText(high),
                   ", interior_padding = ", ArrayText(Ints(x.rank(), 0))));
}

Ref Writer::Iota(const TensorType& type, int64_t axis) {
  return Apply("iota", {}, type, absl::StrCat("iota_dimension = ", axis, " : i64"));
}

Ref Writer::Compare(std::string_view direction, const Ref& x, const Ref& y) {
  return Apply(
      "compare", {x, y}, {DType::kBool, x.shape},
      absl::StrCat("comparison_direction = #stablehlo<comparison_direction ", direction, ">"));
}

Block Writer::Combiner(std::string_view op, DType dtype) {
  return {{{dtype}, {dtype}}, [this, op](const Refs& pair) { return Refs{Map(op, pair)}; }};
}

}  // namespace inlet::stablehlo
