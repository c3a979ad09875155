// What the type rules state of random graphs over symbols is true of each run.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "ir/evaluator.h"
#include "ir/verifier.h"
#include "ops/core/builder.h"

namespace inlet::core {
namespace {

constexpr int kSymbols = 3;

// Grows a graph whose outputs are all of its values, for as long as it runs at the chosen sizes.
class RandomGraph {
 public:
  explicit RandomGraph(int seed) : random_(seed) {
    for (int i = 0; i < kSymbols; ++i) {
      symbols_.push_back(module_.context().symbols().Fresh());
      sizes_.push_back(Between(0, 6));
    }
    for (const Dims& dims : {Dims{symbols_[0], symbols_[1], 2}, Dims{symbols_[2]},
                             Dims{symbols_[1], 4}, Dims{1, symbols_[2], symbols_[0], 2}}) {
      values_.push_back(module_.AddInput("x", {DType::kFloat32, dims}));
      Shape shape;
      for (const Dim dim : dims)
        shape.push_back(dim.is_static() ? dim.value() : sizes_[dim.symbol_id()]);
      inputs_.push_back(*Tensor::Allocate(DType::kFloat32, shape));
      values_.push_back(b_.ShapeOf(values_.back()));
    }
  }

  // Returns whether the graph still runs.
  bool Grow() {
    const Value value = Between(0, 2) == 0 ? Arithmetic() : Movement(Pick(values_));
    const bool built = b_.TakeStatus().ok();
    if (!built || value.rank() < 0) return true;
    values_.push_back(value);
    module_.SetOutputs(std::vector<std::string>(values_.size(), "y"), values_);
    const auto results = Evaluator(module_).Run(inputs_);
    if (!results.ok() || results->back().size() > 5000) return false;
    // The one exception that core documents: -1 beside a size of 0.
    if (value.DefinedBy(kReshape) != nullptr && results->back().size() == 0) return false;
    Check(value, results->back());
    return true;
  }

  int checked() const { return checked_; }
  const Module& module() const { return module_; }

 private:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  template <typename List>
  List::value_type Pick(const List& list) {
    return list[Between(0, std::ssize(list) - 1)];
  }

  Operand Number(int64_t low = -4) {
    const Value value = Pick(values_);
    if (value.rank() == 0 && value.dtype() == DType::kInt64) return value;
    if (value.rank() == 0 || Between(0, 1) == 0) return Between(low, 4);
    const Dim dim = Pick(value.dims()) + Between(low / 2, 1);
    return b_.CanMaterialize(dim) ? dim : 1;
  }

  Sizes Numbers(int count) {
    Sizes sizes;
    for (int i = 0; i < count; ++i) sizes.parts.push_back(Number(0));
    return sizes;
  }

  Value Arithmetic() {
    const OpDef& op = *Pick(std::vector{&kAdd, &kSub, &kMul, &kDiv, &kRem, &kFloorDiv, &kMod, &kMin,
                                        &kMax, &kEq, &kNe, &kLt, &kLe});
    const Value x = b_.Binary(op, Number(), Number());
    if (x.dtype() == DType::kBool) {
      const Value other = b_.Not(b_.Cast(b_.Scalar(Number(), DType::kInt64), DType::kBool));
      return b_.Select(b_.Binary(*Pick(std::vector{&kAnd, &kOr, &kXor}), x, other), Number(),
                       Number());
    }
    if (Between(0, 1) == 0) return x;
    return b_.Clamp(b_.Unary(*Pick(std::vector{&kAbs, &kNeg, &kSign, &kRelu, &kNot}), x), Number(),
                    Number());
  }

  Window Sliding() {
    return {.strides = {Between(1, 3), Between(1, 3)}, .same = Between(0, 1) == 0};
  }

  Value Movement(Value x) {
    const int64_t axis = Between(0, std::max(x.rank() - 1, 0));
    const auto bound = [&] { return Between(0, 3) == 0 ? Between(-1, 1) * kToEnd : Number(); };
    // clang-format off
    switch (Between(0, 22)) {
      case 0: return b_.Add(x, Pick(values_));
      case 1: return b_.Reshape(x, {-1, x.dim(axis)});
      case 2: return b_.Reshape(x, {Number(), Number()});
      case 3: return b_.MoveAxis(x, axis, -1);
      case 4: return b_.Concat({x, Between(0, 1) == 0 ? x : Pick(values_)}, axis);
      case 5: return b_.Stack({x, x}, axis);
      case 6: return b_.Pad(x, Numbers(x.rank()), Numbers(x.rank()), Number());
      case 7: return b_.Tile(x, Numbers(x.rank()));
      case 8: return b_.Broadcast(x, {Number(0), b_.ShapeOf(x)});
      case 9: return b_.Gather(x, b_.Iota(Number(0)), axis);
      case 10: return b_.Split(x, axis, 2)[Between(0, 1)];
      case 11: return b_.Put(x, b_.Scalar(0, DType::kInt64), Pick(values_), Between(0, 1) == 0);
      case 12: return b_.ShapeOf(x);
      case 13: return b_.Reduce(Pick(std::vector{ReduceKind::kSum, ReduceKind::kProd}), x, {axis}, Between(0, 1) == 0);
      case 14: return b_.TopK(x, Number(0)).values;
      case 15: return b_.MatMul(x, x, false, true);
      case 16: return b_.Conv(x, b_.Full({3, 2, 2, 2}, 1, DType::kFloat32), Sliding());
      case 17: return b_.Pool("max", x, {2, 3}, Sliding());
      case 18: return b_.Resize(x, Numbers(2), "nearest", "asymmetric");
      default: return b_.SliceAxis(x, axis, bound(), bound(), Pick(Ints{1, 1, 2, 3, -1, -2}));
    }
    // clang-format on
  }

  void Check(Dim stated, int64_t actual, Value value) {
    const Dim size = stated.Substitute([&](Dim symbol) {
      return symbol.symbol_id() < std::ssize(sizes_) ? Dim(sizes_[symbol.symbol_id()]) : Dim();
    });
    if (size.is_unknown()) return;
    EXPECT_EQ(size.value(), actual) << value.node()->op().name << " states " << stated.ToString();
    checked_ += stated.is_static() ? 0 : 1;
  }

  void Check(Value value, const Tensor& tensor) {
    ASSERT_EQ(value.dtype(), tensor.dtype());
    ASSERT_EQ(value.rank(), tensor.rank());
    for (int axis = 0; axis < tensor.rank(); ++axis)
      Check(value.dim(axis), tensor.dim(axis), value);
    if (const Dims* content = value.type().content()) {
      for (int i = 0; i < tensor.size(); ++i) Check((*content)[i], tensor.IntAt(i), value);
    }
  }

  std::mt19937 random_;
  Module module_{Level::kCore};
  Builder b_{module_};
  Dims symbols_;
  Ints sizes_;
  Values values_;
  std::vector<Tensor> inputs_;
  int checked_ = 0;
};

TEST(Inference, StatesOnlyWhatIsTrue) {
  int checked = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph graph(seed);
    for (int step = 0; step < 25 && graph.Grow(); ++step) {
    }
    EXPECT_EQ(Verify(graph.module()), absl::OkStatus());
    checked += graph.checked();
  }
  EXPECT_GT(checked, 3000);
}

}  // namespace
}  // namespace inlet::core
