// The comparison walks back from the results of both bodies at once. For
//
//   expected: %s = sigmoid(%x); yield mul(%x, %s)      actual: %t = tanh(%y); yield mul(%y, %t)
//
// the results pair the two `mul` nodes, their operands pair %x with %y and %s with %t, and the last
// pair fails. Each expected node has one partner, so the time is linear.

#include "ops/composite/same_body.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/core/ops.h"

namespace inlet::composite {
namespace {

// Sizes are equal if their types say so, from whichever tensors they were read.
bool HaveSameKnownElements(Value a, Value b) {
  const Dims* content = a.type().content();
  return content != nullptr && std::ranges::none_of(*content, &Dim::is_unknown) &&
         a.type() == b.type();
}

// What `value` is made of by only adding axes of size 1, or moving them about.
Value BeforeUnitAxes(Value value) {
  const auto moves_no_element = [](Value x) {
    return x.DefinedBy(core::kExpandDims) != nullptr ||
           (x.DefinedBy(core::kTranspose) != nullptr && x.rank() >= 0 &&
            std::ranges::count(x.dims(), 1) >= x.rank() - 1);
  };
  while (moves_no_element(value)) value = value.node()->operand(0);
  return value;
}

// Whether their shapes are the same, but for sizes of 1 at the front.
bool BroadcastAlike(Value a, Value b) {
  const auto significant = [](const Dims& dims) {
    return Dims(std::ranges::find_if(dims, [](Dim size) { return size != 1; }), dims.end());
  };
  return a.rank() >= 0 && b.rank() >= 0 && significant(a.dims()) == significant(b.dims());
}

std::vector<const Node*> EffectsIn(const Region& region) {
  std::vector<const Node*> effects;
  region.Walk([&](const Node& node) {
    if (node.op().Has(kEffect)) effects.push_back(&node);
  });
  return effects;
}

class BodyMatcher {
 public:
  bool Run(const Region& expected, const Region& actual) {
    const std::vector<const Node*> effects = EffectsIn(expected), others = EffectsIn(actual);
    if (!PairRegions(expected, actual) || effects.size() != others.size()) return false;
    for (size_t i = 0; i < effects.size(); ++i) {
      if (!PairEffects(effects[i], others[i], expected)) return false;
    }
    while (!pending_.empty()) {
      const auto [left, right] = pending_.back();
      pending_.pop_back();
      if (!PairValues(left, right)) return false;
    }
    return true;
  }

 private:
  bool Expect(absl::Span<const Value> expected, absl::Span<const Value> actual) {
    if (expected.size() != actual.size()) return false;
    for (size_t i = 0; i < expected.size(); ++i) pending_.emplace_back(expected[i], actual[i]);
    return true;
  }

  bool PairRegions(const Region& expected, const Region& actual) {
    partners_[&expected.boundary()] = &actual.boundary();
    return expected.arguments().size() == actual.arguments().size() &&
           Expect(expected.results(), actual.results());
  }

  bool PairValues(Value expected, Value actual) {
    if (HaveSameKnownElements(expected, actual)) return true;
    if (expected.index() != actual.index()) return false;
    if (expected.is_argument()) return partners_[expected.node()] == actual.node();
    return PairNodes(*expected.node(), *actual.node());
  }

  bool PairNodes(const Node& expected, const Node& actual) {
    const auto [partner, is_new] = partners_.try_emplace(&expected, &actual);
    if (!is_new) return partner->second == &actual;
    if (!actual.Is(expected.op()) || actual.attrs() != expected.attrs() ||
        actual.regions().size() != expected.regions().size()) {
      return false;
    }
    for (int i = 0; i < std::ssize(expected.regions()); ++i) {
      if (!PairRegions(expected.region(i), actual.region(i))) return false;
    }
    if (!Expect(expected.operands(), actual.operands())) return false;
    if (!expected.op().Has(kElementwise) || expected.result().type() != actual.result().type())
      return true;
    // There are several ways to line a vector up with an axis, and stored bodies hold two of them.
    for (auto& [left, right] : absl::MakeSpan(pending_).last(expected.operand_count())) {
      if (!BroadcastAlike(left, right)) continue;
      left = BeforeUnitAxes(left);
      right = BeforeUnitAxes(right);
    }
    return true;
  }

  // They must also run under the same conditions, so the nodes around them are paired too.
  bool PairEffects(const Node* expected, const Node* actual, const Region& body) {
    if (actual == nullptr || !PairNodes(*expected, *actual)) return false;
    const Region& region = expected->parent();
    return (&region == &body || PairEffects(region.owner(), actual->parent().owner(), body)) &&
           partners_[&region.boundary()] == &actual->parent().boundary();
  }

  absl::flat_hash_map<const Node*, const Node*> partners_;
  std::vector<std::pair<Value, Value>> pending_;
};

}  // namespace

bool SameBody(const Region& expected, const Region& actual) {
  return BodyMatcher().Run(expected, actual);
}

}  // namespace inlet::composite
