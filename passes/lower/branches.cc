// IfRegion and CaseRegion become `if`. The variables that a branch writes become more results.

#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ops/tf/structure.h"
#include "passes/lower/lowerer.h"

namespace inlet {
namespace {

class Branches {
 public:
  Branches(Lowerer& lowerer, const Node& node)
      : lowerer_(lowerer), b_(lowerer.builder()), store_(lowerer.store()), node_(node) {}

  Objects Lower() {
    const tf::Object& selector = lowerer_.Get(node_.operand(0));
    if (!selector) {  // Only to find their faults.
      Choose(
          {}, [&] { return Run(0); },
          [&] {
            for (size_t i = 1; i < node_.regions().size(); ++i) Run(static_cast<int>(i));
            return Objects();
          });
      return {};
    }
    if (node_.Is(tf::kIfRegion)) {
      const Value truth = lowerer_.Truth(selector, node_);
      return b_.ok() ? Choose(truth, [&] { return Run(0); }, [&] { return Run(1); }) : Objects();
    }
    const int count = static_cast<int>(node_.regions().size());
    const Value index = b_.Reshape(lowerer_.Dereference(selector, &node_).value, {});
    const Value clamped = b_.Select(b_.Lt(index, 0), count - 1, index);
    return b_.ok() ? Bisect(clamped, 0, count) : Objects();
  }

 private:
  using Branch = absl::FunctionRef<Objects()>;

  struct Outcome {
    Region* region;
    Objects results;
    absl::flat_hash_map<tf::Cell*, tf::Object> written;
    bool has_faults = false;
  };

  Objects Run(int branch) { return lowerer_.LowerRegion(node_.region(branch)); }

  Objects Bisect(Value index, int begin, int end) {
    if (end - begin == 1) return Run(begin);
    const int middle = (begin + end) / 2;
    b_.set_origin(node_.origin());
    const Value is_low = b_.Lt(index, middle);
    if (!lowerer_.Collect(node_)) return {};
    return Choose(
        is_low, [&] { return Bisect(index, begin, middle); },
        [&] { return Bisect(index, middle, end); });
  }

  // Lowers a branch into a new region, and takes its writes back. Adds their cells to `cells`.
  Outcome Try(Branch branch, std::vector<tf::Cell*>& cells, const Outcome* other) {
    Outcome outcome{&b_.module().NewRegion()};
    const tf::Store::Mark mark = store_.mark();
    b_.MoveTo(*outcome.region);
    const size_t first_fault = lowerer_.faults().size();
    outcome.results = branch();
    outcome.has_faults = lowerer_.faults().size() > first_fault;
    for (tf::Cell* cell : store_.WrittenSince(mark, node_)) {
      outcome.written[cell] = cell->current;
      if (other == nullptr || !other->written.contains(cell)) cells.push_back(cell);
    }
    store_.UndoWrites(mark);
    return outcome;
  }

  Objects Choose(Value condition, Branch on_true, Branch on_false) {
    if (const Tensor* known = condition.constant()) {
      return known->IntAt(0) != 0 ? on_true() : on_false();
    }
    Region& outer = b_.region();
    const int first_inner_symbol = lowerer_.next_symbol();
    std::vector<tf::Cell*> cells;
    const size_t first_fault = lowerer_.faults().size();
    std::array<Outcome, 2> outcomes;
    outcomes[0] = Try(on_true, cells, nullptr);
    outcomes[1] = Try(on_false, cells, outcomes.data());
    b_.set_origin(node_.origin());
    if (condition && outcomes[0].has_faults != outcomes[1].has_faults &&
        lowerer_.HasOnlyMisfits(first_fault)) {
      const int sound = outcomes[0].has_faults ? 1 : 0;
      outcomes[1 - sound].region->Clear();
      b_.MoveTo(outer);
      lowerer_.DeferMisfits(first_fault, sound == 0 ? condition : b_.Not(condition));
      return Adopt(outcomes[sound], cells);
    }
    const size_t count = node_.region(0).results().size();
    for (Outcome& outcome : outcomes) {
      outcome.results.resize(count);
      for (tf::Cell* cell : cells) outcome.results.push_back(ValueAfter(outcome, *cell));
    }
    Objects results = Merge(condition, outcomes, outer, first_inner_symbol);
    if (results.empty()) {
      for (const Outcome& outcome : outcomes) {
        if (outcome.region->owner() == nullptr) outcome.region->Clear();
      }
      return {};
    }
    for (size_t i = 0; i < cells.size(); ++i) store_.Write(*cells[i], results[count + i], nullptr);
    results.resize(count);
    return results;
  }

  // Makes a branch part of the builder's region, as the only one that can run.
  Objects Adopt(const Outcome& outcome, absl::Span<tf::Cell* const> cells) {
    while (Node* node = outcome.region->first()) node->MoveTo(b_.region(), nullptr);
    for (tf::Cell* cell : cells) {
      const auto written = outcome.written.find(cell);
      if (written != outcome.written.end()) store_.Write(*cell, written->second, nullptr);
    }
    return outcome.results;
  }

  // For a reference variable, what the branch left in it; any other object as it is.
  tf::Object AtEndOf(const Outcome& outcome, const tf::Object& object) {
    if (!Is(object, tf::Handle::kReference)) return object;
    store_.Share(*object.handle->cell, node_);
    return ValueAfter(outcome, *object.handle->cell);
  }

  tf::Object ValueAfter(const Outcome& outcome, tf::Cell& cell) {
    const auto written = outcome.written.find(&cell);
    return written != outcome.written.end() ? written->second : store_.Read(cell, nullptr);
  }

  // Builds the `if` in `outer`, and leaves the builder there.
  Objects Merge(Value condition, std::array<Outcome, 2>& outcomes, Region& outer,
                int first_inner_symbol) {
    Objects results = outcomes[0].results;
    std::vector<std::pair<size_t, Form>> differing;
    std::array<Values, 2> yields;
    bool is_complete = static_cast<bool>(condition);
    for (size_t i = 0; i < results.size() && is_complete; ++i) {
      is_complete = outcomes[0].results[i] && outcomes[1].results[i];
      // What both give alike comes from outside, and needs no result.
      if (!is_complete || Same(outcomes[0].results[i], outcomes[1].results[i])) continue;
      for (Outcome& outcome : outcomes) outcome.results[i] = AtEndOf(outcome, outcome.results[i]);
      absl::StatusOr<Form> form = Form::Of(outcomes[0].results[i]);
      if (form.ok()) form = form->Widened(outcomes[1].results[i], first_inner_symbol);
      if (!form.ok()) {
        b_.Fail(form.status());
        break;
      }
      for (const int side : {0, 1}) {
        b_.MoveTo(*outcomes[side].region);
        form->Flatten(outcomes[side].results[i], b_, yields[side]);
      }
      differing.emplace_back(i, *std::move(form));
    }
    b_.MoveTo(outer);
    if (!lowerer_.Collect(node_) || !is_complete) return {};
    for (const int side : {0, 1}) outcomes[side].region->SetResults(yields[side]);
    const Values values =
        b_.Apply(core::kIf, {condition}, {}, {outcomes[0].region, outcomes[1].region});
    if (!lowerer_.Collect(node_)) return {};
    absl::Span<const Value> rest = values;
    for (const auto& [index, form] : differing) results[index] = form.Rebuild(rest);
    return results;
  }

  Lowerer& lowerer_;
  tf::Lowering& b_;
  tf::Store& store_;
  const Node& node_;
};

}  // namespace

Objects LowerBranches(Lowerer& lowerer, const Node& node) {
  return Branches(lowerer, node).Lower();
}

}  // namespace inlet
