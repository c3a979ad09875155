// Patterns for the counters and buffers that TensorFlow's loops carry.

#include "passes/backend/loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "passes/rewrite/match.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

// RemoveDeadValues then stops carrying the second.
Value MergeEqualCounters(Node& loop, Rewriter& r) {
  absl::flat_hash_map<std::pair<Value, int64_t>, int> first;  // By start and step.
  for (const Value argument : loop.region(1).arguments()) {
    const std::optional<Counter> counter = AsCounter(loop, argument);
    if (!counter) continue;
    const int kept =
        first.try_emplace({counter->start, counter->step}, counter->index).first->second;
    for (const Region* region : loop.regions()) {
      r.ReplaceUses(region->argument(counter->index), region->argument(kept));
    }
    r.ReplaceUses(loop.result(counter->index), loop.result(kept));
  }
  return {};
}

// Merged counters leave this in the loop's condition.
Value DropRepeatedTest(Node& node, Rewriter&) {
  return node.operand(0) == node.operand(1) ? node.operand(0) : Value();
}

Value InlineSingleTrip(Node& loop, Rewriter& r) {
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  if (counted && counted->trips == 1) r.Inline(loop.region(1));
  return {};
}

// Old recurrent layers find their last row through the final count.
Value ForwardFinalCount(Node& loop, Rewriter& r) {
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  if (!counted || !r.CanMaterialize(counted->trips)) return {};
  for (const LoopBound& bound : counted->bounds) {
    const Value count = loop.result(bound.counter.index);
    const Dims* limit = FullContent(bound.limit);
    if (!count.is_unused() && CountsTrips(loop, loop.region(1).argument(count.index())) &&
        limit != nullptr && limit->front() == counted->trips &&
        !IsDefinedInside(bound.limit, loop)) {
      r.ReplaceUses(count, bound.limit);
    }
  }
  return {};
}

bool IsRowOf(Value row, Value buffer) {
  return row.rank() >= 0 && buffer.rank() == row.rank() + 1 &&
         std::ranges::equal(row.dims(), absl::MakeConstSpan(buffer.dims()).subspan(1));
}

Value DropCastOfIndex(Node& put, Rewriter& r) {
  const auto cast = put.operand(1).DefinedBy<core::Cast>();
  if (cast && cast->x().dtype() == DType::kInt32) r.SetOperand(put, 1, cast->x());
  return {};
}

Value PutOnlyRow(Node& node, Rewriter& r) {
  const core::Put put(node);
  const bool replaces_all = put.buffer().dim(0) == 1 && UniformValue(put.index()) == 0 &&
                            IsRowOf(put.element(), put.buffer());
  return replaces_all && !put.buffer().is_argument() ? r.ExpandDims(put.element(), {0}) : Value();
}

// The cast is that of an index in `x[t]`.
Value TakeOnlyRow(Node& node, Rewriter& r) {
  const core::Gather gather(node);
  const auto cast = gather.x().DefinedBy<core::Cast>();
  const auto expand = (cast ? cast->x() : gather.x()).DefinedBy<core::ExpandDims>();
  const bool undoes = expand && expand->axes() == Ints{gather.axis()} &&
                      gather.indices().rank() == 0 && UniformValue(gather.indices()) == 0;
  return undoes ? r.Cast(expand->x(), gather.x().dtype()) : Value();
}

// `x[t]` tests whether `t` counts from the end, which the number of a trip never does.
Value TripIsNotNegative(Node& less, Rewriter& r) {
  const Node* loop = less.parent().owner();
  const bool never = loop != nullptr && loop->Is(core::kWhile) && less.result().rank() == 0 &&
                     UniformValue(less.operand(1)) == 0 && CountsTrips(*loop, less.operand(0));
  return never ? r.Scalar(0, DType::kBool) : Value();
}

// Rebuilds `loop` with one more carried value, and returns its result.
Value CarryAlso(Node& loop, Value initial, Value next, Rewriter& r) {
  const Type type = initial.type().WithoutContent();
  Region& body = loop.region(1);
  for (Region* region : loop.regions()) region->AddArgument(type);
  Values results(body.results().begin(), body.results().end());
  results.push_back(next);
  body.SetResults(results);
  Values operands(loop.operands().begin(), loop.operands().end());
  operands.push_back(initial);
  Types types;
  for (const Value result : loop.results()) types.push_back(result.type());
  types.push_back(type);
  Node* wider =
      r.module().AddNode(loop.parent(), &loop, core::kWhile, operands, {}, types, loop.regions());
  wider->set_origin(loop.origin());
  for (const Value result : loop.results()) r.ReplaceUses(result, wider->result(result.index()));
  loop.Erase();
  return wider->results().back();
}

// The buffer of which `gather` takes a row, perhaps through a transpose that only moves the rows'
// axis.
Value BufferOf(const core::Gather& gather) {
  if (gather.indices().rank() != 0) return {};
  const auto transpose = gather.x().DefinedBy<core::Transpose>();
  if (!transpose) return gather.axis() == 0 ? gather.x() : Value();
  Ints others = transpose->permutation();
  if (others[gather.axis()] != 0) return {};
  others.erase(others.begin() + gather.axis());
  return std::ranges::is_sorted(others) ? transpose->x() : Value();
}

// The row that a loop wrote last needs no buffer. Either each trip writes the next row, or, as in
// Keras, all write the only one.
Value CarryLastRow(Node& node, Rewriter& r) {
  const core::Gather gather(node);
  const Value buffer = BufferOf(gather);
  Node* loop = buffer.DefinedBy(core::kWhile);
  const Dims* wanted = FullContent(gather.indices());
  if (loop == nullptr || wanted == nullptr) return {};
  const Region& body = loop->region(1);
  const Value empty = loop->operand(buffer.index());
  const auto put = body.result(buffer.index()).DefinedBy<core::Put>();
  if (!put || put->buffer() != body.argument(buffer.index()) || !IsRowOf(put->element(), empty)) {
    return {};
  }
  const std::optional<CountedLoop> counted = AsCountedLoop(*loop);
  const Dim trips = counted ? counted->trips : Dim::Unknown();
  const bool is_stack =
      CountsTrips(*loop, put->index()) && ProvablyEqual(wanted->front() + 1, trips);
  const bool is_one_row =
      empty.dim(0) == 1 && UniformValue(put->index()) == 0 && wanted->front() == 0;
  if (!is_stack && !is_one_row) return {};

  // With no trips, a stack has no last row, but the only row keeps its first value.
  const std::optional<double> fill = UniformValue(empty);
  for (int i = 0; i < loop->operand_count(); ++i) {
    const Value initial = loop->operand(i);
    const bool starts_alike = fill && UniformValue(initial) == fill && IsRowOf(initial, empty);
    if (body.result(i) == put->element() && (is_stack || starts_alike || ProvablyLess(0, trips))) {
      return loop->result(i);
    }
  }
  if (!buffer.has_one_use() || !gather.x().has_one_use() || !put->buffer().has_one_use()) return {};
  r.MoveBefore(*loop);
  const Value initial =
      is_stack || fill == 0 ? r.Full(put->element().dims(), 0, empty.dtype()) : r.Gather(empty, 0);
  if (r.ok() && IsRowOf(initial, empty)) {
    r.ReplaceUses(node.result(), CarryAlso(*loop, initial, put->element(), r));
  }
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kWhile, MergeEqualCounters}, {&core::kWhile, InlineSingleTrip},
    {&core::kWhile, ForwardFinalCount},  {&core::kAnd, DropRepeatedTest},
    {&core::kPut, DropCastOfIndex},      {&core::kPut, PutOnlyRow},
    {&core::kGather, TakeOnlyRow},       {&core::kGather, CarryLastRow},
    {&core::kLt, TripIsNotNegative},
};

}  // namespace

absl::Span<const Pattern> LoopPatterns() { return kPatterns; }

}  // namespace inlet
