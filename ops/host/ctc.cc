// Connectionist temporal classification (Graves et al., 2006). A network gives, for each frame, the
// probabilities of the labels and of a blank. A path through the frames spells what is left once
// its repeats are merged and its blanks dropped: "aa-ab" spells "aab". Probabilities are
// logarithms.

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/core/rules.h"
#include "ops/host/numeric.h"

namespace inlet::host {
namespace {

using Frame = absl::Span<const double>;

constexpr double kNever = -std::numeric_limits<double>::infinity();

// The probability of either.
double Either(double a, double b) {
  if (a == kNever || b == kNever) return a == kNever ? b : a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

absl::Status CheckFrames(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckRank(c, 0, 3));
  INLET_REQUIRE(c.operand(0).dtype() == DType::kFloat64, "scores must hold float64");
  INLET_REQUIRE(c.operand(0).dim(2) != 0, "there must be a class for the blank");
  for (int i = 1; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(core::CheckRank(c, i, 1));
    INLET_REQUIRE(c.operand(i).dtype() == DType::kInt64, "needs int64, not ", c.operand(i));
  }
  return c.Unify(c.operand(0).dim(0), c.operand(1).dim(0), "the batch sizes").status();
}

absl::StatusOr<std::vector<Frame>> FramesOf(const KernelContext& c, int64_t example) {
  const Tensor& scores = c.operand(0);
  const int64_t length = c.operand(1).IntAt(example), classes = scores.dim(2);
  INLET_REQUIRE(length >= 0 && length <= scores.dim(1), "a sequence has the length ", length,
                ", but there are ", scores.dim(1), " frames");
  std::vector<Frame> frames(length);
  for (int64_t t = 0; t < length; ++t) {
    frames[t] = scores.data<double>().subspan((example * scores.dim(1) + t) * classes, classes);
  }
  return frames;
}

// The probabilities of the paths that spell a prefix, and of those that end in a blank or a label.
struct Chances {
  double total = kNever, blank = kNever, label = kNever;
};

struct Prefix {
  Prefix* parent = nullptr;
  int64_t label = -1;  // The last one.
  Chances before, now;

  bool in_beam() const { return now.total != kNever; }
  // Of the paths before this frame that may go on with `next`. A double letter needs a blank.
  double Before(int64_t next) const { return next == label ? before.blank : before.total; }
};

// Keeps the likeliest prefixes, frame by frame. As in TensorFlow, a prefix is pushed out as soon as
// a better one is found, and is then no longer extended if its parent fails to bring it back.
class Beam {
 public:
  explicit Beam(int64_t width) : width_(width) {
    kept_.push_back(&prefixes_.emplace_back(Prefix{.now = {.total = 0, .blank = 0}}));
  }

  void Advance(Frame frame) {
    const std::vector<Prefix*> earlier = Ranking();
    for (Prefix* prefix : earlier) prefix->before = prefix->now;
    for (Prefix* prefix : earlier) Stay(*prefix, frame);
    std::ranges::make_heap(kept_, IsLikelier);
    for (Prefix* prefix : earlier) {
      if (!Admits(prefix->before.total)) continue;
      for (int64_t label = 0; label + 1 < std::ssize(frame); ++label) {
        Extend(*prefix, label, prefix->Before(label) + frame[label]);
      }
    }
  }

  std::vector<Prefix*> Ranking() const {
    std::vector<Prefix*> ranking = kept_;
    std::ranges::stable_sort(ranking, IsLikelier);
    return ranking;
  }

  int64_t bytes() const { return std::ssize(prefixes_) * static_cast<int64_t>(sizeof(Prefix)); }

 private:
  static bool IsLikelier(const Prefix* a, const Prefix* b) { return a->now.total > b->now.total; }

  static void Stay(Prefix& prefix, Frame frame) {
    Chances& now = prefix.now;
    if (prefix.parent != nullptr) {
      if (prefix.parent->in_beam())
        now.label = Either(now.label, prefix.parent->Before(prefix.label));
      now.label += frame[prefix.label];
    }
    now.blank = prefix.before.total + frame.back();
    now.total = Either(now.blank, now.label);
  }

  bool is_full() const { return std::ssize(kept_) == width_; }
  bool Admits(double chance) const { return chance > (is_full() ? kept_[0]->now.total : kNever); }

  void Extend(Prefix& parent, int64_t label, double chance) {
    const auto known = children_.find({&parent, label});
    Prefix* child = known != children_.end() ? known->second : nullptr;
    if (child != nullptr && child->in_beam()) return;
    if (!Admits(chance)) {
      if (child != nullptr) child->before = {};
      return;
    }
    if (child == nullptr) {
      child = children_[{&parent, label}] = &prefixes_.emplace_back(Prefix{&parent, label});
    }
    if (is_full()) {
      std::ranges::pop_heap(kept_, IsLikelier);
      kept_.back()->now = {};
      kept_.pop_back();
    }
    child->now = {.total = chance, .label = chance};
    kept_.push_back(child);
    std::ranges::push_heap(kept_, IsLikelier);
  }

  int64_t width_;
  std::deque<Prefix> prefixes_;
  absl::flat_hash_map<std::pair<Prefix*, int64_t>, Prefix*> children_;
  std::vector<Prefix*> kept_;  // A heap, with the least likely first.
};

absl::Status InferBeamSearch(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckFrames(c));
  const CtcBeamSearch search(c.attrs());
  INLET_REQUIRE(search.paths() >= 1 && search.paths() <= search.width(), "a beam of width ",
                search.width(), " cannot give ", search.paths(), " paths");
  const Dim batch = c.operand(0).dim(0);
  c.results().push_back(Type(DType::kInt64, {batch, search.paths(), c.operand(0).dim(1)}));
  return c.Result(Type(DType::kFloat64, {batch, search.paths()}));
}

absl::Status EvaluateBeamSearch(KernelContext& c) {
  const CtcBeamSearch search(c.attrs());
  const Tensor& scores = c.operand(0);
  INLET_REQUIRE(std::ranges::all_of(scores.data<double>(), [](double x) { return x <= 0; }),
                "a score is NaN or positive");
  INLET_ASSIGN_OR_RETURN(Tensor* const labels, c.Allocate(0));
  INLET_ASSIGN_OR_RETURN(Tensor* const chances, c.Allocate(1));
  std::ranges::fill(labels->mutable_data<int64_t>(), -1);
  for (int64_t example = 0; example < scores.dim(0); ++example) {
    INLET_ASSIGN_OR_RETURN(const std::vector<Frame> frames, FramesOf(c, example));
    Beam beam(search.width());
    for (const Frame frame : frames) {
      beam.Advance(frame);
      INLET_RETURN_IF_ERROR(c.CheckBytes(beam.bytes()));
    }
    const std::vector<Prefix*> ranking = beam.Ranking();
    INLET_REQUIRE(std::ssize(ranking) >= search.paths(), "a sequence has too few paths");
    for (int64_t path = 0; path < search.paths(); ++path) {
      const int64_t row = example * search.paths() + path;
      chances->mutable_data<double>()[row] = ranking[path]->now.total;
      Ints backwards;
      for (const Prefix* p = ranking[path]; p->parent != nullptr; p = p->parent) {
        backwards.push_back(p->label);
      }
      std::ranges::reverse_copy(backwards,
                                labels->mutable_data<int64_t>().begin() + row * scores.dim(1));
    }
  }
  return absl::OkStatus();
}

// The ways to spell some labels. A path visits these states in order: for "ab" they are "-a-b-".
class Spelling {
 public:
  Spelling(absl::Span<const int64_t> labels, int64_t blank, bool merge_repeated)
      : blank_(blank), merge_repeated_(merge_repeated), states_(2 * labels.size() + 1, blank) {
    for (size_t i = 0; i < labels.size(); ++i) states_[2 * i + 1] = labels[i];
  }

  int64_t size() const { return std::ssize(states_); }
  int64_t operator[](int64_t state) const { return states_[state]; }

  // For each frame and state, the probability of the frames before it, or with a `direction` of -1
  // of those after it.
  std::vector<double> Sweep(absl::Span<const Frame> frames, int direction) const {
    const int64_t length = std::ssize(frames);
    std::vector<double> chances(length * size(), kNever);
    const int64_t first = direction > 0 ? 0 : length - 1;
    for (int64_t i = 0; i < std::min<int64_t>(2, size()); ++i) {
      chances[first * size() + (direction > 0 ? i : size() - 1 - i)] = 0;
    }
    for (int64_t t = first, next = t + direction; next >= 0 && next < length;
         t = next, next += direction) {
      for (int64_t from = 0; from < size(); ++from) {
        const double chance = chances[t * size() + from] + frames[t][states_[from]];
        for (int64_t step = 0; step <= 2; ++step) {
          const int64_t to = from + step * direction;
          if (to < 0 || to >= size() || !Allows(from, to, step)) continue;
          chances[next * size() + to] = Either(chances[next * size() + to], chance);
        }
      }
    }
    return chances;
  }

 private:
  bool Allows(int64_t from, int64_t to, int64_t step) const {
    if (step == 0) return merge_repeated_ || states_[from] == blank_;
    return step == 1 ||
           (states_[from] != blank_ && (!merge_repeated_ || states_[from] != states_[to]));
  }

  int64_t blank_;
  bool merge_repeated_;
  Ints states_;
};

// Gives the loss, and fills a row of `gradient` for each frame.
double Loss(const Spelling& spelling, absl::Span<const Frame> frames, double* gradient) {
  const std::vector<double> before = spelling.Sweep(frames, 1), after = spelling.Sweep(frames, -1);
  const auto through = [&](int64_t t, int64_t state) {
    const int64_t place = t * spelling.size() + state;
    return before[place] + frames[t][spelling[state]] + after[place];
  };
  double total = kNever;
  for (int64_t state = 0; state < spelling.size(); ++state)
    total = Either(total, through(0, state));
  for (int64_t t = 0; t < std::ssize(frames); gradient += frames[t++].size()) {
    std::ranges::transform(frames[t], gradient, [](double score) { return std::exp(score); });
    for (int64_t state = 0; state < spelling.size() && total != kNever; ++state) {
      gradient[spelling[state]] -= std::exp(through(t, state) - total);
    }
  }
  return -total;
}

absl::Status InferLoss(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckFrames(c));
  const Dim batch = c.operand(0).dim(0);
  INLET_RETURN_IF_ERROR(c.Unify(batch + 1, c.operand(3).dim(0), "the numbers of splits").status());
  c.results().push_back(Type(DType::kFloat64, {batch}));
  return c.Result(c.operand(0));
}

absl::Status EvaluateLoss(KernelContext& c) {
  const Tensor& scores = c.operand(0);
  const int64_t blank = scores.dim(2) - 1;
  const absl::Span<const int64_t> labels = c.operand(2).data<int64_t>();
  INLET_REQUIRE(std::ranges::all_of(labels, [&](int64_t x) { return x >= 0 && x < blank; }),
                "each label must be at least 0 and less than ", blank, ", which is the blank");
  INLET_ASSIGN_OR_RETURN(Tensor* const losses, c.Allocate(0));
  INLET_ASSIGN_OR_RETURN(Tensor* const gradient, c.Allocate(1));
  for (int64_t example = 0; example < scores.dim(0); ++example) {
    const int64_t begin = c.operand(3).IntAt(example), end = c.operand(3).IntAt(example + 1);
    INLET_REQUIRE(begin >= 0 && begin <= end && end <= std::ssize(labels), "a split is misplaced");
    INLET_ASSIGN_OR_RETURN(const std::vector<Frame> frames, FramesOf(c, example));
    if (frames.empty()) continue;
    const Spelling spelling(labels.subspan(begin, end - begin), blank,
                            CtcLoss(c.attrs()).merge_repeated());
    INLET_RETURN_IF_ERROR(c.CheckBytes(spelling.size() * std::ssize(frames) * 16));
    losses->mutable_data<double>()[example] = Loss(
        spelling, frames, &gradient->mutable_data<double>()[example * scores.dim(1) * (blank + 1)]);
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kCtcBeamSearch = {
    .dialect = "host",
    .name = "ctc_beam_search",
    .operands = CtcBeamSearch::kOperands,
    .results = "labels, log_probabilities",
    .attributes = CtcBeamSearch::kAttributes,
    .doc = R"(The `paths` likeliest sequences of labels that a beam of `width` prefixes finds in the
first `lengths[i]` frames of each example i, in connectionist temporal classification. `labels` is
int64 `[batch, paths, frames]`, padded with -1.

(C1) `scores` is float64 `[batch, frames, classes]`, and holds logarithms of probabilities. The last
class is the blank.
(C2) `lengths` is int64 `[batch]`, from 0 to `frames`.
(C3) `paths` is from 1 to `width`, and the search finds that many.)",
    .traits = kPairsElements,
    .infer = InferBeamSearch,
    .evaluate = EvaluateBeamSearch,
};

constinit const OpDef kCtcLoss = {
    .dialect = "host",
    .name = "ctc_loss",
    .operands = CtcLoss::kOperands,
    .results = "loss, gradient",
    .attributes = CtcLoss::kAttributes,
    .doc = R"(Minus the logarithm of the probability that the frames of example i spell
`labels[splits[i]:splits[i + 1]]`, and its gradient with respect to the logits whose `log_softmax` is
`scores`. Without `merge_repeated`, each frame that is no blank spells a label of its own. An example
without frames gives zeros.

(C1) `scores` and `lengths` are as in `ctc_beam_search`.
(C2) `labels` is an int64 vector of classes other than the blank.
(C3) `splits` is int64 `[batch + 1]`, and holds places in `labels` that do not descend.)",
    .traits = kPairsElements,
    .infer = InferLoss,
    .evaluate = EvaluateLoss,
};

}  // namespace inlet::host
