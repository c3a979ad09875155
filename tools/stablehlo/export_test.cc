#include "tools/stablehlo/export.h"

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/composite/composites.h"
#include "ops/composite/suppression.h"
#include "ops/core/builder.h"
#include "ops/host/ops.h"
#include "passes/test_util.h"

namespace inlet::stablehlo {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Exported(const Module& module, const ExportOptions& options = {}) {
  MemorySink sink;
  EXPECT_EQ(StableHloExporter(options).Export(module, sink), absl::OkStatus());
  return sink.bytes();
}

std::string Exported(std::string_view text, const ExportOptions& options = {}) {
  return Exported(*ParseCore(text), options);
}

absl::Status Refusal(const Module& module) {
  MemorySink sink;
  absl::Status status = StableHloExporter().Export(module, sink);
  EXPECT_EQ(sink.bytes(), "");
  return status;
}

int Count(const std::string& text, std::string_view part) {
  return static_cast<int>(std::vector<std::string_view>(absl::StrSplit(text, part)).size()) - 1;
}

// Exports `%y = computation` of the inputs %a, %b and so on, which become %0, %1 and so on. The
// text must hold `parts` in order, once it is without quotes and the name of the dialect.
void Check(std::initializer_list<std::string_view> inputs, std::string_view computation,
           std::initializer_list<std::string_view> parts, std::string_view constants = "") {
  std::string text, name = "a";
  for (const std::string_view type : inputs) {
    absl::StrAppend(&text, "input %", name, ": ", type, "\n");
    ++name[0];
  }
  absl::StrAppend(&text, constants, "\n%y = ", computation, "\noutput %y");
  const std::string mlir = absl::StrReplaceAll(Exported(text), {{"stablehlo.", ""}, {"\"", ""}});
  size_t place = 0;
  for (const std::string_view part : parts) {
    place = mlir.find(part, place);
    ASSERT_NE(place, std::string::npos) << computation << " lacks " << part << " in\n" << mlir;
    place += part.size();
  }
}

TEST(StableHloTest, AFileHasNamesAndLocations) {
  EXPECT_EQ(
      Exported(R"(input "x:0" %x: float32[2]
          %c = const float32[] {0.5} from "half"
          %y = mul(%x, %c) from "a", "b"
          output "y:0" %y)"),
      R"(func.func public @main(%0: tensor<2xf32> {inlet.name = "x:0"} loc("x:0")) -> (tensor<2xf32> {inlet.name = "y:0"}) {
  %1 = stablehlo.constant dense<5.00000000e-01> : tensor<f32> loc("half")
  %2 = "stablehlo.broadcast_in_dim"(%1) {broadcast_dimensions = array<i64>} : (tensor<f32>) -> tensor<2xf32> loc(fused["a", "b"])
  %3 = "stablehlo.multiply"(%0, %2) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> loc(fused["a", "b"])
  "func.return"(%3) : (tensor<2xf32>) -> () loc(unknown)
}
)");
}

TEST(StableHloTest, NamesStayText) {
  const std::string mlir = Exported(R"(input "a\"}\\" %x: bool[]
      %y = not(%x) from "b\x0a\xff"
      output %y)");
  EXPECT_THAT(mlir, HasSubstr(R"({inlet.name = "a\"}\\"})"));
  EXPECT_THAT(mlir, HasSubstr(R"(loc("b\\)"));
  EXPECT_THAT(mlir, Not(HasSubstr("\xff")));
  EXPECT_EQ(Count(mlir, "\n"), 4);
}

TEST(StableHloTest, ConstantsKeepEveryBit) {
  for (const auto& [tensor, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"float32[2] {1.0, -0.0}", "dense<0x0000803F00000080> : tensor<2xf32>"},
           {"float32[9, 9] {0.1}", "dense<1.00000001e-01> : tensor<9x9xf32>"},
           {"float64[] {0.1}", "dense<1.0000000000000001e-01> : tensor<f64>"},
           {"float16[] {-inf}", "dense<0x00FC> : tensor<f16>"},
           {"bfloat16[0, 2] {}", "dense<> : tensor<0x2xbf16>"},
           {"complex64[] {(1.0, 2.0)}", "dense<0x0000803F00000040> : tensor<complex<f32>>"},
           {"uint64[] {18446744073709551615}", "dense<18446744073709551615> : tensor<ui64>"},
           {"int8[] {-3}", "dense<-3> : tensor<i8>"},
           {"bool[] {true}", "dense<true> : tensor<i1>"},
           {"bool[2] {true, false}", "dense<0x0100> : tensor<2xui8>"}}) {
    Check({}, absl::StrCat("const ", tensor), {text});
  }
}

TEST(StableHloTest, AWeightIsWrittenWholeAndOnce) {
  Tensor weight = *Tensor::Allocate(DType::kUInt8, {300'000});
  for (int i = 0; i < weight.size(); ++i) weight.mutable_data<uint8_t>()[i] = i % 251;
  Module module(Level::kCore);
  core::Builder b(module);
  const Value flag = module.AddInput("flag", Type::Scalar(DType::kBool));
  const Value x = module.AddInput("x", Type::Scalar(DType::kUInt8));
  const auto branch = [&] { return Values{b.Add(x, b.Const(weight))}; };
  module.SetOutputs({"y"}, b.If(flag, branch, branch));
  const std::string mlir = Exported(module);
  const std::vector<std::string_view> pieces = absl::StrSplit(mlir, "dense<\"0x");
  ASSERT_EQ(pieces.size(), 2);
  std::string bytes;
  ASSERT_TRUE(absl::HexStringToBytes(pieces[1].substr(0, pieces[1].find('"')), &bytes));
  EXPECT_TRUE(bytes == weight.bytes());
}

TEST(StableHloTest, ElementwiseTwins) {
  // Each word is an operator of core, and after "=" that of StableHLO if its name differs.
  const auto check = [](std::string_view type, int operands, std::string_view words) {
    for (const std::string_view word : absl::StrSplit(words, ' ')) {
      const std::vector<std::string_view> names = absl::StrSplit(word, '=');
      Check(
          {type, type}, absl::StrCat(names.front(), operands == 1 ? "(%a)" : "(%a, %b)"),
          {absl::StrCat("%2 = ", names.back(), operands == 1 ? "(%0)" : "(%0, %1)"), "return(%2)"});
    }
  };
  check(
      "float32[2]", 1,
      "abs ceil floor log rsqrt sign sqrt tan tanh cos=cosine sin=sine exp=exponential "
      "expm1=exponential_minus_one log1p=log_plus_one neg=negate round=round_nearest_even "
      "sigmoid=logistic acos=chlo.acos acosh=chlo.acosh asin=chlo.asin asinh=chlo.asinh "
      "atan=chlo.atan atanh=chlo.atanh cosh=chlo.cosh sinh=chlo.sinh erf=chlo.erf erfc=chlo.erfc");
  check("float32[2]", 2,
        "add atan2 complex div=divide max=maximum min=minimum mul=multiply pow=power "
        "rem=remainder sub=subtract");
  check("complex64[2]", 1, "abs real imag");
  check("int32[2]", 1, "not");
  check("bool[2]", 2, "and or xor");
}

TEST(StableHloTest, OtherElementwiseRules) {
  Check({"int8[2, 1]", "int8[3]"}, "lt(%a, %b)",
        {"broadcast_in_dim(%0) {broadcast_dimensions = array<i64: 0, 1>}",
         "broadcast_in_dim(%1) {broadcast_dimensions = array<i64: 1>}",
         "compare(%2, %3) {comparison_direction = #stablehlo<comparison_direction LT>}",
         "-> tensor<2x3xi1>"});
  Check({"int8[]"}, "le(%a, %a)", {"comparison_direction LE"});
  Check({"int8[]"}, "eq(%a, %a)", {"comparison_direction EQ"});
  Check({"int8[]"}, "ne(%a, %a)", {"comparison_direction NE"});
  Check({"bool[]", "int8[]", "int8[]"}, "select(%a, %b, %c)", {"select(%0, %1, %2)"});
  Check({"int8[]", "int8[]", "int8[]"}, "clamp(%a, %b, %c)", {"clamp(%1, %0, %2)"});
  Check({"int16[]", "int16[]"}, "shift_left(%a, %b)",
        {"dense<0>", "dense<15>", "%4 = clamp(%2, %1, %3)", "shift_left(%0, %4)"});
  Check({"int8[]"}, "shift_right(%a, %a)", {"shift_right_arithmetic(%0"});
  Check({"uint8[]"}, "shift_right(%a, %a)", {"shift_right_logical(%0"});
  Check({"float32[]"}, "cast(%a, dtype=uint8)",
        {"convert(%0)", "convert(%1) : (tensor<i32>) -> tensor<ui8>"});
  Check({"complex64[]"}, "cast(%a, dtype=float64)", {"%1 = real(%0)", "convert(%1)"});
  // StableHLO has no `abs` or `sign` of unsigned integers.
  Check({"uint8[]"}, "abs(%a)", {"return(%0)"});
  Check({"uint8[]"}, "sign(%a)", {"compare(", "convert("});
  Check({"int32[]", "int32[]"}, "pow(%a, %b)", {"while("});
  const std::string_view shape = "%s = const int64[1] {4}";
  Check({}, R"(random(%s, dtype=float32, distribution="normal"))",
        {"rng(", "rng_distribution NORMAL", "-> tensor<4xf32>"}, shape);
  Check({}, R"(random(%s, dtype=float16, distribution="uniform"))",
        {"dense<1024> : tensor<i32>", "UNIFORM", "dense<1.02400000e+03>", "divide("}, shape);
}

TEST(StableHloTest, ArithmeticBeforeARoundingIsShielded) {
  const std::string c = "%c = const float32[] {41.0}\n";
  Check({"float32[2]"}, "floor_div(%a, %c)",
        {"%2 = broadcast_in_dim(%1)", "%3, %4 = optimization_barrier(%0, %2)", "divide(%3, %4)"},
        c);
  Check({"float32[]"},
        R"(quantize(%a, %c, %c, dtype=int8, low=-128, high=127, rounding="half_even"))",
        {"private @inlet.quantize", "%3, %4 = optimization_barrier(%0, %1)", "divide(%3, %4)"}, c);
  Check({"float32[]"}, "cast(%p, dtype=int32)", {"optimization_barrier(", "multiply("},
        c + "%p = mul(%a, %c)");
  Check(
      {"float32[1, 6, 2]"}, "round(%p)", {"optimization_barrier(", "divide("},
      R"(%p = pool(%a, layout="NWC", kind="avg", size=[3], strides=[3], dilations=[1], same=true))");
  // The next trip compares the quotient.
  Check({"float32[]", "float32[]"},
        "while(%a) condition(%i) {\n%c = lt(%b, %i)\nyield %c\n} body(%j) {\n%k = div(%j, %b)\n"
        "yield %k\n}",
        {"optimization_barrier(", "divide("});
  const std::string q = c + "%zero = const float32[] {0.0}\n%q = div(%a, %c)\n";
  Check({"float32[]"}, "lt(%d, %zero)", {"optimization_barrier(", "divide("},
        q + "%d = sub(%q, %a)");
  Check({"float32[]"}, "lt(%q, %zero)", {"divide(%0, %1)"}, q);
  Check({"float32[]"}, "floor(%e)", {"divide(%0, %1)"}, q + "%e = exp(%q)");
}

TEST(StableHloTest, ReductionsSelectNanAndPoolsDoNot) {
  Check({"float32[9]"}, R"(reduce(%a, kind="min", axes=[0], keep_dims=false))",
        {"comparison_direction NE", "or(", "minimum(", "dense<0x0000C07F>", "select("});
  Check({"float32[1, 6, 2]"},
        R"(pool(%a, layout="NWC", kind="max", size=[2], strides=[2], dilations=[1], same=true))",
        {"comparison_direction EQ", "dense<0x000080FF>", "%4 = select(%1, %0, %3)",
         "reduce_window(%4, "});
  // The sum of a softmax passes a NaN on.
  EXPECT_THAT(Exported("input %x: float32[9]\n%y = softmax(%x, axis=0)\noutput %y"),
              Not(HasSubstr("select")));
}

TEST(StableHloTest, Movement) {
  const auto check = [](std::string_view computation,
                        std::initializer_list<std::string_view> parts) {
    Check({"float32[1, 6]"}, computation, parts,
          R"(%wide = const int64[2] {3, 6}
             %some = const int64[2] {1, 2}
             %none = const int64[2] {0, 0}
             %same = const int64[2] {1, 6}
             %flat = const int64[1] {-1}
             %zero = const int64[1] {0}
             %back = const int64[1] {-2}
             %fill = const float32[] {7.0}
             %five = const int64[] {5})");
  };
  check("shape(%a)", {"dense<0x01000000000000000600000000000000> : tensor<2xi64>"});
  check("ensure_shape(%a, %same)", {"return(%0)"});
  check("reshape(%a, %flat)", {"reshape(%0)", "-> tensor<6xf32>"});
  check("squeeze(%a, axes=[0])", {"reshape(%0)", "-> tensor<6xf32>"});
  check("expand_dims(%a, axes=[2])", {"reshape(%0)", "-> tensor<1x6x1xf32>"});
  check("broadcast(%a, %wide)", {"broadcast_in_dim(%0)", "-> tensor<3x6xf32>"});
  check("transpose(%a, permutation=[1, 0])", {"transpose(%0) {permutation = array<i64: 1, 0>}"});
  check("concat(%a, %a, axis=1)", {"concatenate(%0, %0) {dimension = 1 : i64}"});
  check("iota(%five)", {"iota() {iota_dimension = 0 : i64} : () -> tensor<5xi64>"});
  check("bitcast(%a, dtype=uint8)", {"bitcast_convert(%0)", "-> tensor<1x6x4xui8>"});
  check("slice(%a, %flat, %zero, %back, axes=[1])",
        {"slice(%0) {start_indices = array<i64: 0, 1>, limit_indices = array<i64: 1, 6>, "
         "strides = array<i64: 1, 2>}",
         "reverse(%1) {dimensions = array<i64: 1>}"});
  check("slice(%a, %zero, %zero, %back, axes=[1])", {"dense<", "-> tensor<1x0xf32>"});
  check(R"(pad(%a, %some, %none, %fill, mode="constant"))",
        {"pad(%0, %1) {edge_padding_low = array<i64: 1, 2>, edge_padding_high = array<i64: 0, 0>, "
         "interior_padding = array<i64: 0, 0>}"});
}

TEST(StableHloTest, Indexing) {
  Check({"float32[2, 3, 4, 5]", "int32[2, 6]"}, "gather(%a, %b, axis=2, batch_dims=1)",
        {"gather(%0, %1) {dimension_numbers = #gather<offset_dims = [1, 3], collapsed_slice_dims = "
         "[2], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = "
         "[2], index_vector_dim = 2>, slice_sizes = array<i64: 1, 3, 1, 5>}"});
  Check({"float32[3, 4, 5]", "int64[6, 2]"}, "gather_nd(%a, %b)",
        {"offset_dims = [1], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], "
         "index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 5>}"});
  const auto scatter = [](std::string_view combine, std::initializer_list<std::string_view> parts) {
    Check({"float32[5, 2]", "int32[3, 1]", "float32[3, 2]"},
          absl::StrCat("scatter_nd(%a, %b, %c, combine=\"", combine, "\")"), parts);
  };
  scatter("add", {"scatter(%0, %1, %2)", "add(",
                  "update_window_dims = [1], inserted_window_dims = [0], "
                  "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"});
  scatter("mul", {"scatter(%0, %1, %2)", "multiply("});
  scatter("min", {"scatter(%0, %1, %2)", "minimum("});
  scatter("max", {"scatter(%0, %1, %2)", "maximum("});
  scatter("replace", {"iota(", "scatter(", "maximum(", "gather(", "gather(%2, ", "scatter(%0, %1"});
  Check({"int8[4, 3]", "int32[]", "int8[2]"}, "put(%a, %b, %c, grow=false)",
        {"pad(%2, ", "edge_padding_high = array<i64: 1>", "dynamic_update_slice(%0, ",
         "(tensor<4x3xi8>, tensor<1x3xi8>, tensor<i32>, tensor<i32>) -> tensor<4x3xi8>"});
}

TEST(StableHloTest, AlongAxes) {
  const auto reduce = [](std::string_view dtype, std::string_view kind, std::string_view identity,
                         std::string_view op) {
    Check({absl::StrCat(dtype, "[2, 3]")},
          absl::StrCat("reduce(%a, kind=\"", kind, "\", axes=[1], keep_dims=true)"),
          {identity, "reduce(", op, "{dimensions = array<i64: 1>}", "reshape("});
  };
  reduce("float16", "sum", "dense<0.00000000e+00> : tensor<f32>", "add(");
  reduce("int32", "prod", "dense<1>", "multiply(");
  reduce("int64", "max", "dense<-9223372036854775808>", "maximum(");
  reduce("uint8", "min", "dense<255>", "minimum(");
  reduce("float32", "max", "dense<0x000080FF>", "maximum(");
  reduce("bool", "any", "dense<false>", "or(");
  reduce("bool", "all", "dense<true>", "and(");
  Check({"int32[4]"}, R"(cumulate(%a, kind="sum", axis=0, exclusive=false, reverse=false))",
        {"reduce_window(%0", "add(", "window_dimensions = array<i64: 4>", "dense<[[3, 0]]>"});
  Check({"int32[4]"}, R"(cumulate(%a, kind="prod", axis=0, exclusive=true, reverse=true))",
        {"multiply(", "dense<[[0, 3]]>",
         "edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: 1>"});
  Check({"complex64[4, 2]"}, R"(fft(%a, kind="forward", axis=0))",
        {"transpose(%0)", "fft_type FFT>, fft_length = array<i64: 4>", "transpose(%2)"});
  Check({"complex64[4]"}, R"(fft(%a, kind="inverse", axis=0))", {"fft_type IFFT>"});
  Check({"float32[5]"}, R"(fft(%a, kind="real", axis=0))",
        {"fft_type RFFT>, fft_length = array<i64: 5>", "-> tensor<3xcomplex<f32>>"});
  Check({"complex64[3]"}, R"(fft(%a, %n, kind="inverse_real", axis=0))",
        {"fft_type IRFFT>, fft_length = array<i64: 5>"}, "%n = const int64[] {5}");
  Check({"int32[2, 5]"}, "neg(%indices)",
        {"sort(%0, %1)", "comparison_direction GT", "{dimension = 1 : i64, is_stable = true}",
         "limit_indices = array<i64: 2, 3>"},
        "%k = const int64[] {3}\n%values, %indices = top_k(%a, %k)");
}

TEST(StableHloTest, Products) {
  Check({"float16[5, 2, 3]", "float16[4, 3]"},
        "matmul(%a, %b, transpose_a=false, transpose_b=true)",
        {"dot_general(%0, %1) {dot_dimension_numbers = #dot<lhs_contracting_dimensions = [2], "
         "rhs_contracting_dimensions = [1]>",
         "precision HIGHEST", "-> tensor<5x2x4xf32>", "convert(%2)"});
  Check({"int32[3, 2]", "int32[5, 3, 4]"}, "matmul(%a, %b, transpose_a=true, transpose_b=false)",
        {"%2 = broadcast_in_dim(%0)",
         "dot_general(%2, %1) {dot_dimension_numbers = #dot<lhs_batching_dimensions = [0], "
         "rhs_batching_dimensions = [0], lhs_contracting_dimensions = [1], "
         "rhs_contracting_dimensions = [1]>"});
}

TEST(StableHloTest, WindowsKeepTheirLayout) {
  Check({"float32[1, 6, 6, 4]", "float32[3, 3, 2, 8]", "float32[8]"},
        R"(conv(%a, %b, %c, layout="NHWC", filter_layout="HWIO", groups=2, strides=[2, 1],
                dilations=[1, 2], same=true))",
        {"%3 = convolution(%0, %1) {dimension_numbers = #conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, "
         "f]>, window_strides = array<i64: 2, 1>, padding = dense<[[0, 1], [2, 2]]> : "
         "tensor<2x2xi64>, lhs_dilation = array<i64: 1, 1>, rhs_dilation = array<i64: 1, 2>, "
         "feature_group_count = 2 : i64",
         "broadcast_in_dim(%2) {broadcast_dimensions = array<i64: 3>}", "add(%3, %4)"});
  Check({"float32[1, 2, 6]", "float32[8, 2, 3]"},
        R"(conv(%a, %b, layout="NCW", filter_layout="OIW", groups=1, strides=[1], dilations=[1],
                pad_low=[1], pad_high=[0]))",
        {"convolution(%0, %1)", "[b, f, 0]x[o, i, 0]->[b, f, 0]", "dense<[[1, 0]]>", "return(%2)"});
  const std::string_view sizes = "%sizes = const int64[1] {6}";
  Check({"float32[1, 3, 4]", "float32[3, 5, 4]"},
        R"(conv_transpose(%a, %b, %sizes, layout="NWC", filter_layout="WIO", groups=1, strides=[2],
                          dilations=[1], same=true))",
        {"%2 = reverse(%1) {dimensions = array<i64: 0>}", "convolution(%0, %2)",
         "x[0, o, i]->[b, 0, f]>, window_strides = array<i64: 1>, padding = dense<[[2, 1]]>",
         "lhs_dilation = array<i64: 2>", "-> tensor<1x6x5xf32>"},
        sizes);
  Check({"float32[1, 3, 4]", "float32[3, 5, 4]"},
        R"(conv_transpose(%a, %b, %sizes, layout="NWC", filter_layout="WIO", groups=2, strides=[2],
                          dilations=[1], same=true))",
        {"-> tensor<3x5x2x2xf32>", "permutation = array<i64: 0, 2, 1, 3>", "-> tensor<3x10x2xf32>",
         "feature_group_count = 2", "-> tensor<1x6x10xf32>"},
        sizes);
  Check({"float32[1, 2, 6]"},
        R"(pool(%a, layout="NCW", kind="max", size=[3], strides=[2], dilations=[1], same=true))",
        {"reduce_window(", "maximum(",
         "window_dimensions = array<i64: 1, 1, 3>, window_strides = array<i64: 1, 1, 2>, "
         "padding = dense<[[0, 0], [0, 0], [0, 1]]>"});
  Check({"float32[1, 6, 2]"},
        R"(pool(%a, layout="NWC", kind="avg", size=[2], strides=[2], dilations=[1], same=true))",
        {"reduce_window(%0, ", "add(", "array<i64: 1, 2, 1>", "dense<2.00000000e+00>", "divide("});
  Check({"float32[1, 6, 2]"},
        R"(pool(%a, layout="NWC", kind="avg", size=[3], strides=[1], dilations=[1], same=true))",
        {"reduce_window(%0, ", "dense<1.00000000e+00>", "reduce_window(", "-> tensor<1x6x1xf32>",
         "divide("});
}

TEST(StableHloTest, BranchesAndLoops) {
  Check({"bool[]", "int8[]"}, "if(%a) then {\nyield %b\n} else {\n%n = neg(%b)\nyield %n\n}",
        {"%2 = if(%0) ({", "return(%1)", "}, {", "%3 = negate(%1)", "return(%3)",
         "}) : (tensor<i1>) -> tensor<i8>"});
  Check({"int8[]", "int8[]"},
        "while(%a) condition(%i) {\n%c = lt(%i, %b)\nyield %c\n} body(%j) {\n%k = add(%j, %j)\n"
        "yield %k\n}",
        {"%2 = while(%0) ({", "^bb0(%3: tensor<i8>):", "compare(%3, %1)", "return(%4)",
         "^bb0(%5: tensor<i8>):", "add(%5, %5)", "return(%6)"});
}

TEST(StableHloTest, EqualCompositesShareAFunction) {
  Module module(Level::kCore);
  core::Builder b(module);
  Value x = module.AddInput("x", Type(DType::kFloat32, {2}));
  for (const double alpha : {0.5, 0.25, 0.5}) {
    x = composite::Apply1(b, composite::kLeakyRelu, {x}, {{"alpha", alpha}});
  }
  module.SetOutputs({"y"}, {b.Composite("gelu", x, {}, [&](Value y) { return b.Relu(y); })});
  const std::string mlir = Exported(module);
  EXPECT_EQ(Count(mlir, R"({name = "inlet.leaky_relu", composite_attributes = {"alpha" = )"
                        "5.0000000000000000e-01 : f64}, decomposition = @inlet.leaky_relu.0}"),
            2);
  EXPECT_EQ(Count(mlir, "func.func private @inlet.leaky_relu."), 2);
  EXPECT_THAT(mlir, AllOf(HasSubstr(R"(name = "custom.gelu")"), HasSubstr("stablehlo.maximum")));
}

TEST(StableHloTest, QuantizationStaysVisible) {
  Check({"float32[2]"}, "mul(%d, %w)",
        {"composite(%0, ", "name = inlet.quantize", "high = 127 : i64", "rounding = half_even",
         "-> tensor<2xi8>", "name = inlet.dequantize", "dense<0x0102> : tensor<2xi8>",
         "name = inlet.dequantize", "private @inlet.quantize.0", "round_nearest_even(",
         "private @inlet.dequantize.1"},
        R"(%s = const float32[] {0.5}
           %z = const float32[] {1.0}
           %q = quantize(%a, %s, %z, dtype=int8, low=-128, high=127, rounding="half_even")
           %d = dequantize(%q, %s, %z)
           %levels = const int8[2] {1, 2}
           %w = dequantize(%levels, %s, %z))");
}

TEST(StableHloTest, PaddedSuppressionKeepsItsName) {
  Module module(Level::kCore);
  core::Builder b(module);
  const Value half = b.Scalar(0.5, DType::kFloat32);
  const Values results = composite::Apply(b, composite::kPaddedNms,
                                          {module.AddInput("boxes", Type(DType::kFloat32, {6, 4})),
                                           module.AddInput("scores", Type(DType::kFloat32, {6})),
                                           b.Scalar(3, DType::kInt64), half, half});
  module.SetOutputs({"y"}, {results[0]});
  EXPECT_THAT(Exported(module), HasSubstr(R"(name = "inlet.padded_nms")"));
}

TEST(StableHloTest, StateFollowsTheOutputs) {
  const std::string text = R"(input "x" %x: int32[]
      variable "sum" int32[] (stored=int32[] {7}) as %sum: int32[]
      %next = add(%sum, %x)
      output "y" %x
      assign "sum" %next)";
  std::vector<std::string> notes;
  const auto note = [&](const Diagnostic& said) { notes.push_back(said.text()); };
  EXPECT_THAT(Exported(text, {.note = note}),
              AllOf(HasSubstr(R"({inlet.name = "y"}, tensor<i32> {inlet.name = "sum/updated"}))"),
                    HasSubstr(R"(dense<7> : tensor<i32> loc("sum"))")));
  EXPECT_THAT(Exported(text, {.variables_as_arguments = true, .note = note}),
              AllOf(HasSubstr(R"(%1: tensor<i32> {inlet.name = "sum"})"), Not(HasSubstr("dense"))));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("'sum' starts from its stored value")));
}

TEST(StableHloTest, AnAssertIsDroppedWithANote) {
  std::vector<std::string> notes;
  const std::string mlir = Exported(
      "input %x: bool[]\n%c = not(%x)\nassert(%c, message=\"no\") from \"check\"\noutput %x",
      {.note = [&](const Diagnostic& note) { notes.push_back(note.text()); }});
  EXPECT_THAT(mlir, Not(HasSubstr("stablehlo")));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("leaves out the check of node 'check'")));
}

TEST(StableHloTest, UnknownSizesAreRefused) {
  const absl::Status open =
      Refusal(*ParseCore("input \"x\" %x: float32[n, 3]\ninput \"k\" %k: int32[]\noutput %x"));
  EXPECT_THAT(Diagnostic::Of(open).hints(), ElementsAre(Hint{Option::kInputs, "x[1,3],k[]"}));
  EXPECT_THAT(Refusal(*ParseCore("input %x: bool[3]\n%y = non_zero(%x) from \"where\"\noutput %y"))
                  .message(),
              AllOf(HasSubstr("node 'where'"), HasSubstr("depends on data")));
}

TEST(StableHloTest, AConstantTableOfIntegersIsSearched) {
  Module module(Level::kCore);
  core::Builder b(module);
  const Value x = module.AddInput("x", Type::Scalar(DType::kInt64));
  module.SetOutputs({"y"}, {b.Apply1(host::kLookup, {x, b.Vector({1, 2}), b.Vector({3, 4}), x})});
  EXPECT_THAT(Exported(module), AllOf(HasSubstr("stablehlo.while"), HasSubstr("stablehlo.gather")));
}

TEST(StableHloTest, HostOperatorsStringsAndCallsAreRefused) {
  Module module(Level::kCore);
  core::Builder b(module);
  const Value x = module.AddInput("x", Type::Scalar(DType::kInt64));
  module.SetOutputs({"y"}, {b.Apply1(host::kLookup, {x, b.Vector({x, 2}), b.Vector({3, 4}), x})});
  EXPECT_THAT(Refusal(module).message(), HasSubstr("host.lookup"));
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"input %x: string[]\n%y = eq(%x, %x) from \"same\"\noutput %y", "node 'same'"},
           {"input %x: string[]\noutput %x", "no input or output of string[]"},
           {"%y = call(callee=\"Mine\") : int8[] from \"mine\"\noutput %y", "node 'mine'"}}) {
    EXPECT_THAT(Refusal(*ParseCore(text)).message(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace inlet::stablehlo
