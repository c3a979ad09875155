#include "ops/core/builder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/evaluator.h"
#include "ir/verifier.h"
#include "ops/core/custom_op.h"

namespace inlet::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Arguments = absl::Span<const Value>;

constexpr DType kFloat = DType::kFloat32;
constexpr DType kLong = DType::kInt64;

class CoreBuilder : public testing::Test {
 protected:
  Value Input(const Type& type, const std::string& name = "extra") {
    return module.AddInput(name, type);
  }

  // The type with its content, or the error.
  std::string Show(Value value) {
    if (!b.ok()) return std::string(b.TakeStatus().message());
    const Dims* content = value.type().content();
    return absl::StrCat(value.type(), content != nullptr ? " = " + ToString(*content) : "");
  }

  void Expect(Value value, std::string_view shown) { EXPECT_EQ(Show(value), shown); }
  void ExpectError(std::string_view part) {
    EXPECT_THAT(b.TakeStatus().message(), HasSubstr(part));
  }

  // The operators that are not constants.
  std::string Nodes() {
    std::vector<std::string_view> names;
    module.main().Walk([&](Node& node) {
      if (!node.Is(kConst)) names.push_back(node.op().name);
    });
    return absl::StrJoin(names, " ");
  }

  // With zeros [2, 3, 8] for `x` and [3] for `y`.
  absl::StatusOr<Ints> Run(Value output) {
    INLET_RETURN_IF_ERROR(b.status());
    module.SetOutputs({"output"}, {output});
    INLET_RETURN_IF_ERROR(Verify(module));
    INLET_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                           Evaluator(module).Run({*Tensor::Allocate(kFloat, {2, 3, 8}),
                                                  *Tensor::Allocate(kFloat, {3})}));
    return results[0].ToInts();
  }

  Module module{Level::kCore};
  Builder b{module};
  Dim n = module.context().symbols().Named("n");
  Dim t = module.context().symbols().Named("t");
  Dim m = module.context().symbols().Named("m");
  Value x = Input({kFloat, {n, t, 8}}, "x:0");
  Value y = Input({kFloat, {m}}, "y:0");
};

TEST_F(CoreBuilder, FoldsOnlyWhatIsQuick) {
  const Window same = {.strides = {1, 1}, .same = true};
  const auto image = [&](int size) { return b.Full({1, size, size, 1}, 1, kFloat); };
  EXPECT_NE(b.Pool("avg", image(4), {4, 4}, same).constant(), nullptr);
  b.Pool("avg", image(256), {256, 256}, same);
  b.Conv(image(256), b.Full({256, 256, 1, 1}, 1, kFloat), same);
  const Value matrix = b.Full({512, 512}, 1, DType::kInt8);
  b.MatMul(matrix, matrix);
  EXPECT_EQ(Nodes(), "pool conv matmul");
}

TEST_F(CoreBuilder, SolvesReshapes) {
  Expect(b.Reshape(x, {n, -1, 2, 4}), "float32[n, t, 2, 4]");
  Expect(b.Reshape(x, {-1, 8}), "float32[n * t, 8]");
  Expect(b.Reshape(b.Reshape(x, {-1, 8}), {-1, t, 8}), "float32[n, t, 8]");
  Expect(b.Reshape(b.Reshape(x, {-1}), b.Cast(b.ShapeOf(x), DType::kInt32)), "float32[n, t, 8]");
  Expect(b.Reshape(x, {m - 1, t}), "float32[s0, t]");  // m - 1 may be the -1.
  Expect(b.Reshape(x, Input({kLong, {2}})), "float32[s1, s2]");
  Expect(b.Reshape(x, Input({kLong, {m}})), "float32[*]");
}

TEST_F(CoreBuilder, KeepsSlicesSimple) {
  Expect(b.Reverse(y, {0}), "float32[m]");
  Expect(b.SliceAxis(y, 0, 1, kToEnd), "float32[max(m - 1, 0)]");
  Expect(b.SliceAxis(y, 0, 0, -1), "float32[max(m - 1, 0)]");
  Expect(b.SliceAxis(y, 0, 0, m - 1), "float32[max(m - 1, 0)]");
  Expect(b.SliceAxis(y, 0, m - 1, kToEnd), "float32[min(m, 1)]");
  Expect(b.SliceAxis(y, 0, 0, n), "float32[min(m, n)]");
  Expect(b.SliceAxis(y, 0, -3, std::numeric_limits<int64_t>::max()), "float32[min(m, 3)]");
  Expect(b.SliceAxis(y, 0, 0, kToEnd, 2), "float32[(m + 1) // 2]");
  Expect(b.SliceAxis(b.Concat({y, y}, 0), 0, m, kToEnd), "float32[m]");
  Expect(b.Split(b.Tile(y, {3}), 0, 3)[1], "float32[m]");
  Expect(b.Split(y, 0, 2)[1], "float32[m // 2]");
  Expect(b.SliceAxis(y, 0, 0, n - 1), "float32[s0]");
}

TEST_F(CoreBuilder, ContentFlowsThroughArithmeticAndMovement) {
  const Value shape = b.Cast(b.ShapeOf(x), DType::kInt32);
  Expect(b.Add(b.Mul(b.SliceAxis(shape, 0, 1, 3), 2), 1), "int32[2] = [2 * t + 1, 17]");
  Expect(b.Div(b.Neg(shape), 2), "int32[3] = [-(n // 2), -(t // 2), -4]");
  Expect(b.Select(b.Lt(shape, 0), 1, b.Reverse(shape, {0})), "int32[3] = [8, t, n]");
  Expect(b.Eq(shape, 8), "bool[3] = [?, ?, 1]");
  Expect(b.Pad(b.Gather(shape, b.Vector({1})), {1}, {1}, n), "int32[3] = [n, t, n]");
  Expect(b.Transpose(b.Broadcast(b.Vector({n, m}), {2, 2}), {1, 0}), "int64[2, 2] = [n, n, m, m]");
  Expect(b.Vector({Input({kLong, {}}), t}), "int64[2] = [?, t]");
  EXPECT_NE(b.Gather(shape, 2).constant(), nullptr);
}

TEST_F(CoreBuilder, MaterializesEachKindOfDimension) {
  for (const Dim dim : {n * t + 3, FloorDiv(t + 1, 2), Mod(m, n), Min(n, m), Max(n - t, 0),
                        inlet::Broadcast(t, m) * 2}) {
    EXPECT_TRUE(b.CanMaterialize(dim));
    Expect(b.Materialize(dim), absl::StrCat("int64[] = [", dim, "]"));
  }
  EXPECT_THAT(Run(b.Vector({n * t, 7, inlet::Broadcast(t, m), t})).value(),
              ElementsAre(6, 7, 3, 3));
  const Dim undefined = module.context().symbols().Named("u");
  EXPECT_FALSE(b.CanMaterialize(undefined + 1));
  Expect(b.Materialize(undefined + 1), "needs a size that nothing in the graph has: u");
}

TEST_F(CoreBuilder, AddsNoNeedlessNodes) {
  for (const Value same :
       {b.Cast(x, kFloat), b.Reshape(x, {n, -1, 8}), b.EnsureShape(x, {-1, t, -1}),
        b.Transpose(x, {0, 1, -1}), b.Broadcast(x, x.dims()), b.Concat({x}, -1),
        b.SliceAxis(x, 1, 0, kToEnd), b.Tile(x, {1, 1, 1}), b.Pad(x, {0, 0, 0}, {0, 0, 0}),
        b.Split(x, 0, 1)[0]}) {
    EXPECT_EQ(same, x);
  }
  b.Assert(b.Scalar(true, DType::kBool), "never");
  EXPECT_TRUE(b.Full({1 << 20, 1 << 20}, 1.5, kFloat).constant()->is_splat());
  b.Vector(x.dims());
  EXPECT_EQ(Nodes(), "shape");
  b.Vector({n, t, 2, 4});
  EXPECT_EQ(Nodes(), "shape shape gather concat");
}

TEST_F(CoreBuilder, ConvertsNumbersExactly) {
  constexpr int64_t kOdd = (int64_t{1} << 62) + 1;
  EXPECT_EQ(b.ConstantInt(b.Add(b.Scalar(0, kLong), kOdd), "sum"), kOdd);
  EXPECT_THAT(b.ConstantInts(b.Vector({kOdd, -1}), "sizes"), ElementsAre(kOdd, -1));
  EXPECT_EQ(b.ConstantInt(b.Lowest(kLong), "lowest"), std::numeric_limits<int64_t>::min());
  EXPECT_EQ(b.ConstantInt(b.Highest(DType::kUInt8), "highest"), 255);
  EXPECT_EQ(b.Div(1, 4.0).constant()->DoubleAt(0), 0.25);
  b.ConstantInts(b.ShapeOf(x), "the axes");
  ExpectError("the axes must be a constant");
}

TEST_F(CoreBuilder, EnsureShapePrefersIntegersThenWhatIsStated) {
  Expect(b.EnsureShape(x, {5, m, m}), "float32[5, m, 8]");
  Expect(b.EnsureShape(x, {-1, -1, 9}),
         "a tensor of type float32[n, t, 8] cannot have the shape [-1, -1, 9]");
}

// `y` has 3 elements when this runs, so the tensor of m - 4 could not be made.
TEST_F(CoreBuilder, AnUnusedTensorSaysNothingAboutSizes) {
  const Value size = b.Sub(b.Gather(b.ShapeOf(y), 0), 4);
  const Value unused = b.Full({size}, 0, kFloat);
  EXPECT_EQ(unused.dim(0), m - 4);
  Expect(b.Lt(size, 0), "bool[]");
  Expect(b.SliceAxis(y, 0, 0, size), "float32[s0]");
  const Value clamped = b.Max(size, 0);
  Expect(clamped, "int64[] = [max(m - 4, 0)]");
  unused.node()->Erase();
  EXPECT_EQ(Run(clamped).value(), Ints{0});
}

TEST_F(CoreBuilder, WhatIsReadFromAShapeIsNotNegative) {
  const Value shorter = b.Full({m - 2, t - 2}, 0, kFloat);
  const Value shape = b.Cast(b.ShapeOf(shorter), DType::kInt32);
  const Value size = b.Gather(shape, 0);
  Expect(b.Lt(size, 0), "bool[] = [0]");
  Expect(b.Reshape(x, shape), "float32[m - 2, t - 2]");
  Expect(b.SliceAxis(y, 0, 1, b.Add(size, 1)), "float32[m - 2]");
  Expect(b.Add(b.SliceAxis(y, 0, 1, -1), b.Full({size}, 0, kFloat)), "float32[m - 2]");
}

TEST_F(CoreBuilder, NamesTheInputWhoseRankIsNeeded) {
  Input(Type(kFloat), "other:0");
  const Value image = Input(Type(kFloat), "image:0");
  Expect(b.ExpandDims(b.Add(image, x), {0}), "float32[*]");
  Expect(b.Transpose(image, {1, 0}), "float32[s1, s0]");
  b.Rank(b.Reshape(x, b.ShapeOf(b.Exp(image))));
  ExpectError(
      "needs the rank of input 'image:0': give it a shape, as in "
      "ModelSignature::inputs='image:0[?,?]'");
}

TEST_F(CoreBuilder, IsSafeAfterAnError) {
  const Value none = b.Add(x, b.Iota(3));
  EXPECT_EQ(b.Split(none, 1, 3).size(), 3);
  EXPECT_EQ(b.If(none, [&] { return Values{x, y}; }, [&] { return Values{x, y}; }).size(), 2);
  EXPECT_EQ(b.While(
                 {none, x}, [](Arguments a) { return a[0]; },
                 [](Arguments a) { return Values{a[0], a[1]}; })
                .size(),
            2);
  EXPECT_EQ(b.Call("f", {none}, {}, {x.type()}).size(), 1);
  for (const Value value :
       {b.Composite("f", none, {}, [](Value v) { return v; }), b.Vector(none), b.FullLike(none, 1),
        b.MoveAxis(none, 0, -1), b.Stack({none, none}, -1), b.Pad(none, none, none),
        b.Cast(none, kLong), b.Gather(none, none, -1, -1), b.Reverse(none, {-1}),
        b.ExpandDims(none, {-1})}) {
    EXPECT_FALSE(value);
  }
  ExpectError("differ in dtype");
}

TEST_F(CoreBuilder, IfJoinsItsBranchesAndRunsOne) {
  const Value empty = b.Eq(m, 0);
  const Values results = b.If(
      empty, [&] { return Values{x, b.Div(b.ShapeOf(y), 0)}; },
      [&] { return Values{b.Concat({x, x}, 1), b.ShapeOf(y)}; });
  Expect(results[0], "float32[n, s0, 8]");
  EXPECT_THAT(Run(results[1]).value(), ElementsAre(3));
  b.If(empty, [&] { return Values{x}; }, [&] { return Values{empty}; });
  ExpectError("result 0 is float32 in one branch and bool in the other");
}

TEST_F(CoreBuilder, WhileWidensUntilTypesHold) {
  const Value none = b.Full({0}, 0, kLong);
  const Values results = b.While(
      {b.Scalar(0, kLong), none, none, x}, [&](Arguments a) { return b.Lt(a[0], m + 2); },
      [&](Arguments a) {
        return Values{b.Add(a[0], 1), b.Put(a[1], a[0], b.Square(a[0]), true), a[1], b.Exp(a[3])};
      });
  Expect(results[0], "int64[]");
  Expect(results[3], "float32[n, t, 8]");
  EXPECT_THAT(Run(b.Concat({results[1], results[2]}, 0)).value(),
              ElementsAre(0, 1, 4, 9, 16, 0, 1, 4, 9));
}

TEST_F(CoreBuilder, CompositeHidesItsOwnSymbolsAndInlinesForConstants) {
  const auto find = [&](Value v) { return b.NonZero(b.Eq(v, 0)); };
  EXPECT_NE(b.Composite("find", b.Iota(2), {}, find).constant(), nullptr);
  Expect(b.Composite("twice", y, {}, [&](Value v) { return b.Tile(v, {2}); }), "float32[2 * m]");
  const Value found = b.Composite("find", y, {{"note", 1}}, find);
  EXPECT_EQ(module.Definition(found.dim(0)).value, found);
  EXPECT_THAT(Run(found).value(), ElementsAre(0, 1, 2));
}

TEST_F(CoreBuilder, AssertStopsTheRun) {
  b.Assert(b.Eq(n, t), "not square");
  EXPECT_THAT(Run(x).status().message(), HasSubstr("assertion failed: not square"));
}

const CustomOp kCountElements(
    "CountElements", [](TypeContext& c) { return c.Result(Type::Scalar(kLong)); },
    [](KernelContext& c) {
      c.SetResult(0, Tensor::FromInts(kLong, {}, {c.operand(0).size()}));
      return absl::OkStatus();
    });

TEST_F(CoreBuilder, CallsAreOpaqueUnlessRegistered) {
  EXPECT_THAT(Run(b.Call("CountElements", {x}, {}, {Type()})[0]).value(), ElementsAre(48));
  EXPECT_THAT(Run(b.Call("Mystery", {x}, {}, {y.type()})[0]).status().message(),
              HasSubstr("cannot run the opaque operator 'Mystery'"));
  const Value unknown = b.Call("Mystery", {x}, {}, {Type()})[0];
  b.Add(unknown, 1);
  ExpectError("the dtype of operand 'x' of add is not known");
  b.Rank(unknown);
  ExpectError("opaque operator 'Mystery'");
}

}  // namespace
}  // namespace inlet::core
