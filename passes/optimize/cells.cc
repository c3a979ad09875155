// A formula is followed for a range of columns, so it makes no difference where a model splits or
// joins its gates. With 4 units, 3 inputs and
//
//   %z = add(matmul(concat(%x, %h), %w), %b)
//   %f = sigmoid(add(slice(%z, 8:12), 1))
//
// columns 0:4 of %f are the sigmoid of 1 plus columns 8:12 of %z. Those are %x times the block of
// %w at row 0 and column 8, plus %h times the block at row 3 and column 8, plus %b from column 8.
// Which gate that is follows only from how the next states use it.

#include "passes/optimize/cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ops/composite/composites.h"
#include "passes/optimize/formula.h"
#include "passes/rewrite/match.h"

namespace inlet::cells {
namespace {

using composite::Activation;

// More nodes than any one search has to pass in a real cell.
constexpr int kMaxVisits = 64;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

using Pair = std::array<Part, 2>;

// Zero unless `value` is a matrix whose width is known.
int64_t WidthOf(Value value) {
  return value.rank() == 2 && value.dim(1).is_static() ? value.dim(1).value() : 0;
}

// The name need not be believed, since only the body is read.
bool IsOneStep(const Node* node) {
  const auto step = node != nullptr ? node->As<core::Composite>() : std::nullopt;
  return step &&
         (step->name() == composite::kLstmCell.name || step->name() == composite::kGruCell.name);
}

// The same columns of the operand of a slice of columns.
Part BeforeSlice(const Part& part) {
  const auto slice = part.value.DefinedBy<core::Slice>();
  if (!slice || slice->axes() != Ints{1} || UniformValue(slice->steps()) != 1) return {};
  const Tensor* starts = slice->starts().constant();
  const int64_t width = WidthOf(slice->x());
  if (starts == nullptr || width == 0) return {};
  const int64_t start = starts->IntAt(0);
  return {slice->x(), part.first + (start < 0 ? std::max<int64_t>(start + width, 0) : start),
          part.width};
}

// The columns of the operands of a concat that `part` holds; empty if it is no such concat.
std::vector<Part> BeforeConcat(const Part& part) {
  const auto concat = part.value.DefinedBy<core::Concat>();
  if (!concat || concat->axis() != 1) return {};
  std::vector<Part> parts;
  int64_t start = 0;
  for (const Value operand : concat->values()) {
    if (WidthOf(operand) == 0) return {};
    const int64_t first = std::max(part.first, start);
    const int64_t end = std::min(part.first + part.width, start + WidthOf(operand));
    if (first < end) parts.push_back({operand, first - start, end - first});
    start += WidthOf(operand);
  }
  return parts;
}

// clamp(slope * x + offset, low, high), with a positive slope.
struct Ramp {
  Part x;
  double slope = 1, offset = 0, low = -kInfinity, high = kInfinity;

  double At(double point) const { return std::clamp(slope * point + offset, low, high); }
};

struct Activated {
  Activation activation;
  Part x;
};

struct Product {
  Part source;
  Block weights;
  bool is_joined = false;  // With other sources, by a concat.
};

// The terms of a sum, by their sort.
struct Sum {
  std::vector<Product> products;   // A part times a fixed matrix.
  std::vector<Block> offsets;      // A fixed row.
  std::vector<Product> peepholes;  // A part times a fixed row.
  std::vector<Pair> gated;         // A part times a part.
};

// The formulas of cells, and of their pieces.
class Matcher {
 public:
  explicit Matcher(const Body& body) : body_(body) {}

  std::optional<Cell> AsLstm(const State& h,
                             const absl::flat_hash_map<Value, State>& by_next) const;
  std::optional<Cell> AsGru(const State& h) const;
  std::optional<Cell> AsRnn(const State& h) const;

 private:
  Part Through(const Part& part, Value operand) const;
  std::vector<Pair> Operands(const Part& part, const OpDef& op) const;
  Part Beside(const Part& product, const Part& factor) const;
  Part OneMinus(const Part& part) const;
  bool Deepen(Ramp& ramp) const;
  Activated AsActivated(const Part& part) const;
  Block AsRow(Value value, const Part& user) const;
  bool AddProducts(const Part& part, Sum& sum) const;
  std::optional<Sum> AsSum(const Part& part) const;
  bool AddPlainGate(Cell& cell, const Part& part, const Part& peephole = {}) const;
  bool AddLstmGates(Cell& cell, const Part& update, const Activated& output) const;
  bool AddGruCandidate(Cell& cell, const Part& part) const;
  std::optional<Cell> AsGru(const State& h, const Part& update, const Part& candidate,
                            bool negated) const;

  const Body& body_;
};

// The same columns of an operand of an element-wise node.
Part Matcher::Through(const Part& part, Value operand) const {
  if (WidthOf(operand) != WidthOf(part.value)) return {};
  return body_.Resolve({operand, part.first, part.width});
}

// In each order that means the same; empty unless `part` applies `op` to two parts.
std::vector<Pair> Matcher::Operands(const Part& part, const OpDef& op) const {
  const Node* node = part.value.DefinedBy(op);
  if (node == nullptr) return {};
  const Part x = Through(part, node->operand(0)), y = Through(part, node->operand(1));
  if (!x.value || !y.value) return {};
  std::vector<Pair> orders = {{x, y}};
  if (op.Has(kCommutative)) orders.push_back({y, x});
  return orders;
}

// The other factor of `product`.
Part Matcher::Beside(const Part& product, const Part& factor) const {
  for (const auto& [x, y] : Operands(product, core::kMul)) {
    if (x == factor) return y;
  }
  return {};
}

// The x of 1 - x.
Part Matcher::OneMinus(const Part& part) const {
  const Node* sub = part.value.DefinedBy(core::kSub);
  return sub != nullptr && ScalarValue(sub->operand(0)) == 1 ? Through(part, sub->operand(1))
                                                             : Part();
}

// Takes the node that computes `ramp.x` into the ramp, if it is arithmetic with a number.
bool Matcher::Deepen(Ramp& ramp) const {
  if (!ramp.x.value) return false;
  const Node& node = *ramp.x.value.node();
  if (!node.op().Has(kElementwise) || ramp.x.value.is_argument()) return false;
  const int inner = node.op().Has(kCommutative) && ScalarValue(node.operand(0)) ? 1 : 0;
  std::vector<double> numbers;
  for (int i = 0; i < node.operand_count(); ++i) {
    const std::optional<double> number = ScalarValue(node.operand(i));
    if (i == inner) continue;
    if (!number || !std::isfinite(*number)) return false;
    numbers.push_back(*number);
  }
  if (node.Is(core::kAdd)) {
    ramp.offset += ramp.slope * numbers[0];
  } else if ((node.Is(core::kMul) || node.Is(core::kDiv)) && numbers[0] > 0) {
    ramp.slope *= node.Is(core::kMul) ? numbers[0] : 1 / numbers[0];
  } else if (node.Is(core::kRelu) || node.Is(core::kMax)) {
    ramp.low = ramp.At(node.Is(core::kRelu) ? 0 : numbers[0]);
  } else if (node.Is(core::kMin)) {
    ramp.high = ramp.At(numbers[0]);
  } else if (node.Is(core::kClamp)) {
    ramp.high = ramp.At(numbers[1]);
    ramp.low = ramp.At(numbers[0]);
  } else {
    return false;
  }
  ramp.x = Through(ramp.x, node.operand(inner));
  return static_cast<bool>(ramp.x.value);
}

// Anything else is a linear activation of itself.
Activated Matcher::AsActivated(const Part& part) const {
  const auto is = [&](double number, double expected) {
    return Term{number}.Has(expected, part.value.dtype());
  };
  Ramp ramp = {part};
  for (int depth = 0; depth < kMaxVisits && Deepen(ramp); ++depth) {
    if (ramp.low != 0 || !is(ramp.high, 1) || !is(ramp.offset, 0.5)) continue;
    if (is(ramp.slope, 1.0 / 5)) return {Activation::kHardSigmoid5, ramp.x};
    if (is(ramp.slope, 1.0 / 6)) return {Activation::kHardSigmoid6, ramp.x};
  }
  const Node& node = *part.value.node();
  const auto of = [&](Activation activation) {
    return Activated{activation, Through(part, node.operand(0))};
  };
  if (node.Is(core::kSigmoid)) return of(Activation::kSigmoid);
  if (node.Is(core::kTanh)) return of(Activation::kTanh);
  if (node.Is(core::kRelu)) return of(Activation::kRelu);
  if (IsInstance(node, composite::kElu)) return of(Activation::kElu);
  if (IsInstance(node, composite::kSoftsign)) return of(Activation::kSoftsign);
  if (IsInstance(node, composite::kSoftplus)) return of(Activation::kSoftplus);
  return {Activation::kLinear, part};
}

// Without a tensor, unless the operand `value` of `user` is one fixed row or number.
Block Matcher::AsRow(Value value, const Part& user) const {
  value = body_.Plain(value);
  const Dim count = value.type().ElementCount();
  const bool is_row = count == 1 || (count == WidthOf(user.value) && value.dim(-1) == count);
  return body_.IsFixed(value) && is_row ? Block{.tensor = value, .column = user.first} : Block();
}

bool Matcher::AddProducts(const Part& part, Sum& sum) const {
  const core::MatMul matmul(*part.value.node());
  const Value matrix = body_.Plain(matmul.b());
  const Part left = body_.Whole(matmul.a());
  if (matmul.transpose_a() || !left.value || !body_.IsFixed(matrix) ||
      matrix.dim(matmul.transpose_b() ? 1 : 0) != left.width) {
    return false;
  }
  int64_t row = 0;
  for (const Part& source : body_.Pieces(left)) {
    sum.products.push_back(
        {source, {matrix, row, part.first, matmul.transpose_b()}, source.width < left.width});
    row += source.width;
  }
  return true;
}

std::optional<Sum> Matcher::AsSum(const Part& part) const {
  Sum sum;
  std::vector<Part> pending = {part};
  for (int visits = 0; !pending.empty(); ++visits) {
    const Part term = pending.back();
    pending.pop_back();
    if (!term.value || visits == kMaxVisits) return std::nullopt;
    const Node& node = *term.value.node();
    if (const Block row = AsRow(term.value, term); row.tensor) {
      sum.offsets.push_back(row);
    } else if (body_.IsFixed(term.value)) {
      return std::nullopt;
    } else if (node.Is(core::kAdd)) {
      for (const Value operand : node.operands()) {
        const Block offset = AsRow(operand, term);
        offset.tensor ? sum.offsets.push_back(offset) : pending.push_back(Through(term, operand));
      }
    } else if (node.Is(core::kMul)) {
      const int varying = AsRow(node.operand(0), term).tensor ? 1 : 0;
      const Block factor = AsRow(node.operand(1 - varying), term);
      const Part x = Through(term, node.operand(varying));
      factor.tensor ? sum.peepholes.push_back({x, factor})
                    : sum.gated.push_back({x, Through(term, node.operand(1))});
    } else if (!node.Is(core::kMatMul) || !AddProducts(term, sum)) {
      return std::nullopt;
    }
  }
  return sum;
}

// Adds the gate whose sum multiplies `state` once, and otherwise the inputs of the gates before it.
bool AddGate(Cell& cell, Sum sum, const Part& state) {
  const auto of_state = std::ranges::find(sum.products, state, &Product::source);
  if (of_state == sum.products.end() || !sum.gated.empty()) return false;
  Gate gate = {.state_weights = of_state->weights, .offsets = sum.offsets};
  cell.joins_state |= of_state->is_joined && state == cell.h.old;
  sum.products.erase(of_state);
  if (cell.gates.empty()) {
    for (const Product& product : sum.products) cell.inputs.push_back(product.source);
  }
  for (const Part& input : cell.inputs) {
    const auto product = std::ranges::find(sum.products, input, &Product::source);
    if (product == sum.products.end()) return false;
    gate.input_weights.push_back(product->weights);
    sum.products.erase(product);
  }
  if (!sum.peepholes.empty()) gate.peephole = sum.peepholes[0].weights;
  cell.gates.push_back(std::move(gate));
  return sum.products.empty() && !cell.inputs.empty();
}

// One that multiplies h, and may look at `peephole`.
bool Matcher::AddPlainGate(Cell& cell, const Part& part, const Part& peephole) const {
  const std::optional<Sum> sum = AsSum(part);
  if (!sum) return false;
  const bool peeps =
      sum->peepholes.size() == 1 && peephole.value && sum->peepholes[0].source == peephole;
  return (peeps || sum->peepholes.empty()) && AddGate(cell, *sum, cell.h.old);
}

std::optional<Cell> Matcher::AsRnn(const State& h) const {
  const Activated next = AsActivated(h.next);
  Cell cell = {.layer = {.definition = &composite::kRnn, .activation = next.activation}, .h = h};
  return AddPlainGate(cell, next.x) ? std::optional(cell) : std::nullopt;
}

// `update` is f * c + i * candidate.
bool Matcher::AddLstmGates(Cell& cell, const Part& update, const Activated& output) const {
  for (const auto& [kept, added] : Operands(update, core::kAdd)) {
    const Part f = Beside(kept, cell.c.old);
    if (!f.value) continue;
    for (const auto& [i, g] : Operands(added, core::kMul)) {
      const Activated forget = AsActivated(f), input = AsActivated(i), candidate = AsActivated(g);
      cell.layer.activation = candidate.activation;
      cell.inputs.clear();
      cell.gates.clear();
      if (forget.activation == output.activation && input.activation == output.activation &&
          AddPlainGate(cell, input.x, cell.c.old) && AddPlainGate(cell, forget.x, cell.c.old) &&
          AddPlainGate(cell, candidate.x) && AddPlainGate(cell, output.x, cell.c.next)) {
        const auto peepholes = std::ranges::count_if(
            cell.gates, [](const Gate& gate) { return static_cast<bool>(gate.peephole.tensor); });
        return peepholes == 0 || peepholes == 3;
      }
    }
  }
  return false;
}

// h = o * activation(c), where c is the next value of another state.
std::optional<Cell> Matcher::AsLstm(const State& h,
                                    const absl::flat_hash_map<Value, State>& by_next) const {
  for (const auto& [o, squashed] : Operands(h.next, core::kMul)) {
    const Activated output = AsActivated(o), of_c = AsActivated(squashed);
    const auto c = by_next.find(of_c.x.value);
    if (c == by_next.end() || c->second.next != of_c.x || c->second.mask != h.mask) continue;
    Cell cell = {.layer = {.definition = &composite::kLstm,
                           .gate_activation = output.activation,
                           .output_activation = of_c.activation},
                 .h = h,
                 .c = c->second};
    Part update = of_c.x;
    for (Ramp ramp = {update}; Deepen(ramp) && ramp.slope == 1 && ramp.offset == 0;) {
      if (ramp.low != -ramp.high || ramp.high == 0 || ramp.high == kInfinity) continue;
      cell.layer.cell_clip = ramp.high;
      update = ramp.x;
    }
    if (AddLstmGates(cell, update, output)) return cell;
  }
  return std::nullopt;
}

// Adds the reset gate and the candidate, whose sum is `part`.
bool Matcher::AddGruCandidate(Cell& cell, const Part& part) const {
  const auto add_reset = [&](const Part& r) {
    const Activated reset = r.value ? AsActivated(r) : Activated();
    return reset.activation == cell.layer.gate_activation && AddPlainGate(cell, reset.x);
  };
  std::optional<Sum> sum = AsSum(part);
  if (!sum || !sum->peepholes.empty() || sum->gated.size() > 1) return false;
  if (sum->gated.empty()) {
    for (const Product& product : sum->products) {
      const Part r = Beside(product.source, cell.h.old);
      if (r.value) return add_reset(r) && AddGate(cell, *sum, product.source);
    }
    return false;
  }
  cell.layer.reset_after = true;
  const Pair factors = sum->gated[0];
  for (const int side : {0, 1}) {
    const std::optional<Sum> recalled = AsSum(factors[side]);
    if (!recalled || recalled->products.size() != 1 || !recalled->gated.empty() ||
        !recalled->peepholes.empty() || recalled->products[0].source != cell.h.old) {
      continue;
    }
    sum->gated.clear();
    sum->products.insert(sum->products.begin(), recalled->products[0]);
    if (!add_reset(factors[1 - side]) || !AddGate(cell, *sum, cell.h.old)) return false;
    cell.gates.back().state_offsets = recalled->offsets;
    return true;
  }
  return false;
}

std::optional<Cell> Matcher::AsGru(const State& h, const Part& update, const Part& candidate,
                                   bool negated) const {
  const Activated z = AsActivated(update), c = AsActivated(candidate);
  // For these, 1 - f(x) is f(-x).
  const bool is_sigmoid = z.activation == Activation::kSigmoid ||
                          z.activation == Activation::kHardSigmoid5 ||
                          z.activation == Activation::kHardSigmoid6;
  Cell cell = {.layer = {.definition = &composite::kGru,
                         .gate_activation = z.activation,
                         .activation = c.activation},
               .h = h};
  if ((negated && !is_sigmoid) || !AddPlainGate(cell, z.x) || !AddGruCandidate(cell, c.x)) {
    return std::nullopt;
  }
  cell.gates[0].negated = negated;
  return cell;
}

// z * h + (1 - z) * c or c + z * (h - c), or either with h and c exchanged.
std::optional<Cell> Matcher::AsGru(const State& h) const {
  for (const auto& [first, second] : Operands(h.next, core::kAdd)) {
    const Part keeps = Beside(first, h.old);
    for (const auto& [weight, other] : Operands(second, core::kMul)) {
      if (keeps.value && OneMinus(weight) == keeps) return AsGru(h, keeps, other, false);
      if (keeps.value && OneMinus(keeps) == weight) return AsGru(h, weight, other, true);
      for (const auto& [to, from] : Operands(other, core::kSub)) {
        if (from == first && to == h.old) return AsGru(h, weight, from, false);
        if (from == first && from == h.old) return AsGru(h, weight, to, true);
      }
    }
  }
  return std::nullopt;
}

// What `condition` repeats, or null.
Value BeforeRepeat(Value condition) {
  const Node& node = *condition.node();
  const bool repeats = IsView(&node) || node.Is(core::kEnsureShape) || node.Is(core::kTile) ||
                       node.Is(core::kBroadcast);
  if (!repeats) return {};
  const Value x = node.operand(0);
  if (node.Is(core::kEnsureShape)) return x.rank() == condition.rank() ? x : Value();
  // A broadcast would lay a vector along the columns.
  const bool is_column = x.rank() == 2 ? x.dim(1) == 1 : x.rank() == 1 && IsView(&node);
  return is_column && x.dim(0) == condition.dim(0) ? x : Value();
}

}  // namespace

bool Body::IsFixed(Value value) const {
  return value.constant() != nullptr || !IsDefinedInside(value, loop_);
}

Value Body::Plain(Value value) const {
  for (int visits = 0; visits < kMaxVisits && !IsFixed(value); ++visits) {
    const Node& node = *value.node();
    if (value.is_argument() && IsOneStep(node.parent().owner())) {
      value = node.parent().owner()->operand(value.index());
    } else if (!value.is_argument() && IsOneStep(&node)) {
      value = node.region(0).result(value.index());
    } else if (node.Is(core::kEnsureShape) && WidthOf(node.operand(0)) > 0) {
      value = node.operand(0);
    } else {
      break;
    }
  }
  return value;
}

Part Body::Resolve(Part part) const {
  for (int visits = 0; visits < kMaxVisits; ++visits) {
    const Value plain = Plain(part.value);
    if (WidthOf(plain) != WidthOf(part.value)) break;
    part.value = plain;
    if (IsFixed(plain)) break;
    const std::vector<Part> joined = BeforeConcat(part);
    const Part source = joined.size() == 1 ? joined[0] : BeforeSlice(part);
    if (!source.value) break;
    part = source;
  }
  return part;
}

Part Body::Whole(Value matrix) const {
  return WidthOf(matrix) > 0 ? Resolve({matrix, 0, WidthOf(matrix)}) : Part();
}

std::vector<Part> Body::Pieces(Part part) const {
  std::vector<Part> pieces = {part};
  for (size_t i = 0; i < pieces.size() && pieces.size() < kMaxVisits;) {
    pieces[i] = Resolve(pieces[i]);
    const std::vector<Part> joined = BeforeConcat(pieces[i]);
    if (joined.size() < 2 || IsFixed(pieces[i].value)) {
      ++i;
    } else {
      const auto place = pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(i));
      pieces.insert(place, joined.begin(), joined.end());
    }
  }
  return pieces;
}

std::optional<Masked> Body::AsMasked(Value value) const {
  const auto select = value.DefinedBy<core::Select>();
  if (!select || value.rank() != 2 || select->condition().rank() != 2) return std::nullopt;
  Mask mask = {select->condition()};
  for (int visits = 0; visits < kMaxVisits && !IsFixed(mask.condition); ++visits) {
    if (const Node* opposite = mask.condition.DefinedBy(core::kNot)) {
      mask = {opposite->operand(0), !mask.negated};
    } else if (const Value source = BeforeRepeat(mask.condition)) {
      mask.condition = source;
    } else {
      break;
    }
  }
  if (mask.condition.rank() != 1 && mask.condition.dim(1) != 1) return std::nullopt;
  return Masked{mask, select->on_true(), select->on_false()};
}

std::vector<State> Body::StatesOf(int index) const {
  const Value argument = loop_.region(1).argument(index);
  const Value result = loop_.region(1).result(index);
  if (!IsFloat(argument.dtype()) || WidthOf(argument) == 0 ||
      WidthOf(result) != WidthOf(argument)) {
    return {};
  }
  const auto unmasked = [&](State state) {
    const std::optional<Masked> masked = AsMasked(state.next.value);
    if (!masked || !state.next.is_whole() || state.mask.condition) return state;
    const Part taken = Whole(masked->taken), otherwise = Whole(masked->otherwise);
    if (taken.width != otherwise.width) return state;
    if (otherwise == state.old) return State{state.old, taken, masked->mask};
    if (taken != state.old) return state;
    return State{state.old, otherwise, {masked->mask.condition, !masked->mask.negated}};
  };
  const State whole = unmasked({Whole(argument), Whole(result)});
  std::vector<State> states;
  int64_t first = 0;
  for (const Part& piece : Pieces(whole.next)) {
    states.push_back(unmasked({{argument, first, piece.width}, piece, whole.mask}));
    first += piece.width;
  }
  return states;
}

std::vector<Cell> Body::FindCells() const {
  std::vector<State> states;
  absl::flat_hash_map<Value, State> by_next;
  for (int i = 0; i < loop_.operand_count(); ++i) {
    for (const State& state : StatesOf(i)) {
      if (!state.next.is_whole() || state.old.value.is_unused()) continue;
      states.push_back(state);
      by_next.try_emplace(state.next.value, state);
    }
  }
  const Matcher matcher(*this);
  std::vector<Cell> cells;
  for (const State& h : states) {
    std::optional<Cell> cell = matcher.AsLstm(h, by_next);
    if (!cell) cell = matcher.AsGru(h);
    if (!cell) cell = matcher.AsRnn(h);
    if (cell) cells.push_back(*std::move(cell));
  }
  return cells;
}

}  // namespace inlet::cells
