#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "passes/backend/loops.h"
#include "passes/optimize/cells.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// A product for all trips at once must be stored. An LSTM's has four gates for a state and an
// output, but a loop may also exist in order not to store something much wider.
constexpr int64_t kMaxColumnsPerCarried = 8;

bool BroadcastsAsTyped(Value operand, Value result) {
  for (int axis = -operand.rank(); axis < 0; ++axis) {
    if (operand.dim(axis) != 1 && operand.dim(axis) != result.dim(axis)) return false;
  }
  return true;
}

bool HasIndicesInRange(const core::Gather& gather) {
  const Dims* indices = FullContent(gather.indices());
  return indices != nullptr && gather.batch_dims() == 0 &&
         std::ranges::all_of(*indices, [&](Dim index) {
           return ProvablyAtMost(0, index) && ProvablyLess(index, gather.x().dim(gather.axis()));
         });
}

// Whether the types alone show that `node` runs without an error.
bool CannotFail(const Node& node) {
  if (node.Is(kConst) || node.Is(core::kShape)) return true;
  const auto all_operands = [&](auto test) { return std::ranges::all_of(node.operands(), test); };
  if (node.result_count() != 1 || !all_operands([](Value x) { return x.rank() >= 0; }))
    return false;
  const Value result = node.result();
  if (node.op().Has(kElementwise)) {
    const bool divides = node.Is(core::kDiv) || node.Is(core::kRem) || node.Is(core::kFloorDiv) ||
                         node.Is(core::kMod) || node.Is(core::kPow);
    return !(divides && IsInteger(result.dtype())) &&
           all_operands([&](Value x) { return BroadcastsAsTyped(x, result); });
  }
  if (const auto concat = node.As<core::Concat>()) {
    return all_operands([&](Value x) {
      Dims dims = x.dims();
      dims[concat->axis()] = result.dim(concat->axis());
      return dims == result.dims();
    });
  }
  if (const auto matmul = node.As<core::MatMul>()) {
    return matmul->b().rank() == 2 && matmul->a().dim(matmul->transpose_a() ? -2 : -1) ==
                                          matmul->b().dim(matmul->transpose_b() ? 1 : 0);
  }
  if (const auto gather = node.As<core::Gather>()) return HasIndicesInRange(*gather);
  if (const auto slice = node.As<core::Slice>()) {
    return UniformValue(slice->steps()).value_or(0) != 0;
  }
  if (node.Is(core::kBroadcast) || node.Is(core::kIota) || IsView(&node)) {
    const bool is_view = IsView(&node);
    if (is_view &&
        !ProvablyEqual(node.operand(0).type().ElementCount(), result.type().ElementCount())) {
      return false;
    }
    if (is_view && !node.Is(core::kReshape)) return true;
    const Dims* sizes = FullContent(node.operands().back());
    return sizes != nullptr && *sizes == result.dims() &&
           std::ranges::all_of(*sizes, [](Dim size) { return ProvablyAtMost(0, size); }) &&
           (!node.Is(core::kBroadcast) || BroadcastsAsTyped(node.operand(0), result));
  }
  return node.Is(core::kTranspose) || node.Is(core::kReduce) || node.Is(core::kSoftmax);
}

// A loop may have no trips, and then nothing in it must fail.
Value HoistFixedNodes(Node& loop, Rewriter& r) {
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  const bool runs = counted && ProvablyLess(0, counted->trips);
  const auto is_inside = [&](Value value) { return IsDefinedInside(value, loop); };
  for (Node* next = loop.region(1).first(); next != nullptr;) {
    Node& node = *std::exchange(next, next->next());
    if (node.regions().empty() && IsPure(node) &&
        std::ranges::none_of(node.operands(), is_inside) && (runs || CannotFail(node))) {
      r.Move(node, loop.parent(), &loop);
    }
  }
  return {};
}

// The sequence of which `value` is the row of the current trip.
Value SequenceOf(Value value, const Node& loop) {
  const auto gather = value.DefinedBy<core::Gather>();
  const bool is_row = gather && gather->axis() == 0 && CountsTrips(loop, gather->indices()) &&
                      !IsDefinedInside(gather->x(), loop);
  return is_row ? gather->x() : Value();
}

int64_t CarriedColumns(const Node& loop) {
  int64_t columns = 0;
  for (const Value initial : loop.operands()) {
    if (initial.rank() == 2 && initial.dim(1).is_static()) columns += initial.dim(1).value();
  }
  return columns;
}

// x[t] @ w becomes (x @ w)[t]. In concat(x[t], h) @ w, only the rows of w that meet h stay in
// the loop.
Value MultiplyAllSteps(Node& node, Rewriter& r) {
  Node* loop = node.parent().owner();
  if (loop == nullptr || !loop->Is(core::kWhile) || &node.parent() != &loop->region(1)) return {};
  const core::MatMul matmul(node);
  const cells::Body body(*loop);
  const Value weights = matmul.b();
  const int rows_axis = matmul.transpose_b() ? 1 : 0;
  const cells::Part left = body.Whole(matmul.a());
  if (!left.value || matmul.transpose_a() || !IsFloat(weights.dtype()) || weights.rank() != 2 ||
      IsDefinedInside(weights, *loop) || weights.dim(rows_axis) != left.width) {
    return {};
  }
  const std::vector<cells::Part> pieces = body.Pieces(left);
  const auto is_row = [&](const cells::Part& piece) {
    return piece.is_whole() && SequenceOf(piece.value, *loop);
  };
  const auto is_visible = [&](const cells::Part& piece) {
    return piece.value.node()->parent().Contains(node.parent());
  };
  if (std::ranges::none_of(pieces, is_row) || !std::ranges::all_of(pieces, is_visible)) return {};
  const std::optional<CountedLoop> counted = AsCountedLoop(*loop);
  if (!counted) return {};
  if (!ProvablyAtMost(node.result().dim(1), CarriedColumns(*loop) * kMaxColumnsPerCarried)) {
    return r.Decline("the products of all trips would take too much memory");
  }

  Value sum;
  int64_t row = 0;
  for (const cells::Part& piece : pieces) {
    r.MoveTo(loop->parent(), loop);
    const Value share = r.SliceAxis(weights, rows_axis, row, row + piece.width);
    row += piece.width;
    Value product;
    if (is_row(piece)) {
      Value all = SequenceOf(piece.value, *loop);
      if (all.dim(0) != counted->trips) all = r.SliceAxis(all, 0, 0, BuildTripCount(r, *counted));
      all = r.MatMul(all, share, false, matmul.transpose_b());
      r.MoveBefore(node);
      product = r.Gather(all, piece.value.node()->operand(1));
    } else {
      r.MoveBefore(node);
      product = r.MatMul(r.SliceAxis(piece.value, 1, piece.first, piece.first + piece.width), share,
                         false, matmul.transpose_b());
    }
    sum = sum ? r.Add(sum, product) : product;
  }
  return sum;
}

Value AddBiasToAllSteps(Node& node, Rewriter& r) {
  Node* loop = node.parent().owner();
  if (loop == nullptr || !loop->Is(core::kWhile)) return {};
  const Value row = node.operand(0), bias = node.operand(1);
  const Value all = row.has_one_use() ? SequenceOf(row, *loop) : Value();
  if (all.DefinedBy(core::kMatMul) == nullptr || !all.has_one_use() || bias.rank() != 1 ||
      row.rank() != 2 || bias.dim(0) != row.dim(1) || IsDefinedInside(bias, *loop)) {
    return {};
  }
  r.MoveTo(loop->parent(), loop);
  const Value sums = r.Add(all, bias);
  r.MoveBefore(node);
  return r.Gather(sums, row.node()->operand(1));
}

constexpr Pattern kHoisting[] = {{&core::kWhile, HoistFixedNodes}};
constexpr Pattern kBatching[] = {{&core::kMatMul, MultiplyAllSteps},
                                 {&core::kAdd, AddBiasToAllSteps}};

}  // namespace

absl::StatusOr<bool> HoistFromLoops(Rewriter& rewriter) { return rewriter.Run(kHoisting); }

absl::StatusOr<bool> BatchLoopInputs(Rewriter& rewriter) { return rewriter.Run(kBatching); }

}  // namespace inlet
