// WhileRegion becomes `while`. Its body is lowered into a region that can be thrown away, and again
// with what that attempt taught, until nothing changes: which variables it writes, what its lists
// hold, and which dimensions vary. Only the last attempt's faults count.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "passes/lower/lowerer.h"

namespace inlet {
namespace {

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
    Region* body = nullptr;
    while (b_.ok() && body == nullptr) body = Attempt();
    Objects results = body != nullptr ? Finish(*body) : Objects();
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
      const bool is_value = slot.initial.value || Is(slot.initial, tf::Handle::kList);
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
      fits &= std::exchange(slot.types[k], joined) == joined;
    }
    return fits;
  }

  // A fault may be due to sizes that only the first trip has.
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
    for (size_t i = 0; i < next.size(); ++i) stands &= Fits(slots_[i], next[i], yields);
    for (tf::Cell* cell : written) stands &= !AddCell(cell);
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
  bool is_complete_ = false;
};

}  // namespace

Objects LowerLoop(Lowerer& lowerer, const Node& node) {
  return LoopLowering(lowerer, node).Lower();
}

}  // namespace inlet
