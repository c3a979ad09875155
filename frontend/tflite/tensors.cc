// The values and the scales of a file's tensors.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "frontend/tflite/model.h"
#include "frontend/tflite/schema_generated.h"
#include "ir/status.h"

namespace inlet::tflite {
namespace {

// Converters do not align lists of 64-bit integers, so each element is copied.
template <typename T, typename Element = int64_t>
std::vector<Element> ListOf(const flatbuffers::Vector<T>* list) {
  std::vector<Element> elements(list != nullptr ? list->size() : 0);
  for (size_t i = 0; i < elements.size(); ++i) {
    T element;
    std::memcpy(&element, list->Data() + i * sizeof(T), sizeof(T));
    elements[i] = element;
  }
  return elements;
}

Ints ListOf(schema::IndexVector type, const void* table) {
  if (table == nullptr) return {};
  switch (type) {
    case schema::IndexVector::Int32Vector:
      return ListOf(static_cast<const schema::Int32Vector*>(table)->values());
    case schema::IndexVector::Uint16Vector:
      return ListOf(static_cast<const schema::Uint16Vector*>(table)->values());
    case schema::IndexVector::Uint8Vector:
      return ListOf(static_cast<const schema::Uint8Vector*>(table)->values());
    default:
      return {};
  }
}

// The number of strings, where each starts and where the last ends, as int32, and then the bytes.
absl::StatusOr<Tensor> ReadStrings(Shape shape, int64_t count, std::string_view data) {
  const auto word = [&](int64_t index) {
    uint32_t value = 0;
    std::memcpy(&value, data.data() + 4 * index, 4);
    return value;
  };
  INLET_REQUIRE(std::ssize(data) / 4 >= count + 2 && word(0) == count, "it does not hold ", count,
                " strings");
  std::vector<std::string> strings;
  for (int64_t i = 1; i <= count; ++i) {
    INLET_REQUIRE(word(i) <= word(i + 1) && word(i + 1) <= data.size(), "its strings are damaged");
    strings.emplace_back(data.substr(word(i), word(i + 1) - word(i)));
  }
  return Tensor::FromStrings(std::move(shape), std::move(strings));
}

// Each byte has two elements, the first in its low half.
absl::StatusOr<Tensor> ReadNibbles(Shape shape, int64_t count, std::string_view data) {
  INLET_REQUIRE(std::ssize(data) >= (count + 1) / 2, "it does not hold ", count, " elements");
  INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DType::kInt8, std::move(shape)));
  const absl::Span<int8_t> elements = tensor.mutable_data<int8_t>();
  for (int64_t i = 0; i < count; ++i) {
    const int nibble = (static_cast<uint8_t>(data[i / 2]) >> (i % 2 * 4)) & 15;
    elements[i] = static_cast<int8_t>(nibble < 8 ? nibble : nibble - 16);
  }
  return tensor;
}

// A sparse tensor is a tree with a level for each axis, and one more for each axis that is cut into
// blocks. Its leaves are the stored elements. On a dense level each node has all children. On any
// other, node n has the children indices[segments[n]] up to indices[segments[n + 1]].
//
// For example, a [2, 4] matrix in blocks of 1 x 2, with only the block at row 1 and columns 2 to 3,
// has three levels: dense of size 2; segments [0, 0, 1] and indices [1]; dense of size 2. A step on
// them skips 4, 2 and 1 elements, so the two leaves lie at 4 + 2 + 0 and 4 + 2 + 1.
class SparseTensor {
 public:
  SparseTensor(std::string_view data, Tensor& dense) : data_(data), dense_(dense) {}

  absl::Status Fill(const schema::SparsityParameters& sparsity) {
    INLET_RETURN_IF_ERROR(ReadLevels(sparsity));
    return dense_.size() == 0 ? absl::OkStatus() : Visit(0, 0, 0);
  }

 private:
  struct Level {
    int64_t size, stride;
    bool is_dense;
    Ints segments, indices;
  };

  absl::Status ReadLevels(const schema::SparsityParameters& sparsity) {
    const Ints order = ListOf(sparsity.traversal_order()), blocked = ListOf(sparsity.block_map());
    const auto* metadata = sparsity.dim_metadata();
    const int64_t rank = dense_.rank(), count = rank + std::ssize(blocked);
    Ints sorted = order;
    std::ranges::sort(sorted);
    INLET_REQUIRE(count > 0 && count <= 2 * rank && std::ssize(order) == count &&
                      metadata != nullptr && metadata->size() == count && sorted.front() == 0 &&
                      sorted.back() == count - 1 &&
                      std::ranges::adjacent_find(sorted) == sorted.end(),
                  "its sparse axes are damaged");
    Ints sizes(dense_.shape().begin(), dense_.shape().end()), strides(rank, 1);
    for (int64_t axis = rank - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * sizes[axis];
    for (const int64_t axis : blocked) {
      const auto level = std::ranges::find(order, std::ssize(sizes)) - order.begin();
      const int64_t block = metadata->Get(level)->dense_size();
      INLET_REQUIRE(
          axis >= 0 && axis < rank && block > 0 && sizes[axis] > 0 && sizes[axis] % block == 0,
          "its sparse blocks do not fit its shape");
      sizes.push_back(block);
      strides.push_back(int64_t{strides[axis]});
      sizes[axis] /= block;
      strides[axis] *= block;
    }
    for (int64_t i = 0; i < count; ++i) {
      const schema::DimensionMetadata& level = *metadata->Get(i);
      levels_.push_back({sizes[order[i]], strides[order[i]],
                         level.format() == schema::DimensionType::DENSE,
                         ListOf(level.segments_type(), level.segments()),
                         ListOf(level.indices_type(), level.indices())});
      INLET_REQUIRE(std::ranges::is_sorted(levels_.back().segments),
                    "its sparse indices are damaged");
    }
    return absl::OkStatus();
  }

  // `node` counts along its level, and `offset` is where its first element goes.
  absl::Status Visit(size_t depth, int64_t node, int64_t offset) {
    if (depth == levels_.size()) {
      const int width = ByteSize(dense_.dtype());
      INLET_REQUIRE(node < std::ssize(data_) / width, "it has too few sparse elements");
      std::memcpy(dense_.mutable_bytes() + offset * width, data_.data() + node * width, width);
      return absl::OkStatus();
    }
    const Level& level = levels_[depth];
    INLET_REQUIRE(level.is_dense || node + 1 < std::ssize(level.segments),
                  "its sparse indices are damaged");
    const int64_t first = level.is_dense ? node * level.size : level.segments[node];
    const int64_t end = level.is_dense ? first + level.size : level.segments[node + 1];
    INLET_REQUIRE(level.is_dense || (first >= 0 && end <= std::ssize(level.indices)),
                  "its sparse indices are damaged");
    for (int64_t child = first; child < end; ++child) {
      const int64_t index = level.is_dense ? child - first : level.indices[child];
      INLET_REQUIRE(index >= 0 && index < level.size, "a sparse index is out of range");
      INLET_RETURN_IF_ERROR(Visit(depth + 1, child, offset + index * level.stride));
    }
    return absl::OkStatus();
  }

  std::string_view data_;
  Tensor& dense_;
  std::vector<Level> levels_;
};

}  // namespace

absl::StatusOr<std::optional<Quantization>> QuantizationOf(const TensorDef& tensor) {
  const schema::QuantizationParameters* table = tensor.table->quantization();
  if (table == nullptr || !IsInteger(tensor.dtype)) return std::nullopt;
  if (table->details_type() != schema::QuantizationDetails::NONE) {
    return absl::UnimplementedError(absl::StrCat("the custom or blockwise quantization of ",
                                                 Quoted(tensor.name), " is not supported"));
  }
  const std::vector<double> scales = ListOf<float, double>(table->scale());
  if (scales.empty() || scales == std::vector<double>{0}) return std::nullopt;
  Ints zero_points = ListOf(table->zero_point());
  if (zero_points.size() <= 1) {
    zero_points.resize(scales.size(), zero_points.empty() ? 0 : zero_points[0]);
  }
  INLET_REQUIRE(
      zero_points.size() == scales.size() &&
          std::ranges::all_of(scales, [](double s) { return std::isfinite(s) && s >= 0; }),
      "the scales of ", Quoted(tensor.name), " are damaged");
  Shape shape;
  if (scales.size() > 1) {
    const Ints sizes = StoredShape(tensor);
    // Some converters gave a bias the axis of its filter.
    const int64_t axis = sizes.size() == 1 ? 0 : table->quantized_dimension();
    INLET_REQUIRE(axis >= 0 && axis < std::ssize(sizes) && sizes[axis] == std::ssize(scales),
                  Quoted(tensor.name), " has ", scales.size(),
                  " scales, which do not fit its axis ", axis);
    shape.assign(sizes.size() - axis, 1);
    shape[0] = sizes[axis];
  }
  return Quantization{Tensor::FromDoubles(DType::kFloat32, shape, scales),
                      Tensor::FromInts(DType::kFloat32, shape, zero_points)};
}

Ints StoredShape(const TensorDef& tensor) { return ListOf(tensor.table->shape()); }

absl::StatusOr<Tensor> ReadConstant(const TensorDef& tensor, const Model& model) {
  INLET_REQUIRE(IsData(tensor.dtype), "a constant of this type is not supported");
  const Ints sizes = StoredShape(tensor);
  const Shape shape(sizes.begin(), sizes.end());
  const std::optional<int64_t> count = ElementCount(shape);
  INLET_REQUIRE(count, "no tensor can have its shape");
  if (*count == 0) return Tensor::Allocate(tensor.dtype, shape);
  const bool has_nibbles = tensor.table->type() == schema::TensorType::INT4;
  const int64_t bytes = *count * ByteSize(tensor.dtype);
  if (const schema::SparsityParameters* sparsity = tensor.table->sparsity()) {
    INLET_REQUIRE(IsNumber(tensor.dtype) && !has_nibbles,
                  "a sparse constant of this type is not supported");
    if (bytes > model.limits.max_allocated_bytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "it takes ", bytes, " bytes, past the limit of ", model.limits.max_allocated_bytes));
    }
    INLET_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(tensor.dtype, shape));
    INLET_RETURN_IF_ERROR(SparseTensor(tensor.data, dense).Fill(*sparsity));
    return dense;
  }
  INLET_REQUIRE(!tensor.data.empty(), "it has no data, and nothing computes it before it is read");
  if (tensor.dtype == DType::kString) return ReadStrings(shape, *count, tensor.data);
  if (has_nibbles) return ReadNibbles(shape, *count, tensor.data);
  INLET_REQUIRE(std::ssize(tensor.data) >= bytes, "it needs ", bytes, " bytes, but has ",
                tensor.data.size());
  const std::string_view data = tensor.data.substr(0, bytes);
  INLET_REQUIRE(tensor.dtype != DType::kBool ||
                    std::ranges::all_of(data, [](char byte) { return byte == 0 || byte == 1; }),
                "it holds a bool that is neither true nor false");
  return Tensor::View(tensor.dtype, shape, data, model.owner);
}

}  // namespace inlet::tflite
