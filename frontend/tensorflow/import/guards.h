#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_GUARDS_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_GUARDS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/frames.h"

namespace inlet {

// Under which conditions each tensor of a frame is alive, in TensorFlow 1's sense: a Switch makes
// one of its results dead, and so all that follows it, up to a Merge.
class Guards {
 public:
  // Twice a predicate's number, plus its value. A predicate's own guard has only lower ones.
  using Literal = int;
  static bool ValueOf(Literal literal) { return literal % 2 == 1; }
  // The literal that says `value` of the same predicate.
  static Literal WithValue(Literal literal, bool value) {
    return literal / 2 * 2 + (value ? 1 : 0);
  }

  // A set of literals that must all hold.
  using Guard = int;
  static constexpr Guard kAlways = 0;
  static constexpr Guard kNever = -1;

  enum State : uint8_t { kAlive, kDead, kUndecided };

  static absl::StatusOr<Guards> Find(const NodeGraph& graph, const Frames& frames,
                                     absl::Span<const int> nodes, const Cuts& cuts,
                                     const Limits& limits);

  Guard Of(int unit) const { return of_unit_[unit]; }
  Guard Of(Edge edge) const;
  Guard Both(Guard a, Guard b);
  Guard With(Guard guard, Literal literal) { return Both(guard, Intern({literal})); }
  const std::vector<Literal>& literals(Guard guard) const { return sets_[guard]; }
  Predicate predicate(Literal literal) const { return predicates_[literal / 2]; }

  // What becomes of `guard` where `known` holds.
  State Under(Guard known, Guard guard) const;
  // Its lowest literal that `known` lacks; there must be one.
  Literal FirstUndecided(Guard known, Guard guard) const;

 private:
  Guards(const NodeGraph& graph, const Frames& frames, const Cuts& cuts);

  Guard Intern(const std::vector<Literal>& literals);
  Guard OfMerge(int merge);
  void AddSwitch(int node);
  bool IsDecided(Edge predicate, Guard guard) const;
  std::optional<bool> KnownValue(Predicate predicate) const;
  Guard Given(Guard guard, Predicate predicate, bool value);

  const NodeGraph* graph_;
  const Frames* frames_;
  const Cuts* cuts_;
  std::vector<std::vector<Literal>> sets_;  // Each sorted.
  absl::flat_hash_map<std::vector<Literal>, Guard> set_ids_;
  std::vector<Predicate> predicates_;
  absl::flat_hash_map<Predicate, int> predicate_ids_;
  std::vector<Guard> of_unit_;
  absl::flat_hash_map<Edge, Guard> of_switch_result_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_GUARDS_H_
