#include <algorithm>
#include <cmath>
#include <queue>
#include <vector>

#include "ops/core/ops.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

absl::Status InferNms(TypeContext& c) {
  const DType dtype = c.operand(1).dtype();
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kFloats));  // C1
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 1));
  INLET_RETURN_IF_ERROR(CheckRank(c, 0, 2));
  INLET_RETURN_IF_ERROR(CheckRank(c, 1, 1));
  INLET_RETURN_IF_ERROR(c.Unify(c.operand(0).dim(1), 4, "the coordinates of a box").status());
  INLET_RETURN_IF_ERROR(
      c.Unify(c.operand(0).dim(0), c.operand(1).dim(0), "the numbers of boxes and scores")
          .status());
  INLET_ASSIGN_OR_RETURN(const Dim max_count, ScalarOperand(c, 2));  // C2
  INLET_RETURN_IF_ERROR(CheckSizes({max_count}, "max_count"));
  for (int i = 3; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(CheckScalar(c, i, dtype));  // C3
  }
  c.results().push_back({DType::kInt64, {Dim::Unknown()}});
  return c.Result({dtype, {Dim::Unknown()}});
}

template <typename T>
T IntersectionOverUnion(const T* a, const T* b) {
  T area_a = 1, area_b = 1, shared = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
    shared *= std::max<T>(std::min(a_high, b_high) - std::max(a_low, b_low), 0);
  }
  return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

template <typename T>
struct Candidate {
  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.score < b.score || (a.score == b.score && a.index > b.index);
  }

  int64_t index;
  T score;
  size_t compared = 0;  // With this many selected boxes; the score reflects them.
};

template <typename T>
std::vector<Candidate<T>> SelectBoxes(const KernelContext& c) {
  const T* boxes = c.operand(0).data<T>().data();
  const absl::Span<const T> scores = c.operand(1).data<T>();
  const T iou_threshold = c.operand(3).data<T>()[0];
  const T score_threshold = c.operand(4).data<T>()[0];
  const T sigma = c.operand_count() > 5 ? c.operand(5).data<T>()[0] : 0;
  std::priority_queue<Candidate<T>> queue;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (scores[i] > score_threshold) queue.push({i, scores[i]});
  }
  std::vector<Candidate<T>> selected;
  while (!queue.empty() && std::ssize(selected) < c.operand(2).IntAt(0)) {
    Candidate<T> next = queue.top();
    queue.pop();
    const T before = next.score;
    bool alive = true;
    for (size_t i = selected.size(); alive && i > next.compared; --i) {
      const T iou =
          IntersectionOverUnion(boxes + 4 * next.index, boxes + 4 * selected[i - 1].index);
      if (sigma > 0) next.score *= std::exp(T{-0.5} / sigma * iou * iou);
      alive = sigma > 0 ? next.score > score_threshold : iou <= iou_threshold;
    }
    if (!alive) continue;
    next.compared = selected.size();
    if (next.score == before) {
      selected.push_back(next);
    } else {
      queue.push(next);
    }
  }
  return selected;
}

absl::Status EvaluateNms(KernelContext& c) {
  return Dispatch<kFloats>(c.operand(0).dtype(), [&]<typename T>(T) -> absl::Status {
    const std::vector<Candidate<T>> selected = SelectBoxes<T>(c);
    INLET_ASSIGN_OR_RETURN(Tensor * indices, c.Allocate(0, {std::ssize(selected)}));
    std::ranges::transform(selected, indices->mutable_data<int64_t>().begin(),
                           &Candidate<T>::index);
    INLET_ASSIGN_OR_RETURN(Tensor * scores, c.Allocate(1, {std::ssize(selected)}));
    std::ranges::transform(selected, scores->mutable_data<T>().begin(), &Candidate<T>::score);
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kNms = {
    .dialect = "core",
    .name = "nms",
    .operands = Nms::kOperands,
    .results = "indices, selected_scores",
    .doc = R"(Greedy non-max suppression. Up to `max_count` times, it selects the box with the
highest score above `score_threshold`, the first of equals, and drops the boxes whose intersection
over union (IoU) with it exceeds `iou_threshold`. With a positive `sigma` it drops none, but
multiplies their scores by `exp(-IoU^2 / (2 * sigma))`. It gives the int64 indices of the selected
boxes, in order, and the scores that they had then.

A box is two opposite corners, `[y1, x1, y2, x2]`. One without area overlaps nothing.

(C1) `boxes` is `[n, 4]` and `scores` is `[n]`, of one float dtype.
(C2) `max_count` is an int64 scalar that is not negative.
(C3) The other operands are scalars of the scores' dtype.)",
    .traits = kPairsElements,
    .infer = InferNms,
    .evaluate = InFloat32<EvaluateNms>,
};

}  // namespace inlet::core
