#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "ops/composite/sequences.h"
#include "ops/idioms/idioms.h"
#include "passes/optimize/formula.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/quantized.h"

namespace inlet {
namespace {

// (a @ b) transposed is b transposed @ a transposed. Keras 2 computes its scores that way round.
Value SwapOperands(Node& node, Rewriter& r) {
  const Node* product = FusibleProducer(node.operand(0), node.parent());
  if (product == nullptr || !product->Is(core::kMatMul)) return {};
  Ints permutation = core::Transpose(node).permutation();
  std::swap(permutation[permutation.size() - 2], permutation.back());
  const core::MatMul matmul(*product);
  // Weights stay on the right, where other patterns look for them.
  if (!std::ranges::is_sorted(permutation) || matmul.b().constant() != nullptr ||
      AsQuantizedWeight(matmul.b()))
    return {};
  return r.MatMul(matmul.b(), matmul.a(), !matmul.transpose_b(), !matmul.transpose_a());
}

// Keras 3 makes its mask in the shape of the scores, which would keep them from being fused.
Value ReadSizesElsewhere(Node& shape, Rewriter& r) {
  const Value scores = shape.operand(0);
  const Use* first = scores.first_use();
  if (scores.rank() < 2 || first->next == nullptr || first->next->next != nullptr) return {};
  const Node& masking = *(first->user == &shape ? first->next : first)->user;
  if (!(masking.Is(core::kSelect) || masking.Is(core::kAdd)) || !masking.result().has_one_use() ||
      !masking.result().first_use()->user->Is(core::kSoftmax)) {
    return {};
  }
  for (const Dim size : scores.dims()) {
    for (const Dim symbol : size.Symbols()) {
      if (r.module().Definition(symbol).value == scores) return {};
    }
  }
  return r.Vector(scores.dims());
}

// Moves a constant factor of `value` into `scale`, and returns the rest.
Value Unscaled(Value value, const Region& region, double& scale) {
  const Node* node = FusibleProducer(value, region);
  if (node == nullptr || !(node->Is(core::kMul) || node->Is(core::kDiv))) return value;
  const int inner = node->Is(core::kMul) && ScalarValue(node->operand(0)) ? 1 : 0;
  const double number = ScalarValue(node->operand(1 - inner)).value_or(0);
  if (!std::isnormal(number) || !SameDims(value, node->operand(inner))) return value;
  scale *= node->Is(core::kMul) ? number : 1 / number;
  return node->operand(inner);
}

// The same for a query or a key, which may be scaled before its heads are moved.
Value UnscaledOperand(Value value, double& scale, Rewriter& r) {
  const Node* node = FusibleProducer(value, r.region());
  if (node == nullptr || !node->Is(core::kTranspose)) return Unscaled(value, r.region(), scale);
  const Value source = Unscaled(node->operand(0), r.region(), scale);
  return source == node->operand(0) ? value : Rebuild(r, *node, source);
}

Value MatrixTranspose(Value x, Rewriter& r) {
  Ints permutation = idioms::Sequence(0, x.rank());
  std::swap(permutation[x.rank() - 2], permutation.back());
  return TransposeOnce(r, x, permutation);
}

// The product of queries and keys, of which `scores` is `scale` times.
const Node* ScoresProduct(Value scores, const Region& region, double& scale) {
  const Node* node = FusibleProducer(Unscaled(scores, region, scale), region);
  const auto matmul = node != nullptr ? node->As<core::MatMul>() : std::nullopt;
  // With a constant on the right, it is a dense layer.
  return matmul && !matmul->transpose_a() && matmul->b().constant() == nullptr ? node : nullptr;
}

Value RecognizeScaledDotProduct(Node& node, Rewriter& r) {
  const core::MatMul output(node);
  const Region& region = node.parent();
  const Node* softmax = FusibleProducer(output.a(), region);
  if (softmax == nullptr || !softmax->Is(core::kSoftmax) || output.transpose_a() ||
      core::Softmax(*softmax).axis() != output.a().rank() - 1) {
    return {};
  }
  Value scores = softmax->operand(0), mask;
  Attributes attributes;
  const Node* masking = FusibleProducer(scores, region);
  if (masking != nullptr && masking->Is(core::kAdd)) {
    double unused = 1;
    const int side = ScoresProduct(masking->operand(0), region, unused) != nullptr ? 0 : 1;
    scores = masking->operand(side);
    mask = masking->operand(1 - side);
  } else if (masking != nullptr && masking->Is(core::kSelect)) {
    const int side = UniformValue(masking->operand(2)) ? 1 : 2;
    const std::optional<double> masked_score = UniformValue(masking->operand(3 - side));
    scores = masking->operand(side);
    const bool widens =
        masking->operand(3 - side).rank() != 0 && !SameDims(scores, masking->result());
    if (!masked_score || widens) return {};
    mask = side == 1 ? masking->operand(0) : r.Not(masking->operand(0));
    attributes.Set("masked_score", *masked_score);
  }
  double scale = 1;
  const Node* product = ScoresProduct(scores, region, scale);
  if (product == nullptr) return {};
  const Value query = UnscaledOperand(product->operand(0), scale, r);
  const Value key = UnscaledOperand(product->operand(1), scale, r);
  if (ByteSize(query.dtype()) == 2 && std::abs(scale) > 1) {
    return r.Decline("its scale could make a query of 16 bits overflow");
  }
  Values operands = {query, core::MatMul(*product).transpose_b() ? key : MatrixTranspose(key, r),
                     output.transpose_b() ? MatrixTranspose(output.b(), r) : output.b()};
  if (mask) operands.push_back(mask);
  attributes.Set("scale", scale);
  return composite::Apply1(r, composite::kAttention, operands, attributes);
}

constexpr Pattern kPatterns[] = {{&core::kTranspose, SwapOperands},
                                 {&core::kShape, ReadSizesElsewhere},
                                 {&core::kMatMul, RecognizeScaledDotProduct}};

}  // namespace

absl::StatusOr<bool> RecognizeAttention(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet
