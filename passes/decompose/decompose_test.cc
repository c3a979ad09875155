#include "passes/decompose/decompose.h"

#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/verifier.h"
#include "ops/composite/suppression.h"
#include "ops/core/ops.h"
#include "ops/host/ops.h"
#include "passes/backend/legality.h"
#include "passes/rewrite/copy.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// `text` after decomposing the nodes for which `lacks` holds, of which none may be left.
std::unique_ptr<Module> Decomposed(const std::string& text,
                                   absl::FunctionRef<bool(const Node&)> lacks) {
  std::unique_ptr<Module> module = ParseCore(text);
  const auto count = [&] {
    int nodes = 0;
    module->main().Walk([&](const Node& node) { nodes += lacks(node) ? 1 : 0; });
    return nodes;
  };
  EXPECT_GT(count(), 0);
  EXPECT_EQ(Decompose(*module, lacks), absl::OkStatus());
  EXPECT_EQ(Verify(*module), absl::OkStatus());
  EXPECT_EQ(count(), 0) << Outline(module->main());
  return module;
}

void CheckOnSeededInputs(const std::string& text, absl::FunctionRef<bool(const Node&)> lacks) {
  SCOPED_TRACE(text);
  ExpectSameResults(*Decomposed(text, lacks), *ParseCore(text));
}

void CheckOnSeededInputs(const std::string& text, const OpDef& op) {
  CheckOnSeededInputs(text, [&](const Node& node) { return node.Is(op); });
}

// Applies `op`, with `attributes` as text, to each of the `numbers` or each pair of them. Every
// result must be within `tolerance` times its own size.
void CheckOnNumbers(const OpDef& op, int operands, DType dtype, const std::vector<double>& numbers,
                    double tolerance, std::string_view attributes = "") {
  const std::string text =
      absl::StrCat("input %a: ", dtype, "[n, 1]\ninput %b: ", dtype, "[n]\n%y = ", op.name,
                   operands == 1 ? "(%a" : "(%a, %b", attributes, ")\noutput %y");
  SCOPED_TRACE(text);
  const Tensor row = Tensor::FromDoubles(dtype, {std::ssize(numbers)}, numbers);
  const std::vector<Tensor> inputs = {row.Reshaped({row.size(), 1}), row};
  const auto want = Evaluator(*ParseCore(text)).Run(inputs);
  const auto got = Evaluator(*Decomposed(text, [&](const Node& node) {
                     return node.Is(op) && node.operand(0).dtype() == dtype;
                   })).Run(inputs);
  ASSERT_TRUE(want.ok() && got.ok()) << want.status() << got.status();
  if (tolerance == 0) {
    EXPECT_TRUE(*got == *want);
    return;
  }
  for (int64_t i = 0; i < want->front().size(); ++i) {
    const double expected = want->front().DoubleAt(i);
    const double error = std::isfinite(expected) ? tolerance * std::abs(expected) : 0;
    EXPECT_THAT(got->front().DoubleAt(i), testing::NanSensitiveDoubleNear(expected, error)) << i;
  }
}

TEST(DecomposeTest, FunctionsKeepTheirDigits) {
  const std::vector<double> numbers = {0,  -0.0, 1e-20, -1e-9, 0.3, -0.7, 0.99, 1,
                                       -1, 1.1,  2.4,   -2.6,  7,   -20,  80,   std::nan("")};
  for (const OpDef* op : {&core::kExpm1, &core::kLog1p, &core::kSigmoid, &core::kCos, &core::kTan,
                          &core::kAsin, &core::kAcos, &core::kAtan, &core::kCosh, &core::kSinh,
                          &core::kAsinh, &core::kAcosh, &core::kAtanh, &core::kErf, &core::kErfc}) {
    CheckOnNumbers(*op, 1, DType::kFloat64, numbers, 1e-11);
    if (op != &core::kAtan) CheckOnNumbers(*op, 1, DType::kFloat32, numbers, 5e-5);
  }
  CheckOnNumbers(core::kAtan2, 2, DType::kFloat32, {0, -0.0, 2, -3, kInfinity, -kInfinity}, 1e-6);
}

TEST(DecomposeTest, ArithmeticIsExact) {
  for (const DType dtype : {DType::kInt8, DType::kInt64}) {
    for (const OpDef* op : {&core::kRem, &core::kMod, &core::kFloorDiv}) {
      CheckOnNumbers(*op, 2, dtype, {-128, -7, -2, 1, 2, 6, 127}, 0);
    }
    CheckOnNumbers(core::kPow, 2, dtype, {0, 1, 2, 3, 39, 127}, 0);
    CheckOnNumbers(core::kSign, 1, dtype, {-128, 0, 5}, 0);
    CheckOnNumbers(core::kRelu, 1, dtype, {-128, 0, 5}, 0);
  }
  CheckOnNumbers(core::kMod, 2, DType::kFloat32, {-7.5, -2, 0.25, 6}, 0);
  CheckOnNumbers(core::kFloorDiv, 2, DType::kFloat32, {-7.5, -2, 0.25, 6}, 0);
  CheckOnSeededInputs(
      "input %x: float32[n]\n%t = tanh(%x)\n%e = exp(%x)\n%y = clamp(%x, %t, %e)\noutput %y",
      core::kClamp);
  for (const char* rounding : {"half_even", "half_away", "half_up"}) {
    const std::string text = absl::StrCat(R"(input %x: float32[n, 40]
        %scale = const float32[] {0.5}
        %zero = const float32[] {1.0}
        %q = quantize(%x, %scale, %zero, dtype=int8, low=-2, high=4, rounding=")",
                                          rounding, R"(")
        %y = dequantize(%q, %scale, %zero)
        output %y)");
    CheckOnSeededInputs(text, core::kQuantize);
    CheckOnSeededInputs(text, core::kDequantize);
  }
}

TEST(DecomposeTest, QuantizeRoundsTheNeighboursOfATie) {
  const Tensor x = Tensor::FromDoubles(
      DType::kFloat32, {9},
      {0x1.fffffep-2, -0x1.000002p-1, 0.5, -0.5, -1.5, 0x1p23 + 1, 0x1p24, kInfinity, -kInfinity});
  for (const char* rounding : {"half_even", "half_away", "half_up"}) {
    const std::string text = absl::StrCat(R"(input %x: float32[n]
        %scale = const float32[] {1.0}
        %zero = const float32[] {1.0}
        %y = quantize(%x, %scale, %zero, dtype=int32, low=-9, high=99000000, rounding=")",
                                          rounding, "\")\noutput %y");
    const auto module = Decomposed(text, [](const Node& node) { return node.Is(core::kQuantize); });
    EXPECT_EQ(Evaluator(*module).Run({x})->front().ToInts(),
              Evaluator(*ParseCore(text)).Run({x})->front().ToInts())
        << rounding;
  }
}

TEST(DecomposeTest, BitcastKeepsEveryBit) {
  const std::vector<double> floats = {0, -0.0, 1, -1.5, 0x1.fffp9, 6e-8, 1e-40, 1e-310, kInfinity};
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    CheckOnNumbers(core::kBitcast, 1, dtype, floats, 0, ", dtype=uint8");
  }
  CheckOnNumbers(core::kBitcast, 1, DType::kInt32, {0, 1, -0x1p31, 0x7f800000, -1e9}, 0,
                 ", dtype=float32");
  CheckOnSeededInputs(
      "input %x: int8[n, 4]\n%m = neg(%x)\n%y = bitcast(%m, dtype=int32)\noutput %y",
      core::kBitcast);
}

TEST(DecomposeTest, ComplexNumbersAreBitcastByTheirParts) {
  CheckOnSeededInputs(
      R"(input %x: int16[3, 4]
      %z = bitcast(%x, dtype=complex64)
      %y = bitcast(%z, dtype=uint8)
      output %y)",
      [](const Node& node) { return node.Is(core::kBitcast) && HasComplexNumbers(node); });
}

TEST(DecomposeTest, ComplexNumbersBecomePairs) {
  const std::string start = R"(input %x: int32[n, 5]
      %f = cast(%x, dtype=float32)
      %row = const float32[5] ~
      %re = add(%f, %row)
      %z = complex(%re, %row)
      %w = complex(%row, %f)
      %nine = const int64[] {9}
      )";
  for (const char* computation : {"mul(%z, %w)",
                                  "div(%z, %w)",
                                  "sub(%z, %w)",
                                  "exp(%z)",
                                  "log(%z)",
                                  "sqrt(%z)",
                                  "sign(%z)",
                                  "abs(%z)",
                                  "bitcast(%z, dtype=float32)",
                                  "bitcast(%z, dtype=float64)",
                                  "ne(%z, %w)",
                                  "shape(%z)",
                                  "cast(%re, dtype=complex128)",
                                  "concat(%z, %w, axis=0)",
                                  "matmul(%z, %w, transpose_a=true, transpose_b=false)",
                                  R"(reduce(%z, kind="sum", axes=[0], keep_dims=false))",
                                  R"(fft(%z, kind="forward", axis=1))",
                                  R"(fft(%z, kind="inverse", axis=0))",
                                  R"(fft(%re, kind="real", axis=1))",
                                  R"(fft(%z, %nine, kind="inverse_real", axis=1))"}) {
    CheckOnSeededInputs(absl::StrCat(start, "%y = ", computation, R"(
        %whole = cast(%y, dtype=complex64)
        %real = real(%whole)
        %imag = imag(%whole)
        output %real
        output %imag)"),
                        HasComplexNumbers);
  }
}

TEST(DecomposeTest, AxesAndImages) {
  const std::string start = R"(input %x: float32[n, 3]
      input %i: int32[n, 3]
      input %image: float32[1, h, w, 2]
      %filter = const float32[2, 3, 2, 1] ~
      %sorted = cumulate(%i, kind="sum", axis=1, exclusive=false, reverse=false)
      %low = const int64[2] {1, 2}
      %size = const int64[2] {7, 3}
      %y = )";
  const auto check = [&](const OpDef& op, std::string_view rest) {
    CheckOnSeededInputs(absl::StrCat(start, op.name, rest, "\noutput %y"), [&](const Node& node) {
      const bool is_window = node.Is(core::kConv) || node.Is(core::kPool);
      return node.Is(op) && (!is_window || node.attrs().Has("same")) &&
             (!node.Is(core::kReduce) || core::Reduce(node).kind() == core::ReduceKind::kMean);
    });
  };
  check(core::kReduce, R"((%x, kind="mean", axes=[0], keep_dims=true))");
  check(core::kReduce, R"((%i, kind="mean", axes=[0, 1], keep_dims=false))");
  check(core::kCumulate, R"((%x, kind="prod", axis=0, exclusive=true, reverse=false))");
  check(core::kCumulate, R"((%x, kind="sum", axis=1, exclusive=false, reverse=true))");
  check(core::kSoftmax, "(%x, axis=0)");
  check(core::kLogSoftmax, "(%x, axis=1)");
  check(core::kArgReduce, R"((%x, kind="max", axis=1))");
  check(core::kArgReduce, R"((%i, kind="min", axis=1))");
  check(core::kTile, "(%x, %size)");
  check(core::kSearchSorted, "(%sorted, %i, right=true)");
  check(core::kSearchSorted, "(%sorted, %i, right=false)");
  check(core::kPad, R"((%x, %low, %low, mode="symmetric"))");
  check(core::kPad, R"((%x, %low, %low, mode="reflect"))");
  check(core::kConv, R"((%image, %filter, layout="NHWC", filter_layout="HWIO", groups=1,
                         strides=[3, 1], dilations=[1, 2], same=true))");
  check(core::kPool, R"((%image, layout="NHWC", kind="avg", size=[2, 3], strides=[3, 2],
                         dilations=[1, 1], same=true))");
  for (const char* method : {"nearest", "linear", "cubic"}) {
    for (const char* coordinates : {"asymmetric", "align_corners", "half_pixel"}) {
      CheckOnSeededInputs(absl::StrCat(R"(input %levels: int32[1, h, w, 2]
          %image = cast(%levels, dtype=float32)
          %size = const int64[2] {7, 3}
          %y = resize(%image, %size, layout="NHWC", method=")",
                                       method, "\", coordinates=\"", coordinates, "\")\noutput %y"),
                          core::kResize);
    }
  }
}

TEST(DecomposeTest, ScatterWorksOnRows) {
  CheckOnSeededInputs(
      R"(input %x: float32[5, 5, 2]
      input %indices: int32[n, 3, 2]
      input %updates: float32[n, 3, 2]
      %y = scatter_nd(%x, %indices, %updates, combine="add")
      output %y)",
      [](const Node& node) { return node.Is(core::kScatterNd) && node.result().rank() != 2; });
}

TEST(DecomposeTest, SuppressionIsALoop) {
  for (const char* sigma : {"0.0", "0.3"}) {
    CheckOnSeededInputs(absl::StrCat(R"(input %scores: float32[12]
        %boxes = const float32[12, 4] ~
        %most = const int64[] {5}
        %iou = const float32[] {0.1}
        %least = const float32[] {0.2}
        %sigma = const float32[] {)",
                                     sigma, R"(}
        %indices, %kept = nms(%boxes, %scores, %most, %iou, %least, %sigma)
        output %indices
        output %kept)"),
                        core::kNms);
  }
}

TEST(DecomposeTest, ALookupFindsTheLastEqualKey) {
  for (const auto& [keys, values, want] : std::vector<std::array<Ints, 3>>{
           {{{7, -2, 7, 3}, {10, 20, 30, 40}, {-1, 20, -1, 40, 30, -1}}},
           {{{}, {}, Ints(6, -1)}}}) {
    Module module(Level::kCore);
    core::Builder b(module);
    const Value x = module.AddInput("x", Type(DType::kInt64, {2, 3}));
    module.SetOutputs({"y"}, {b.Apply1(host::kLookup, {x, b.Vector(keys), b.Vector(values),
                                                       b.Scalar(-1, DType::kInt64)})});
    ASSERT_EQ(Decompose(module, [](const Node& node) { return node.Is(host::kLookup); }),
              absl::OkStatus());
    module.main().Walk([](const Node& node) { EXPECT_EQ(node.op().dialect, "core"); });
    const std::vector<Tensor> inputs = {
        Tensor::FromInts(DType::kInt64, {2, 3}, {-9, -2, 0, 3, 7, 8})};
    const auto got = Evaluator(module).Run(inputs);
    ASSERT_EQ(got.status(), absl::OkStatus());
    EXPECT_EQ(got->front().ToInts(), want);
  }
}

void CheckStaticForm(const Module& module) {
  const std::unique_ptr<Module> fixed = CopyModule(module);
  ASSERT_EQ(AvoidUnknownSizes(*fixed), absl::OkStatus());
  EXPECT_EQ(Verify(*fixed), absl::OkStatus());
  fixed->main().Walk([](const Node& node) {
    for (const Value result : node.results())
      EXPECT_TRUE(result.type().StaticShape()) << node.op().name;
  });
  ExpectSameResults(*fixed, module);
}

TEST(DecomposeTest, ASliceOfAStatedSizeIsStatic) {
  CheckStaticForm(*ParseCore(R"(input %x: float32[2, 9]
      input %start: int64[1]
      %three = const int64[1] {3}
      %one = const int64[1] {1}
      %stop = add(%start, %three)
      %part = slice(%x, %start, %stop, %one, axes=[1])
      %shape = const int64[2] {2, 3}
      %y = ensure_shape(%part, %shape)
      output %y)"));
}

TEST(DecomposeTest, PaddingAndSplicingToAStatedSizeAreStatic) {
  const std::string start = R"(input %x: float32[5]
      input %row: float32[1]
      input %i: int64[1]
      %zero = const int64[1] {0}
      %one = const int64[1] {1}
      %five = const int64[1] {5}
      %next = add(%i, %one)
      )";
  const std::string_view end = "\n%y = ensure_shape(%whole, %five)\noutput %y";
  CheckStaticForm(*ParseCore(absl::StrCat(start, R"(%rest = sub(%five, %next)
      %fill = const float32[] {7.0}
      %whole = pad(%row, %i, %rest, %fill, mode="constant"))",
                                          end)));
  CheckStaticForm(*ParseCore(absl::StrCat(start, R"(%head = slice(%x, %zero, %i, %one, axes=[0])
      %tail = slice(%x, %next, %five, %one, axes=[0])
      %whole = concat(%head, %row, %tail, axis=0))",
                                          end)));
}

TEST(DecomposeTest, PaddedSuppressionIsStatic) {
  for (const int most : {0, 3, 20}) {
    Module module(Level::kCore);
    core::Builder b(module);
    const Value boxes = b.Sin(b.Cast(b.Reshape(b.Iota(96), {2, 12, 1, 4}), DType::kFloat32));
    const Value scores = module.AddInput("scores", Type(DType::kFloat32, {2, 12, 3}));
    const Value limit = b.Scalar(most, DType::kInt64), threshold = b.Scalar(0.1, DType::kFloat32);
    Values results =
        composite::Apply(b, composite::kCombinedNms,
                         {boxes, scores, limit, b.Scalar(9, DType::kInt64), threshold, threshold});
    const Values padded =
        composite::Apply(b, composite::kPaddedNms,
                         {b.Reshape(boxes, {24, 4}), b.Reshape(b.Gather(scores, 0, 2), {24}), limit,
                          threshold, threshold});
    results.insert(results.end(), padded.begin(), padded.end());
    module.SetOutputs({"a", "b", "c", "d", "e", "f", "g"}, results);
    CheckStaticForm(module);
  }
}

TEST(DecomposeTest, ATargetSelectsDecompositions) {
  const std::string text = "input %x: float32[n]\n%y = sigmoid(%x)\noutput %y";
  Target target = {.operators = {"neg", "exp", "add", "div"}};
  EXPECT_THAT(Legalize(*ParseCore(text), target).message(), HasSubstr("operator sigmoid"));
  target.decompose = [](const Node& node) {
    return node.Is(core::kSigmoid) || node.Is(core::kExp);
  };
  const std::unique_ptr<Module> module = ParseCore(text);
  EXPECT_EQ(Legalize(*module, target), absl::OkStatus());
  EXPECT_EQ(Outline(module->main()), "neg exp add div");
}

}  // namespace
}  // namespace inlet
