#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "ops/core/builder.h"
#include "passes/pipeline.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// Composes the operators that the passes rewrite. A step that does not fit its operand is skipped.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed), b_(module_) {
    const Dim batch = Pick(2) == 0 ? module_.context().symbols().Named("n") : Dim(1);
    values_ = {module_.AddInput("x", Type(DType::kFloat32, {batch, 1 + Pick(4), 3, 2 + Pick(2)}))};
    flag_ = module_.AddInput("flag", Type::Scalar(DType::kBool));
    const Value last = Steps(values_[0], 14);
    module_.SetOutputs({"last", "any"}, {last, Earlier()});
  }

  Module& module() { return module_; }

 private:
  int Pick(int64_t count) { return static_cast<int>(random_() % count); }
  Value Earlier() { return values_[Pick(std::ssize(values_))]; }

  Value Constant(const Shape& shape) {
    std::vector<double> numbers(ElementCount(shape).value_or(0));
    for (double& number : numbers) number = Pick(16) / 8.0 - 0.95;
    return b_.Const(Tensor::FromDoubles(DType::kFloat32, shape, numbers));
  }

  // One that broadcasts with `x`, mostly along one axis.
  Value ConstantBeside(Value x) {
    const int axis = Pick(2) == 0 ? x.rank() - 1 : Pick(x.rank());
    Shape shape(x.rank() - axis, 1);
    shape[0] = x.dim(axis).is_static() && x.dim(axis) != 1 ? x.dim(axis).value() : 1 + Pick(2);
    return x.dim(axis).is_static() ? Constant(shape) : Constant({});
  }

  Value Steps(Value x, int count) {
    for (int i = 0; i < count; ++i) {
      const Value next = Step(x);
      if (b_.TakeStatus().ok() && next.rank() >= 2 && next.rank() <= 5) {
        values_.push_back(x = next);
      }
    }
    return x;
  }

  Values Branch(Value x) {
    const size_t outer = values_.size();
    const Value result = Steps(x, Pick(3));
    values_.resize(outer);
    return {SameShape(result, x) ? result : x};
  }

  static bool SameShape(Value a, Value b) { return a.dims() == b.dims(); }

  Value Slide(Value x) {
    const core::Window window = {
        .channels_first = Pick(5) == 0, .strides = Ints(x.rank() - 2, 1), .same = Pick(4) != 0};
    if (x.rank() < 3 || !x.dim(window.channel_axis()).is_static()) return x;
    if (Pick(5) == 0) return b_.Pool("avg", x, Ints(x.rank() - 2, 1), window);
    Shape filter(x.rank() - 2, 1 + Pick(2));
    filter.insert(filter.end(), {x.dim(window.channel_axis()).value(), 1 + Pick(3)});
    return b_.Conv(x, Constant(filter), window);
  }

  Value Loop(Value x) {
    const Values results = b_.While(
        {b_.Scalar(0, DType::kInt32), x, Earlier()},
        [&](absl::Span<const Value> in) { return b_.Lt(in[0], 2); },
        [&](absl::Span<const Value> in) {
          return Values{b_.Add(in[0], 1), Branch(in[1])[0], in[2]};
        });
    return b_.ok() ? results[1 + Pick(2)] : x;
  }

  Value Step(Value x) {
    const int axis = Pick(x.rank());
    Ints axes(x.rank());
    switch (Pick(20)) {
      case 0:
        return b_.Add(x, ConstantBeside(x));
      case 1:
        return b_.Sub(ConstantBeside(x), x);
      case 2:
        return b_.Mul(x, ConstantBeside(x));
      case 3:
        return b_.Tanh(x);
      case 4: {
        const Value other = Earlier();
        return SameShape(x, other) ? b_.Add(x, other) : x;
      }
      case 5:
        std::iota(axes.begin(), axes.end(), 0);
        for (size_t i = 1; i < axes.size(); ++i) std::swap(axes[i], axes[random_() % (i + 1)]);
        return b_.Transpose(x, axes);
      case 6:
        return x.dim(axis) == 1 ? b_.Squeeze(x, {axis}) : b_.ExpandDims(x, {axis});
      case 7:
        return b_.Reshape(x, {x.dim(0), Product(absl::MakeConstSpan(x.dims()).subspan(1)), 1});
      case 8: {
        const bool keep_dims = Pick(2) == 0;
        return b_.Reduce("sum", x, {axis}, keep_dims);
      }
      case 9:
        return b_.Concat({x, b_.Neg(x)}, axis);
      case 10:
        axes[axis] = 1;
        return b_.Pad(x, axes, Ints(x.rank()));
      case 11:
        return b_.Reverse(x, {axis});
      case 12:
        return x.dim(-1).is_static() ? b_.MatMul(x, Constant({x.dim(-1).value(), 3})) : x;
      case 13: {
        const auto branch = [&] { return Branch(x); };
        const Values results = b_.If(flag_, branch, branch);
        return b_.ok() ? results[0] : x;
      }
      case 14:
        return Loop(x);
      default:
        return Slide(x);
    }
  }

  std::mt19937 random_;
  Module module_{Level::kCore};
  core::Builder b_;
  Values values_;
  Value flag_;
};

TEST(Pipeline, KeepsTheResultsOfRandomPrograms) {
  for (int seed = 0; seed < 300 && !HasFailure(); ++seed) {
    RandomProgram before(seed);
    RandomProgram after(seed);
    const PipelineOptions options = {.optimize = seed % 2 == 0,
                                     .layout = static_cast<Layout>(seed % 3),
                                     .verify_each_pass = true};
    SCOPED_TRACE(ToText(before.module()));
    ASSERT_EQ(RunPipeline(after.module(), options), absl::OkStatus());
    SCOPED_TRACE(ToText(after.module()));
    ExpectSameResults(after.module(), before.module());
  }
}

}  // namespace
}  // namespace inlet
