// Replaces a counted loop by recurrent layers. Take two cells in one loop, with a skip connection:
//
//   while t < steps:
//     h1 = tanh(x[t] @ w1 + h1 @ u1)
//     h2 = tanh(h1 @ w2 + h2 @ u2)
//     y = put(y, t, h1 + h2)
//
// cells.cc finds that h1 and h2 are each the state of a cell, whose inputs are x[t] and the new h1.
// This file then asks, for a value of the body, what its values on all trips are, one after another
// along a new first axis. For x[t] they are x. For the new state of a cell they are the sequence of
// the layer that reads all values of its input. For an operator they are that operator of all
// values of its operands:
//
//   all_h1, last_h1 = rnn(x, w1, u1, ...)
//   all_h2, last_h2 = rnn(all_h1, w2, u2, ...)
//   y = all_h1 + all_h2
//
// There is no answer for anything else that depends on the trip before. The loop goes only if all
// of its results that are used have an answer, so any difference from a cell keeps it.

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ops/idioms/idioms.h"
#include "passes/backend/loops.h"
#include "passes/optimize/cell_weights.h"
#include "passes/optimize/cells.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

using cells::Cell;
using cells::Mask;
using cells::Outside;
using cells::Part;
using cells::State;
using composite::MaskedOutput;

// Each cell of a stack takes a few levels.
constexpr int kMaxDepth = 128;

// A value of the body on all trips.
struct Stack {
  Value all;  // Null if it cannot be computed at once.
  // A layer does not give what its cell would have computed in a step that is masked out.
  bool is_wrong_where_masked = false;
};

struct Layer {
  const Cell* cell = nullptr;
  Values results;  // Empty until it is built.
  bool repeats_output = false;
  bool starts_from_zeros = false;
};

bool BroadcastsTo(Dim size, Dim wanted) { return ProvablyEqual(Broadcast(size, wanted), wanted); }

Ints Shifted(Ints axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

// The lengths, if the mask holds on the trips before them.
Value LengthsOf(const Node& loop, const Mask& mask) {
  const Node* test = mask.condition.DefinedBy(mask.negated ? core::kLe : core::kLt);
  if (test == nullptr) return {};
  const Value trip = test->operand(mask.negated ? 1 : 0),
              lengths = test->operand(mask.negated ? 0 : 1);
  const bool is_exact = lengths.dtype() == DType::kInt32 || lengths.dtype() == DType::kInt64;
  return is_exact && CountsTrips(loop, trip) && cells::Body(loop).IsFixed(lengths) ? lengths
                                                                                   : Value();
}

// Whether `limit` is at least the largest of `lengths`.
bool CoversLengths(Value limit, Value lengths) {
  const auto is_longest = [&](Value value) {
    const auto reduce = value.DefinedBy<core::Reduce>();
    return reduce && reduce->kind() == core::ReduceKind::kMax && reduce->x() == lengths;
  };
  const Node* max = limit.DefinedBy(core::kMax);
  return is_longest(limit) || (max != nullptr && std::ranges::any_of(max->operands(), is_longest));
}

// dynamic_rnn stops after the longest sequence. This is the number of trips if it did not, or
// unknown.
Dim TripsPastLengths(const Node& loop, const CountedLoop& counted, Value lengths) {
  std::optional<Dim> trips;
  for (const LoopBound& bound : counted.bounds) {
    if (!CountsTrips(loop, loop.region(1).argument(bound.counter.index))) return Dim::Unknown();
    const Node* min = bound.limit.DefinedBy(core::kMin);
    for (const Value limit :
         min != nullptr ? min->operands() : absl::MakeConstSpan(&bound.limit, 1)) {
      if (CoversLengths(limit, lengths)) continue;
      const Dim size = Max(idioms::ContentOf(limit), 0);
      trips = trips ? Min(*trips, size) : size;
    }
  }
  return trips.value_or(Dim::Unknown());
}

// One attempt to compute a loop's results before it.
class AllTrips {
 public:
  // With `runs_longer`, `steps` includes trips that the loop leaves out, since all are masked.
  AllTrips(Rewriter& r, const Node& loop, const std::vector<Cell>& cells, Dim steps,
           bool runs_longer);

  // Has an entry for each result, or is empty.
  Values Results();

 private:
  Stack Lift(Value value);
  Stack Lift(const Part& part);
  Stack Compute(Value value);
  Stack LiftOperator(const Node& node);
  Stack LiftGather(const core::Gather& gather);
  Stack LiftMasked(Value value, const cells::Masked& masked);
  Value Repeated(Value fixed);
  Value SizesOnEveryTrip(Value sizes);
  Dim Settled(Dim size, bool on_first_trip) const;

  Value InitialOf(const Part& old);
  Value BoolMask();
  bool Build(Layer& layer);
  void NoteBatch(Value argument, Dim batch);

  Value FinalValue(int index);
  Value FinalState(int index);
  Value FinalBuffer(Value empty, const core::Put& put);
  Value LastValue(Value initial, Value next);
  Value UnlessNoTrips(Value value, Value initial);

  Rewriter& r_;
  const Node& loop_;
  const cells::Body body_;
  const Mask mask_;
  const Dim steps_;
  const bool runs_longer_;
  int depth_ = 0;
  std::vector<Layer> layers_;
  absl::flat_hash_map<Value, Layer*> layer_of_;  // By the next h or c.
  // A state's batch may broadcast on the first trip, and then stays. By the symbol for it.
  absl::flat_hash_map<Dim, std::pair<Dim, Dim>> batches_;
  absl::flat_hash_map<Value, Stack> stacks_;
  absl::flat_hash_set<Value> zeros_where_masked_;
};

AllTrips::AllTrips(Rewriter& r, const Node& loop, const std::vector<Cell>& cells, Dim steps,
                   bool runs_longer)
    : r_(r),
      loop_(loop),
      body_(loop),
      mask_(cells[0].h.mask),
      steps_(steps),
      runs_longer_(runs_longer),
      layers_(cells.size()) {
  for (size_t i = 0; i < cells.size(); ++i) {
    layers_[i].cell = &cells[i];
    layer_of_.try_emplace(cells[i].h.next.value, &layers_[i]);
    if (cells[i].c.next.value) layer_of_.try_emplace(cells[i].c.next.value, &layers_[i]);
  }
  // Keras carries the last output beside the state, and may use the masked state itself.
  for (int i = 0; mask_.condition && i < loop.operand_count(); ++i) {
    for (const State& state : body_.StatesOf(i)) {
      const auto found = layer_of_.find(state.next.value);
      if (found == layer_of_.end() || state.next != found->second->cell->h.next) continue;
      found->second->repeats_output |=
          state.old != found->second->cell->h.old || !loop.region(1).result(i).has_one_use();
    }
  }
}

Stack AllTrips::Lift(Value value) {
  value = body_.Plain(value);
  if (const auto known = stacks_.find(value); known != stacks_.end()) return known->second;
  if (depth_ == kMaxDepth || value.rank() < 0) return {};
  ++depth_;
  const Stack stack = Compute(value);
  --depth_;
  return stacks_[value] = stack;
}

Stack AllTrips::Lift(const Part& part) {
  Stack stack = Lift(part.value);
  if (stack.all) stack.all = r_.SliceAxis(stack.all, 2, part.first, part.first + part.width);
  return stack;
}

Stack AllTrips::Compute(Value value) {
  if (body_.IsFixed(value)) return {Repeated(Outside(r_, value))};
  if (const Value sizes = SizesOnEveryTrip(value)) return {Repeated(sizes)};
  if (value.is_argument()) {
    return {CountsTrips(loop_, value) ? r_.Cast(r_.Iota(steps_), value.dtype()) : Value()};
  }
  if (const auto found = layer_of_.find(value); found != layer_of_.end()) {
    Layer& layer = *found->second;
    if (value != layer.cell->h.next.value || !Build(layer)) return {};
    return {layer.results[0], static_cast<bool>(mask_.condition)};
  }
  if (const Part part = body_.Whole(value); part.value && part.value != value) return Lift(part);
  if (const auto gather = value.DefinedBy<core::Gather>()) return LiftGather(*gather);
  if (const auto masked = body_.AsMasked(value);
      masked && masked->mask.condition == mask_.condition) {
    if (const Stack chosen = LiftMasked(value, *masked); chosen.all) return chosen;
  }
  return LiftOperator(*value.node());
}

// Only operators that treat each row of the batch by itself, so that a wrong row stays one.
Stack AllTrips::LiftOperator(const Node& node) {
  const composite::CompositeDef* definition = composite::DefinitionOf(node);
  const bool is_function = definition != nullptr && definition->is_elementwise;
  const bool is_elementwise = is_function || node.op().Has(kElementwise);
  Attributes attributes = node.attrs();
  const auto concat = node.As<core::Concat>();
  const auto matmul = node.As<core::MatMul>();
  if (concat && concat->axis() > 0) {
    attributes.Set("axis", concat->axis() + 1);
  } else if (const auto expand = node.As<core::ExpandDims>()) {
    attributes.Set("axes", Shifted(expand->axes()));
  } else if (const auto squeeze = node.As<core::Squeeze>()) {
    attributes.Set("axes", Shifted(squeeze->axes()));
  } else if (matmul) {
    if (matmul->transpose_a() || !body_.IsFixed(matmul->b()) || matmul->b().rank() != 2) return {};
  } else if (!is_elementwise) {
    return {};
  }
  // Dividing integers may fail on a trip that did not run, or on a wrong row.
  const bool may_fail = IsInteger(node.result().dtype()) && is_elementwise && !node.Is(core::kCast);
  Stack stack;
  Values operands;
  for (const Value operand : node.operands()) {
    if (!concat && body_.IsFixed(operand) && operand.rank() >= 0) {
      operands.push_back(Outside(r_, operand));
      continue;
    }
    const Stack lifted = Lift(operand);
    if (!lifted.all) return {};
    stack.is_wrong_where_masked |= lifted.is_wrong_where_masked;
    const int missing = is_elementwise ? node.result().rank() - operand.rank() : 0;
    operands.push_back(r_.ExpandDims(lifted.all, idioms::Sequence(1, 1 + missing)));
  }
  if (may_fail && (runs_longer_ || stack.is_wrong_where_masked)) return {};
  if (stack.is_wrong_where_masked && node.result().rank() != 2) return {};
  if (std::ranges::all_of(node.operands(), [&](Value x) { return body_.IsFixed(x); }) && !concat) {
    return {};  // It was not hoisted, because it may fail.
  }
  stack.all = is_function
                  ? composite::Apply1(r_, *definition, operands, composite::ParametersOf(node))
                  : r_.Apply1(node.op(), operands, attributes);
  return stack;
}

Stack AllTrips::LiftGather(const core::Gather& gather) {
  if (!body_.IsFixed(gather.x()) || gather.batch_dims() != 0) return {};
  Value rows = Outside(r_, gather.x());
  if (!CountsTrips(loop_, gather.indices()) || rows.dim(gather.axis()) != steps_) {
    const Stack indices = Lift(gather.indices());
    if (!indices.all || indices.is_wrong_where_masked || runs_longer_) return {};
    rows = r_.Gather(rows, indices.all, gather.axis());
  }
  return {gather.axis() == 0 ? rows : r_.MoveAxis(rows, gather.axis(), 0)};
}

// A choice by the loop's mask between something and zeros, or between a cell's output and the one
// before.
Stack AllTrips::LiftMasked(Value value, const cells::Masked& masked) {
  const bool swapped = masked.mask.negated != mask_.negated;
  const Value taken = swapped ? masked.otherwise : masked.taken;
  const Value otherwise = body_.Plain(swapped ? masked.taken : masked.otherwise);
  const Value all = taken.rank() == 2 && taken.dim(1) == value.dim(1) ? Lift(taken).all : Value();
  const Dim batch = otherwise.rank() == 2 ? otherwise.dim(0) : 1;
  if (!all || otherwise.rank() < 0) return {};
  if (UniformValue(otherwise) == 0 && BroadcastsTo(Settled(batch, false), all.dim(1))) {
    if (zeros_where_masked_.contains(all)) return {all};
    const Value mask = BoolMask();
    if (!mask) return {};
    const Value chosen = r_.Select(r_.ExpandDims(mask, {2}), all, 0);
    zeros_where_masked_.insert(chosen);
    return {chosen};
  }
  const auto found = layer_of_.find(body_.Plain(taken));
  if (found == layer_of_.end() || !found->second->repeats_output || !otherwise.is_argument() ||
      otherwise.node()->parent().owner() != &loop_) {
    return {};
  }
  const Value initial = loop_.operand(otherwise.index());
  if (loop_.region(1).result(otherwise.index()) != value || UniformValue(initial) != 0 ||
      !BroadcastsTo(initial.dim(0), all.dim(1))) {
    return {};
  }
  NoteBatch(otherwise, all.dim(1));
  return {all};
}

Value AllTrips::Repeated(Value fixed) {
  return r_.Broadcast(fixed, idioms::Joined({{steps_}, fixed.dims()}));
}

// A list whose elements' shape is not known records it on each trip.
Value AllTrips::SizesOnEveryTrip(Value sizes) {
  const Dims* content = FullContent(sizes);
  if (content == nullptr || sizes.rank() != 1 || sizes.dtype() != DType::kInt64) return {};
  Dims settled;
  for (const Dim size : *content) {
    settled.push_back(Settled(size, false));
    if (settled.back() != Settled(size, true) || !r_.CanMaterialize(settled.back())) return {};
  }
  return r_.Vector(settled);
}

Dim AllTrips::Settled(Dim size, bool on_first_trip) const {
  return size.Substitute([&](Dim symbol) {
    const auto found = batches_.find(symbol);
    if (found == batches_.end()) return symbol;
    return on_first_trip ? found->second.first : found->second.second;
  });
}

void AllTrips::NoteBatch(Value argument, Dim batch) {
  const Dim first = loop_.operand(argument.index()).dim(0);
  if (argument.dim(0) != first) batches_[argument.dim(0)] = {first, batch};
}

Value AllTrips::InitialOf(const Part& old) {
  const Value initial = loop_.operand(old.value.index());
  if (!old.is_whole() && UniformValue(initial) == 0) {
    return r_.Full({initial.dim(0), old.width}, 0, initial.dtype());
  }
  return r_.SliceAxis(initial, 1, old.first, old.first + old.width);
}

// [steps, batch].
Value AllTrips::BoolMask() {
  const Stack lifted = Lift(mask_.condition);
  if (!lifted.all || lifted.is_wrong_where_masked) return {};
  const Value mask = lifted.all.rank() == 3 ? r_.Squeeze(lifted.all, {2}) : lifted.all;
  return mask_.negated ? r_.Not(mask) : mask;
}

bool AllTrips::Build(Layer& layer) {
  if (!layer.results.empty()) return r_.ok();
  const Cell& cell = *layer.cell;
  if (cell.h.mask != mask_) return false;
  Values inputs;
  for (const Part& input : cell.inputs) {
    inputs.push_back(Lift(input).all);
    if (!inputs.back()) return false;
  }
  const Value lengths = LengthsOf(loop_, mask_);
  Value mask;
  if (mask_.condition) {
    mask = !lengths ? BoolMask() : r_.Reshape(Outside(r_, lengths), {lengths.dim(0)});
    if (!mask) return false;
  }
  composite::Recurrence recurrence = WithWeights(r_, cell);
  recurrence.initial_h = InitialOf(cell.h.old);
  if (cell.c.old.value) recurrence.initial_c = InitialOf(cell.c.old);
  layer.starts_from_zeros = UniformValue(recurrence.initial_h) == 0;

  // The loop lets these broadcast, and the composite does not. A state that is joined to an input
  // has its batch, and is left out if the loop's types leave it out.
  const bool follows_input =
      cell.joins_state && !BroadcastsTo(cell.h.old.value.dim(0), cell.h.next.value.dim(0));
  Dim batch = follows_input ? 1 : recurrence.initial_h.dim(0);
  if (recurrence.initial_c) batch = Broadcast(batch, recurrence.initial_c.dim(0));
  for (const Value input : inputs) batch = Broadcast(batch, input.dim(1));
  if (mask) {
    // dynamic_rnn has checked the number of lengths, under a symbol that the states have too.
    const auto select = loop_.region(1).result(cell.h.old.value.index()).DefinedBy<core::Select>();
    const Dim checked = select ? select->condition().dim(0) : Dim::Unknown();
    if (lengths && r_.CanMaterialize(checked)) mask = r_.EnsureShape(mask, {checked});
    batch = Broadcast(batch, mask.dim(-1));
    mask = r_.Broadcast(mask, lengths ? Dims{batch} : Dims{steps_, batch});
  }
  if (!r_.CanMaterialize(batch)) return false;
  for (Value& input : inputs) input = r_.Broadcast(input, {steps_, batch, input.dim(2)});
  for (Value* state : {&recurrence.initial_h, &recurrence.initial_c}) {
    if (*state) *state = r_.Broadcast(*state, {batch, cell.h.old.width});
  }
  recurrence.x = r_.Concat(inputs, 2);
  recurrence.steps = {mask, layer.repeats_output ? MaskedOutput::kPrevious : MaskedOutput::kZeros};
  layer.results = ApplyRecurrence(r_, recurrence);
  if (!layer.repeats_output) zeros_where_masked_.insert(layer.results[0]);
  NoteBatch(cell.h.old.value, batch);
  if (cell.c.old.value) NoteBatch(cell.c.old.value, batch);
  return r_.ok();
}

// Without a trip, nothing broadcasts. This takes the one or the other, without a branch.
Value AllTrips::UnlessNoTrips(Value value, Value initial) {
  if (value.dim(0) == initial.dim(0) || ProvablyLess(0, steps_)) return value;
  const Value runs = r_.Lt(0, r_.Materialize(steps_));
  const Value batch = r_.Materialize(value.dim(0));
  const Value start = r_.Select(runs, 0, batch), stop = r_.Select(runs, batch, core::kToEnd);
  return r_.SliceAxis(r_.Concat({value, initial}, 0), 0, start, stop);
}

Value AllTrips::FinalState(int index) {
  Values parts;
  for (const State& state : body_.StatesOf(index)) {
    const auto found = layer_of_.find(state.next.value);
    if (found == layer_of_.end()) return {};
    const Layer& layer = *found->second;
    if (state.old != layer.cell->h.old && state.old != layer.cell->c.old) return {};
    parts.push_back(layer.results[state.old == layer.cell->h.old ? 1 : 2]);
  }
  return parts.empty() ? Value() : UnlessNoTrips(r_.Concat(parts, 1), loop_.operand(index));
}

Value AllTrips::FinalBuffer(Value empty, const core::Put& put) {
  const Stack rows = Lift(put.element());
  if (!rows.all || rows.is_wrong_where_masked || empty.rank() != rows.all.rank()) return {};
  // A list that does not know the shape of its elements starts with rows of size 0.
  for (int axis = 1; axis < empty.rank(); ++axis) {
    if (empty.dim(axis) != 0 && !BroadcastsTo(empty.dim(axis), rows.all.dim(axis))) return {};
  }
  const bool same_rows = idioms::DimsOf(empty, 1) == idioms::DimsOf(rows.all, 1);
  if (empty.dim(0) == 1 && UniformValue(put.index()) == 0 && !runs_longer_) {
    if (same_rows) return r_.ExpandDims(LastValue(r_.Gather(empty, 0), put.element()), {0});
    // TensorFlow cannot stack such a list before a trip has written to it.
    return r_.ExpandDims(r_.Gather(rows.all, steps_ - 1), {0});
  }
  if (!CountsTrips(loop_, put.index())) return {};
  if (runs_longer_) {
    const bool fills = empty.dim(0) == steps_ && UniformValue(empty) == 0;
    return fills && zeros_where_masked_.contains(rows.all) ? rows.all : Value();
  }
  if (empty.dim(0) == steps_ || (put.grow() && empty.dim(0) == 0)) return rows.all;
  return same_rows ? r_.Concat({rows.all, r_.SliceAxis(empty, 0, steps_, core::kToEnd)}, 0)
                   : Value();
}

// What `next` is on the last trip, or `initial` if there is none.
Value AllTrips::LastValue(Value initial, Value next) {
  const Stack stack = Lift(next);
  if (!stack.all || stack.is_wrong_where_masked || runs_longer_) return {};
  const Dims dims = idioms::DimsOf(stack.all, 1);
  if (!std::ranges::equal(initial.dims(), dims, BroadcastsTo) ||
      idioms::DimsOf(initial, 1) != idioms::DimsOf(stack.all, 2)) {
    return {};
  }
  Value last;
  for (const Layer& layer : layers_) {
    if (layer.results[0] != stack.all) continue;
    const bool ends_in_state = !mask_.condition || layer.repeats_output;
    if (ends_in_state && layer.starts_from_zeros && UniformValue(initial) == 0) {
      last = layer.results[1];
    } else if (!mask_.condition) {
      last = r_.Select(r_.Lt(0, r_.Materialize(steps_)), layer.results[1], initial);
    }
  }
  if (!last) {
    const Value first = r_.ExpandDims(r_.Broadcast(initial, dims), {0});
    last = r_.Gather(r_.Concat({first, stack.all}, 0), steps_);
  }
  return dims.empty() ? last : UnlessNoTrips(last, initial);
}

Value AllTrips::FinalValue(int index) {
  const Region& body = loop_.region(1);
  const Value initial = loop_.operand(index);
  if (const Value state = FinalState(index)) return state;
  if (CountsTrips(loop_, body.argument(index))) {
    return runs_longer_ ? Value() : r_.Scalar(steps_, initial.dtype());
  }
  const auto put = body.result(index).DefinedBy<core::Put>();
  if (put && put->buffer() == body.argument(index)) return FinalBuffer(initial, *put);
  return initial.rank() >= 0 ? LastValue(initial, body.result(index)) : Value();
}

Values AllTrips::Results() {
  for (Layer& layer : layers_) {
    if (!Build(layer)) return {};
  }
  Values results;
  for (const Value result : loop_.results()) {
    Value value = result.is_unused() ? loop_.operand(result.index()) : FinalValue(result.index());
    if (!value) return {};
    if (!AtLeastAsPrecise(value.type(), result.type())) {
      Dims known = result.dims();
      std::ranges::replace_if(known, [](Dim size) { return !size.is_static(); }, -1);
      value = r_.EnsureShape(value, known);
    }
    results.push_back(value);
  }
  return results;
}

Value ReplaceLoop(Node& loop, Rewriter& r) {
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  if (!counted || !IsPure(loop)) return {};
  const std::vector<Cell> cells = cells::Body(loop).FindCells();
  if (cells.empty()) return {};
  Values results;
  if (const Value lengths = LengthsOf(loop, cells[0].h.mask);
      lengths && counted->trips.is_unknown()) {
    const Dim steps = TripsPastLengths(loop, *counted, lengths);
    if (r.CanMaterialize(steps)) results = AllTrips(r, loop, cells, steps, true).Results();
  }
  if (results.empty()) {
    const Dim steps = r.CanMaterialize(counted->trips) ? counted->trips
                                                       : r.Iota(BuildTripCount(r, *counted)).dim(0);
    results = AllTrips(r, loop, cells, steps, false).Results();
  }
  if (results.empty()) return r.Decline("it holds a recurrent cell, but carries more than that");
  r.Replace(loop, results);
  return {};
}

constexpr Pattern kPatterns[] = {{&core::kWhile, ReplaceLoop}};

}  // namespace

absl::StatusOr<bool> RecognizeRecurrences(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet
