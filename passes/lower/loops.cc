// Lowers WhileRegion to `while`.
//
// A `while` must list all that it carries from trip to trip, with types that are true on every
// trip. TensorFlow's loop states neither: its body may write variables, and shapes may change. So
// we guess, lower the body into a region that can be thrown away, and correct the guess from what
// came out, until an attempt confirms it. Only the faults of that last attempt count. For example:
//
//   i, rows = 0, zeros([1, 8])
//   while i < n:
//     i, rows = i + 1, concat([rows, x], axis=0)    # x is float32[1, 8]
//     total.assign_add(1.0)
//
// Attempt 1 carries i: int32[] and rows: float32[1, 8], the types of the initial values. The body
//   gives float32[2, 8] for rows, so its first size varies. It also writes the variable `total`.
// Attempt 2 carries i, rows: float32[?, 8] and total: float32[]. The argument for rows gets a new
//   symbol s, and the body gives float32[s + 1, 8], which fits. This attempt stands.
//
// Each carried thing is a Slot. A slot that holds a list is carried as several tensors, which its
// Form describes, and the form is learnt in the same way. A guess only ever becomes more general,
// so the attempts come to an end.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "passes/lower/lowerer.h"

namespace inlet {
namespace {

// After this many attempts, precision gives way to speed. See Spread.
constexpr int kPreciseAttempts = 16;

// Whether the body gives its argument back as it is.
bool PassesThrough(const Region& body, int index) {
  Value value = body.result(index);
  while (value.node()->op().name == "Identity" || value.node()->op().name == "IdentityN") {
    if (value.index() >= value.node()->operand_count()) return false;
    value = value.node()->operand(value.index());
  }
  return value == body.argument(index);
}

Type AllUnknown(const Type& type) {
  return type.has_rank() ? Type(type.dtype(), Dims(type.rank())) : type;
}

// `type`, less whatever is unknown in `earlier`, whose symbols may be out of date.
Type AsVaried(const Type& type, const Type& earlier) {
  if (!earlier.has_rank()) return Type(type.dtype());
  if (earlier.rank() != type.rank()) return type;
  Dims dims = type.dims();
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (earlier.dim(axis).is_unknown()) dims[axis] = Dim::Unknown();
  }
  return {type.dtype(), dims};
}

// A loop variable, or a cell that the body writes.
struct Slot {
  tf::Object initial;
  tf::Cell* cell = nullptr;
  bool is_carried = false;  // Otherwise the regions use `initial` directly.
  Form form;
  std::vector<Type> types;  // Of the form's values. Empty until they are first made.
};

class LoopLowering {
 public:
  LoopLowering(Lowerer& lowerer, const Node& node)
      : lowerer_(lowerer),
        b_(lowerer.builder()),
        store_(lowerer.store()),
        node_(node),
        outer_(b_.region()),
        first_inner_symbol_(lowerer.next_symbol()) {}

  Objects Lower() {
    int& first_loop_symbol = lowerer_.first_loop_symbol();
    const bool is_outermost = first_loop_symbol < 0;
    if (is_outermost) first_loop_symbol = first_inner_symbol_;
    Start();
    const size_t first_fault = lowerer_.faults().size();
    Region* body = nullptr;
    for (; b_.ok() && body == nullptr; ++attempts_) body = Attempt();
    Objects results;
    if (body != nullptr && lowerer_.HasOnlyMisfits(first_fault)) {
      body->Clear();
      results = FinishWithoutTrips(first_fault);
    } else if (body != nullptr) {
      results = Finish(*body);
    }
    b_.MoveTo(outer_);
    if (is_outermost) {
      first_loop_symbol = -1;
      lowerer_.loop_memories().clear();
    } else {
      Remember();
    }
    return results;
  }

 private:
  void Start() {
    for (int i = 0; i < node_.operand_count(); ++i) {
      Slot& slot = slots_.emplace_back(lowerer_.Get(node_.operand(i)));
      // Any other handle is expected to come back as it is, if only through an assignment.
      const bool is_value = slot.initial.value || HoldsLists(slot.initial);
      if (is_value && !PassesThrough(node_.region(1), i)) Carry(slot);
    }
    const auto memory = lowerer_.loop_memories().find(&node_);
    if (memory == lowerer_.loop_memories().end()) return;
    earlier_ = memory->second;
    for (tf::Cell* cell : earlier_.cells) AddCell(cell);
    for (size_t i = 0; i < std::min(slots_.size(), earlier_.forms.size()); ++i) {
      slots_[i].form = slots_[i].form.Joined(earlier_.forms[i]);
    }
  }

  void Remember() {
    LoopMemory memory;
    for (const Slot& slot : slots_) {
      if (slot.cell != nullptr) memory.cells.push_back(slot.cell);
      memory.forms.push_back(slot.form.Mentions(lowerer_.first_loop_symbol()) ? Form() : slot.form);
      memory.types.push_back(slot.types);
    }
    lowerer_.loop_memories()[&node_] = std::move(memory);
  }

  void Carry(Slot& slot) {
    slot.initial = lowerer_.Dereference(slot.initial, &node_);
    absl::StatusOr<Form> form = Form::Of(slot.initial);
    slot.is_carried = form.ok() && slot.initial;
    b_.Fail(form.status());
    if (form.ok()) slot.form = *std::move(form);
  }

  // Returns whether the cell is new.
  bool AddCell(tf::Cell* cell) {
    if (!cells_.insert(cell).second) return false;
    Carry(slots_.emplace_back(store_.Read(*cell, nullptr), cell));
    return true;
  }

  // Builds the initial values, before the loop.
  void Enter() {
    b_.MoveTo(outer_);
    b_.set_origin(node_.origin());
    initial_.clear();
    for (size_t i = 0; i < slots_.size(); ++i) {
      Slot& slot = slots_[i];
      if (!slot.is_carried) continue;
      Values values;
      slot.form.Flatten(slot.initial, b_, values);
      initial_.insert(initial_.end(), values.begin(), values.end());
      if (!slot.types.empty()) continue;
      for (const Value value : values) slot.types.push_back(value.type().WithoutContent());
      if (i >= earlier_.types.size() || earlier_.types[i].size() != values.size()) continue;
      for (size_t k = 0; k < values.size(); ++k) {
        slot.types[k] = AsVaried(slot.types[k], earlier_.types[i][k]);
      }
    }
  }

  // Gives each slot's tf value, or its cell, what `values` stand for.
  void Bind(absl::Span<const Value> values, absl::FunctionRef<void(size_t, tf::Object)> set) {
    for (size_t i = 0; i < slots_.size(); ++i) {
      const Slot& slot = slots_[i];
      tf::Object object = slot.is_carried ? slot.form.Rebuild(values) : slot.initial;
      if (slot.cell != nullptr) {
        store_.Write(*slot.cell, std::move(object), nullptr);
      } else {
        set(i, std::move(object));
      }
    }
  }

  // A new region with the builder in it, whose arguments stand for those of the tf region.
  Region& Open(const Region& source) {
    Region& region = b_.module().NewRegion();
    for (const Slot& slot : slots_) {
      for (const Type& type : slot.types) region.AddArgument(type);
    }
    Bind(region.arguments(), [&](size_t i, tf::Object object) {
      lowerer_.Set(source.arguments()[i], std::move(object));
    });
    b_.MoveTo(region);
    return region;
  }

  // Learns from what one slot became. Returns whether the attempt still stands.
  bool Fits(Slot& slot, const tf::Object& next, Values& yields) {
    if (!next || !slot.initial) return true;
    if (!slot.is_carried) {
      if (Same(slot.initial, next)) return true;
      Carry(slot);
      return false;
    }
    const absl::StatusOr<Form> form = slot.form.Widened(next, first_inner_symbol_);
    if (!form.ok() || *form != slot.form) {
      b_.Fail(form.status());
      if (form.ok() && attempts_ >= kPreciseAttempts) Spread(Form(slot.form), *form);
      slot.form = form.value_or(slot.form);
      slot.types.clear();
      return false;
    }
    const size_t first = yields.size();
    slot.form.Flatten(next, b_, yields);
    bool fits = true;
    for (size_t k = 0; k < slot.types.size() && b_.ok(); ++k) {
      const Type& type = yields[first + k].type();
      b_.Require(type.dtype() == slot.types[k].dtype(), "a loop variable starts as ",
                 slot.types[k].dtype(), ", but becomes ", type.dtype());
      const Type joined = Join(slot.types[k], type);
      if (joined == slot.types[k]) continue;
      if (attempts_ >= kPreciseAttempts) Spread(slot, k, joined);
      slot.types[k] = joined;
      fits = false;
    }
    return fits;
  }

  // If each slot hands its value to the next, a varying size reaches one more of them per attempt,
  // which is quadratic. So what one slot has lost is taken from all that are like it at once.
  void Spread(const Slot& changed, size_t k, const Type& after) {
    const Type before = changed.types[k];
    for (Slot& slot : slots_) {
      if (slot.form != changed.form || k >= slot.types.size()) continue;
      Type& type = slot.types[k];
      if (type.dtype() == before.dtype() && type.rank() == before.rank()) {
        type = AsVaried(type, after);
      }
    }
  }

  // The same for the form of a list.
  void Spread(const Form& before, const Form& after) {
    for (Slot& slot : slots_) {
      if (slot.form != before) continue;
      slot.form = after;
      slot.types.clear();
    }
  }

  // A fault may be due to sizes that only the first trip has, so this forgets them all. Returns
  // whether there were any.
  bool WidenAll() {
    bool changed = false;
    for (Slot& slot : slots_) {
      if (slot.initial.handle != nullptr) continue;
      for (Type& type : slot.types) {
        changed |= AllUnknown(type) != type;
        type = AllUnknown(type);
      }
    }
    return changed;
  }

  // The body, if this attempt stands.
  Region* Attempt() {
    Enter();
    if (!b_.ok()) return nullptr;
    const tf::Store::Mark mark = store_.mark();
    const size_t faults = lowerer_.faults().size();
    Region& body = Open(node_.region(1));
    const Objects results = lowerer_.LowerRegion(node_.region(1));
    b_.set_origin(node_.origin());
    Objects next = results;
    for (size_t i = results.size(); i < slots_.size(); ++i) next.push_back(slots_[i].cell->current);
    const std::vector<tf::Cell*> written = store_.WrittenSince(mark, node_);
    for (size_t i = 0; i < next.size(); ++i) {
      if (slots_[i].is_carried) next[i] = lowerer_.Dereference(next[i], nullptr);
    }
    store_.UndoWrites(mark);

    Values yields;
    bool stands = true;
    for (size_t i = 0; i < next.size(); ++i) {
      if (!Fits(slots_[i], next[i], yields)) stands = false;
    }
    for (tf::Cell* cell : written) {
      if (AddCell(cell)) stands = false;
    }
    const auto is_error = [](const Fault& fault) { return !fault.status.ok(); };
    if (stands &&
        std::ranges::any_of(absl::MakeSpan(lowerer_.faults()).subspan(faults), is_error)) {
      stands = !WidenAll();
    }
    if (b_.ok() && (stands || lowerer_.is_exhausted())) {
      is_complete_ = stands && yields.size() == initial_.size() &&
                     std::ranges::all_of(next, &tf::Object::operator bool);
      if (is_complete_) body.SetResults(yields);
      return &body;
    }
    body.Clear();
    store_.ForgetAccesses(mark);
    lowerer_.faults().resize(faults);
    return nullptr;
  }

  // The body would fail on its first trip, so a run succeeds only if the loop has none.
  Objects FinishWithoutTrips(size_t first_fault) {
    b_.MoveTo(outer_);
    const Region& condition = node_.region(0);
    Objects initial;
    for (const Value argument : condition.arguments()) {
      initial.push_back(slots_[argument.index()].initial);
      lowerer_.Set(argument, initial.back());
    }
    const size_t body_faults = lowerer_.faults().size();
    const tf::Object verdict = lowerer_.LowerRegion(condition).front();
    if (!verdict || lowerer_.faults().size() > body_faults) return {};
    b_.set_origin(node_.origin());
    const Value stops = b_.Not(lowerer_.Truth(verdict, node_));
    const bool surely_runs = stops.constant() != nullptr && stops.constant()->IntAt(0) == 0;
    if (!stops || surely_runs) return {};
    lowerer_.DeferMisfits(first_fault, stops);
    return initial;
  }

  Objects Finish(Region& body) {
    if (lowerer_.is_exhausted()) return {};
    const tf::Store::Mark before = store_.mark();
    Region& condition = Open(node_.region(0));
    const tf::Store::Mark bound = store_.mark();
    const tf::Object verdict = lowerer_.LowerRegion(node_.region(0)).front();
    b_.set_origin(node_.origin());
    const Value truth = verdict ? lowerer_.Truth(verdict, node_) : Value();
    if (!store_.WrittenSince(bound, node_).empty()) {
      b_.Unsupported("a loop whose condition assigns a variable");
    }
    store_.UndoWrites(before);
    b_.MoveTo(outer_);
    Values values;
    if (truth && is_complete_) {
      condition.SetResults({truth});
      values = b_.Apply(core::kWhile, initial_, {}, {&condition, &body});
    }
    if (condition.owner() == nullptr) {
      condition.Clear();
      body.Clear();
      return {};
    }
    Objects results;
    Bind(values, [&](size_t i, tf::Object object) { results.push_back(std::move(object)); });
    return results;
  }

  Lowerer& lowerer_;
  tf::Lowering& b_;
  tf::Store& store_;
  const Node& node_;
  Region& outer_;
  int first_inner_symbol_;
  std::vector<Slot> slots_;
  absl::flat_hash_set<tf::Cell*> cells_;
  LoopMemory earlier_;
  Values initial_;
  int attempts_ = 0;
  bool is_complete_ = false;  // Whether the body gives a value for every slot.
};

}  // namespace

Objects LowerLoop(Lowerer& lowerer, const Node& node) {
  return LoopLowering(lowerer, node).Lower();
}

}  // namespace inlet
