#include "passes/backend/loops.h"

#include <algorithm>
#include <limits>

#include "ops/idioms/idioms.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// More than any real loop has, and it bounds the search through shared `and`s.
constexpr size_t kMaxBounds = 16;

// A step of 1 reaches any limit. A longer one could wrap around past a limit near the largest
// value.
bool ReachesLimit(const LoopBound& bound) {
  if (bound.counter.step == 1) return true;
  const Dim limit = idioms::ContentOf(bound.limit);
  const int64_t largest =
      bound.limit.dtype() == DType::kInt32 ? std::numeric_limits<int32_t>::max() : Dim::kLargest;
  return limit.is_static() && limit.value() <= largest - bound.counter.step;
}

std::optional<LoopBound> AsBound(const Node& loop, Value test) {
  const Node* less = test.DefinedBy(core::kLt);
  if (less == nullptr) return std::nullopt;
  const std::optional<Counter> counter = AsCounter(loop, less->operand(0));
  const Value limit = less->operand(1);
  if (!counter || limit.rank() != 0 ||
      (limit.constant() == nullptr && IsDefinedInside(limit, loop))) {
    return std::nullopt;
  }
  const LoopBound bound = {*counter, limit};
  return ReachesLimit(bound) ? std::optional(bound) : std::nullopt;
}

}  // namespace

std::optional<Counter> AsCounter(const Node& loop, Value argument) {
  const DType dtype = argument.dtype();
  if (!argument.is_argument() || argument.node()->parent().owner() != &loop ||
      argument.rank() != 0 || (dtype != DType::kInt32 && dtype != DType::kInt64)) {
    return std::nullopt;
  }
  const int index = argument.index();
  const Region& body = loop.region(1);
  const Node* add = body.result(index).DefinedBy(core::kAdd);
  for (int i = 0; add != nullptr && i < 2; ++i) {
    const Tensor* step = add->operand(1 - i).constant();
    if (add->operand(i) == body.argument(index) && step != nullptr && step->IntAt(0) > 0) {
      return Counter{index, loop.operand(index), step->IntAt(0)};
    }
  }
  return std::nullopt;
}

bool CountsTrips(const Node& loop, Value index) {
  const Node* cast = index.dtype() == DType::kInt64 ? index.DefinedBy(core::kCast) : nullptr;
  const std::optional<Counter> counter =
      AsCounter(loop, cast != nullptr ? cast->operand(0) : index);
  return counter && counter->step == 1 && idioms::ContentOf(counter->start) == 0;
}

std::optional<CountedLoop> AsCountedLoop(const Node& loop) {
  if (!loop.Is(core::kWhile)) return std::nullopt;
  for (const Node& node : loop.region(0)) {
    if (!IsPure(node)) return std::nullopt;
  }
  CountedLoop counted;
  for (Values tests = {loop.region(0).result(0)}; !tests.empty();) {
    const Value test = tests.back();
    tests.pop_back();
    if (counted.bounds.size() + tests.size() >= kMaxBounds) return std::nullopt;
    if (const Node* both = test.DefinedBy(core::kAnd)) {
      tests.insert(tests.end(), {both->operand(1), both->operand(0)});
      continue;
    }
    const std::optional<LoopBound> bound = AsBound(loop, test);
    if (!bound) return std::nullopt;
    const Dim distance = idioms::ContentOf(bound->limit) - idioms::ContentOf(bound->counter.start);
    const Dim trips = Max(CeilDiv(distance, bound->counter.step), 0);
    counted.trips = counted.bounds.empty() ? trips : Min(counted.trips, trips);
    counted.bounds.push_back(*bound);
  }
  return counted;
}

Value BuildTripCount(core::Builder& builder, const CountedLoop& loop) {
  if (loop.trips.is_static()) return builder.Scalar(loop.trips, DType::kInt64);
  Value fewest;
  for (const LoopBound& bound : loop.bounds) {
    const Tensor* constant = bound.limit.constant();  // It may lie inside the loop.
    const Value limit =
        builder.Cast(constant != nullptr ? builder.Const(*constant) : bound.limit, DType::kInt64);
    const Value start = builder.Cast(bound.counter.start, DType::kInt64);
    const Value end = builder.Max(limit, start);
    Value trips = idioms::ContentOf(start) == 0 ? end : builder.Sub(end, start);
    if (const int64_t step = bound.counter.step; step != 1) {
      trips = builder.Div(builder.Add(trips, step - 1), step);
    }
    fewest = fewest ? builder.Min(fewest, trips) : trips;
  }
  return fewest;
}

std::vector<StackedResult> StackedResults(const Node& loop) {
  if (!loop.Is(core::kWhile)) return {};
  std::vector<StackedResult> stacked;
  const Region& body = loop.region(1);
  for (const Value buffer : body.arguments()) {
    const int index = buffer.index();
    const Node* put = FusibleProducer(body.result(index), body);
    if (put != nullptr && put->Is(core::kPut) && put->operand(0) == buffer &&
        buffer.has_one_use() && loop.region(0).argument(index).is_unused() &&
        CountsTrips(loop, put->operand(1))) {
      stacked.push_back({index, put});
    }
  }
  return stacked;
}

}  // namespace inlet
