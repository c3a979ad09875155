#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/rewrite/shared_weights.h"

namespace inlet {
namespace {

// A float32 constant, with a factor for each index of its last axis. Nearly all the bytes of an
// export pass through here, so they are read once, in place, and written once.
struct ScaledWeights {
  Value weights;
  std::vector<float> scale;
};

std::optional<ScaledWeights> AsScaledWeights(Value value) {
  const Node* mul = value.DefinedBy(core::kMul);
  const Value weights = mul != nullptr ? mul->operand(0) : value;
  const Tensor* tensor = weights.constant();
  if (tensor == nullptr || tensor->dtype() != DType::kFloat32 || tensor->is_splat() ||
      tensor->rank() < 2 || tensor->size() == 0) {
    return std::nullopt;
  }
  ScaledWeights scaled = {weights, std::vector<float>(tensor->shape().back(), 1)};
  if (mul == nullptr) return scaled;
  const Tensor* scale = mul->operand(1).constant();
  if (scale == nullptr || scale->shape() != Shape{tensor->shape().back()}) return std::nullopt;
  for (int64_t i = 0; i < scale->size(); ++i)
    scaled.scale[i] = static_cast<float>(scale->DoubleAt(i));
  return scaled;
}

// Mapped bytes may be unaligned.
void LoadScaled(const char* source, const float* scale, int64_t count, float* __restrict target) {
  for (int64_t i = 0; i < count; ++i) {
    float element = 0;
    std::memcpy(&element, source + i * sizeof(float), sizeof(float));
    target[i] = element * scale[i];
  }
}

// The byte offset of each run along the last axis, with the other axes taken in the order `axes`.
std::vector<int64_t> RowOffsets(const Shape& shape, absl::Span<const int64_t> axes) {
  std::vector<int64_t> offsets = {0};
  for (const int64_t axis : axes) {
    int64_t stride = sizeof(float);
    for (size_t later = axis + 1; later < shape.size(); ++later) stride *= shape[later];
    std::vector<int64_t> finer;
    finer.reserve(offsets.size() * shape[axis]);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(offset + i * stride);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

// Writes the rows as columns, through a tile that fits the first cache.
void TransposeRows(const ScaledWeights& source, absl::Span<const int64_t> offsets, float* target) {
  constexpr int64_t kTile = 64;
  const char* bytes = source.weights.constant()->bytes().data();
  const int64_t rows = std::ssize(offsets);
  const int64_t columns = std::ssize(source.scale);
  float tile[kTile][kTile + 4];
  for (int64_t column = 0; column < columns; column += kTile) {
    const int64_t width = std::min(kTile, columns - column);
    for (int64_t row = 0; row < rows; row += kTile) {
      const int64_t height = std::min(kTile, rows - row);
      for (int64_t i = 0; i < height; ++i) {
        LoadScaled(bytes + offsets[row + i] + column * sizeof(float), &source.scale[column], width,
                   tile[i]);
      }
      for (int64_t j = 0; j < width; ++j) {
        float* out = target + (column + j) * rows + row;
        for (int64_t i = 0; i < height; ++i) out[i] = tile[i][j];
      }
    }
  }
}

// For the result of `node`, which is a transpose or a mul. It has no dtype if the source has other
// users, so that it would stay beside the copy.
Tensor AllocateCopy(const Node& node, const ScaledWeights& source) {
  if (!source.weights.has_one_use() || !node.operand(0).has_one_use()) return {};
  const std::optional<Shape> shape = node.result().type().StaticShape();
  return shape ? Tensor::Allocate(DType::kFloat32, *shape).value_or(Tensor()) : Tensor();
}

// As from HWIO to OIHW.
bool MovesLastAxisFirst(const Node& node) {
  const auto transpose = node.As<core::Transpose>();
  const int rank = transpose ? node.result().rank() : 0;
  return transpose && rank > 1 && transpose->permutation().front() == rank - 1;
}

Value FoldTranspose(Node& node, Rewriter& r) {
  const std::optional<ScaledWeights> source = AsScaledWeights(node.operand(0));
  if (!source || !MovesLastAxisFirst(node)) return {};
  Tensor target = AllocateCopy(node, *source);
  if (target.dtype() == DType::kUnknown) return {};
  const absl::Span<const int64_t> permutation = core::Transpose(node).permutation();
  TransposeRows(*source, RowOffsets(source->weights.constant()->shape(), permutation.subspan(1)),
                target.mutable_data<float>().data());
  return r.Const(std::move(target));
}

bool AwaitsTranspose(const Node& node) {
  const Value result = node.result();
  return result.has_one_use() && MovesLastAxisFirst(*result.first_use()->user) &&
         node.operand(0).has_one_use() && AsScaledWeights(result);
}

Value FoldScale(Node& node, Rewriter& r) {
  const std::optional<ScaledWeights> source = AsScaledWeights(node.result());
  if (!source || AwaitsTranspose(node)) return {};
  Tensor target = AllocateCopy(node, *source);
  if (target.dtype() == DType::kUnknown) return {};
  const char* bytes = source->weights.constant()->bytes().data();
  const int64_t width = std::ssize(source->scale);
  for (int64_t i = 0; i < target.size(); i += width) {
    LoadScaled(bytes + i * sizeof(float), source->scale.data(), width,
               &target.mutable_data<float>()[i]);
  }
  return r.Const(std::move(target));
}

Value FoldAnySize(Node& node, Rewriter& r) {
  if (!IsFoldable(node)) return {};
  if (!IsView(&node) && FoldingCopiesWeights(node)) {
    return r.Decline("folding it would copy a shared weight");
  }
  int64_t cap = r.module().limits().max_folded_bytes;
  int64_t stored = 0;
  for (const Value operand : node.operands()) {
    stored = (node.Is(core::kConcat) ? stored : 0) + std::ssize(operand.constant()->bytes());
    cap = std::max(cap, stored);
  }
  if (node.Is(core::kMul) && AwaitsTranspose(node)) return {};
  r.set_max_folded_bytes(cap);
  const Values folded = r.Apply(node.op(), node.operands(), node.attrs());
  if (!folded.empty() && folded[0].constant() != nullptr) r.Replace(node, folded);
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kTranspose, FoldTranspose},
    {&core::kMul, FoldScale},
    {nullptr, FoldAnySize},
};

}  // namespace

absl::StatusOr<bool> FoldWeights(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet
