// The operators without regions, on concrete tensors.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/evaluator.h"
#include "ops/core/ops.h"
#include "ops/core/window.h"

namespace inlet::core {
namespace {

using ::testing::HasSubstr;

// "float32[2,1] 0.5 nan". A complex number is its two parts.
Tensor Parse(std::string_view text) {
  const std::vector<std::string_view> fields = absl::StrSplit(text, absl::ByAnyChar("[]"));
  const DType dtype = ParseDType(fields[0]).value_or(DType::kUnknown);
  const auto numbers = []<typename T>(std::string_view list, bool (*read)(std::string_view, T*)) {
    std::vector<T> values;
    for (std::string_view word : absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      EXPECT_TRUE(read(word, &values.emplace_back())) << word;
    }
    return values;
  };
  const Ints sizes = numbers(fields[1], absl::SimpleAtoi<int64_t>);
  const Shape shape(sizes.begin(), sizes.end());
  if (IsInteger(dtype)) {
    return Tensor::FromInts(dtype, shape, numbers(fields[2], absl::SimpleAtoi<int64_t>));
  }
  const std::vector<double> parts = numbers(fields[2], absl::SimpleAtod);
  const auto flat =
      std::make_shared<Tensor>(Tensor::FromDoubles(RealPart(dtype), {std::ssize(parts)}, parts));
  return Tensor::View(dtype, shape, flat->bytes(), flat).value();
}

std::string Show(const Tensor& tensor) {
  std::string text = absl::StrCat(tensor.dtype(), "[", absl::StrJoin(tensor.shape(), ","), "]");
  const int64_t count = tensor.size() * (IsComplex(tensor.dtype()) ? 2 : 1);
  const Tensor flat = Tensor::View(RealPart(tensor.dtype()), {count}, tensor.bytes(), {}).value();
  for (int64_t i = 0; i < count; ++i) {
    const double number = flat.DoubleAt(i);
    absl::StrAppend(&text, " ",
                    IsInteger(flat.dtype()) ? absl::StrCat(flat.IntAt(i))
                    : std::isnan(number)    ? "nan"
                                            : absl::StrCat(number));
  }
  return text;
}

struct Row {
  const OpDef& op;
  std::string_view operands;  // Between semicolons.
  std::string_view expected;  // A tensor, or "!" and part of the error.
  // Those that it leaves out are false, zero or empty.
  Attributes (*attributes)() = [] { return Attributes(); };
};

#define WITH(...) [] { return Attributes{__VA_ARGS__}; }

void Check(absl::Span<const Row> rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(absl::StrCat(row.op.name, " ", row.operands));
    std::vector<Tensor> operands;
    for (std::string_view text : absl::StrSplit(row.operands, "; "))
      operands.push_back(Parse(text));
    Attributes attributes = row.attributes();
    for (const AttributeDef& declared : row.op.attributes.List()) {
      if (declared.optional || attributes.Has(declared.name)) continue;
      attributes.Set(declared.name, Attribute::Empty(declared.kind));
    }
    const auto results = EvaluateOp(row.op, operands, attributes, Limits());
    const std::string actual = results.ok() ? Show(results->front()) : results.status().ToString();
    if (row.expected.starts_with("!")) {
      EXPECT_THAT(actual, HasSubstr(row.expected.substr(1)));
    } else {
      EXPECT_EQ(actual, row.expected);
    }
  }
}

// Empty index vectors take no room, but the kernel needs eight bytes for the position of each.
TEST(Kernels, IndexBuffersObeyTheLimitOnMemory) {
  const Tensor x = Parse("int8[] 7");
  const Tensor indices = Parse("int64[200,0]");
  const Tensor updates = *Tensor::Allocate(DType::kInt8, {200});
  for (const int64_t limit : {1599, 1600}) {
    const Limits limits = {.max_allocated_bytes = limit};
    const auto expected =
        limit < 1600 ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kOk;
    EXPECT_EQ(EvaluateOp(kGatherNd, {x, indices}, {}, limits).status().code(), expected);
    EXPECT_EQ(
        EvaluateOp(kScatterNd, {x, indices, updates}, {{"combine", "add"}}, limits).status().code(),
        expected);
  }
}

// clang-format off
TEST(Kernels, Unary) {
  static constexpr Row kRows[] = {
      {kAbs, "int8[3] -128 -3 4", "int8[3] -128 3 4"},
      {kAbs, "complex64[] 3 4", "float32[] 5"},
      {kNeg, "int32[2] -2147483648 1", "int32[2] -2147483648 -1"},
      {kNeg, "bool[] 1", "!operand 'x' of neg must hold integers or floats or complex numbers"},
      {kSign, "float32[4] nan -0 2 -3", "float32[4] nan 0 1 -1"},
      {kSign, "complex64[2] 3 4 0 0", "complex64[2] 0.6 0.8 0 0"},
      {kRelu, "float16[3] nan -1 2", "float16[3] nan 0 2"},
      {kRound, "float32[4] -0.5 0.5 1.5 2.5", "float32[4] -0 0 2 2"},
      {kFloor, "bfloat16[2] -1.5 1.5", "bfloat16[2] -2 1"},
      {kCeil, "float64[2] -1.5 1.5", "float64[2] -1 2"},
      {kExp, "float32[] 1", "float32[] 2.71828"},
      {kExp, "int32[] 1", "!must hold floats or complex numbers, not int32"},
      {kExpm1, "complex64[2] 0 1 1e-9 0", "complex64[2] -0.459698 0.841471 1e-09 0"},
      {kLog, "float32[3] 0 -1 2", "float32[3] -inf nan 0.693147"},
      {kLog1p, "complex64[2] 3 4 1e-9 1e-9", "complex64[2] 1.73287 0.785398 1e-09 1e-09"},
      {kSqrt, "complex128[] -4 0", "complex128[] 0 2"},
      {kRsqrt, "float32[2] 4 0", "float32[2] 0.5 inf"},
      {kSin, "float64[] 0.5", "float64[] 0.479426"},
      {kCos, "float64[] 0.5", "float64[] 0.877583"},
      {kTan, "float64[] 0.5", "float64[] 0.546302"},
      {kAsin, "float64[] 0.5", "float64[] 0.523599"},
      {kAcos, "float64[] 0.5", "float64[] 1.0472"},
      {kAtan, "float64[] 0.5", "float64[] 0.463648"},
      {kSinh, "float64[] 0.5", "float64[] 0.521095"},
      {kCosh, "float64[] 0.5", "float64[] 1.12763"},
      {kTanh, "float64[] 0.5", "float64[] 0.462117"},
      {kAsinh, "float64[] 0.5", "float64[] 0.481212"},
      {kAcosh, "float64[] 2", "float64[] 1.31696"},
      {kAtanh, "float64[] 0.5", "float64[] 0.549306"},
      {kErf, "float64[] 0.5", "float64[] 0.5205"},
      {kErfc, "float64[] 10", "float64[] 2.08849e-45"},
      {kSigmoid, "float32[4] -inf -80 0 inf", "float32[4] 0 1.80485e-35 0.5 1"},
      {kSigmoid, "complex64[] 3 4", "complex64[] 1.03207 -0.0401955"},
      {kNot, "bool[2] 0 1", "bool[2] 1 0"},
      {kNot, "uint8[] 1", "uint8[] 254"},
      {kReal, "complex64[] 1 2", "float32[] 1"},
      {kImag, "complex128[] 1 2", "float64[] 2"},
  };
  Check(kRows);
}

TEST(Kernels, Binary) {
  static constexpr Row kRows[] = {
      {kAdd, "int32[2,1] 10 20; int32[3] 1 2 3", "int32[2,3] 11 12 13 21 22 23"},
      {kAdd, "int32[] 2147483647; int32[] 1", "int32[] -2147483648"},
      {kAdd, "float32[0,2]; float32[2] 1 2", "float32[0,2]"},
      {kAdd, "int8[1,3] 1 2 3; int8[2] 1 2", "!shapes [1, 3] and [2] do not broadcast: 3 against 2"},
      {kAdd, "int8[] 1; float32[] 1", "!differ in dtype: int8 and float32"},
      {kSub, "uint8[] 1; uint8[2] 2 1", "uint8[2] 255 0"},
      {kMul, "uint16[] 65535; uint16[] 65535", "uint16[] 1"},
      {kMul, "complex64[] 1 2; complex64[] 3 4", "complex64[] -5 10"},
      {kDiv, "int32[2] -2147483648 -7; int32[2] -1 2", "int32[2] -2147483648 -3"},
      {kDiv, "int64[] 9007199254740995; int64[] 1", "int64[] 9007199254740995"},
      {kDiv, "int32[] 1; int32[2] 1 0", "!integer division by zero"},
      {kDiv, "int32[0]; int32[] 0", "int32[0]"},
      {kRem, "int32[3] -2147483648 -7 7; int32[3] -1 2 -2", "int32[3] 0 -1 1"},
      {kRem, "float32[2] -7.5 1; float32[2] 2 0", "float32[2] -1.5 nan"},
      {kFloorDiv, "int8[3] -128 -7 7; int8[3] -1 2 -2", "int8[3] -128 -4 -4"},
      {kFloorDiv, "float32[3] 1 -1 -1; float32[3] 0.1 inf 0", "float32[3] 10 -0 -inf"},
      {kFloorDiv, "float16[] 3; float16[] 0.3", "float16[] 10"},
      {kMod, "int32[3] -2147483648 -7 7; int32[3] -1 2 -2", "int32[3] 0 1 -1"},
      {kMod, "float32[3] -7.5 -1 -6; float32[3] 2 inf 3", "float32[3] 0.5 inf -0"},
      {kMod, "uint8[] 1; uint8[] 0", "!integer division by zero"},
      {kPow, "int32[3] 3 0 -1; int32[3] 50 0 7", "int32[3] -794958903 1 -1"},
      {kPow, "int32[] 1; int32[] -1", "!negative power"},
      {kPow, "float32[2] -2 -2; float32[2] 3 0.5", "float32[2] -8 nan"},
      {kMax, "float32[3] nan 1 1; float32[3] 1 nan 2", "float32[3] nan nan 2"},
      {kMin, "float32[3] nan 1 1; float32[3] 1 nan 2", "float32[3] nan nan 1"},
      {kAtan2, "float32[] 1; float32[] -1", "float32[] 2.35619"},
      {kAnd, "bool[2] 0 1; bool[] 1", "bool[2] 0 1"},
      {kOr, "int8[] 5; int8[] 3", "int8[] 7"},
      {kXor, "bool[2] 0 1; bool[] 1", "bool[2] 1 0"},
      {kShiftLeft, "int8[3] 1 1 -1; int8[3] -1 100 3", "int8[3] 1 -128 -8"},
      {kShiftRight, "int32[3] -8 -8 8; int32[3] -1 100 100", "int32[3] -8 -1 0"},
      {kComplex, "float32[2] 1 2; float32[] 3", "complex64[2] 1 3 2 3"},
      {kComplex, "float16[] 1; float16[] 3", "!no complex number has parts of float16"},
      {kEq, "float16[3] nan 0 1; float16[3] nan -0 2", "bool[3] 0 1 0"},
      {kNe, "float32[2] nan 1; float32[2] nan 1", "bool[2] 1 0"},
      {kLt, "uint32[2] 1 4294967295; uint32[] 2", "bool[2] 1 0"},
      {kLe, "float32[3] 1 2 nan; float32[] 1", "bool[3] 1 0 0"},
      {kSelect, "bool[2,1] 1 0; float32[2] 1 2; float32[] nan", "float32[2,2] 1 2 nan nan"},
      {kSelect, "bool[2] 0 1; complex64[] 1 2; complex64[] 3 4", "complex64[2] 3 4 1 2"},
      {kSelect, "int8[] 1; int8[] 1; int8[] 1", "!'condition' of select must hold booleans"},
      {kClamp, "float32[4] -1 1 9 nan; float32[] 0; float32[] 6", "float32[4] 0 1 6 nan"},
  };
  Check(kRows);
}

TEST(Kernels, Casts) {
  static constexpr Row kRows[] = {
      {kCast, "float32[5] nan inf -3e10 -1.9 1.9", "int32[5] -2147483648 -2147483648 -2147483648 -1 1", WITH({"dtype", DType::kInt32})},
      {kCast, "int32[2] 300 -1", "uint8[2] 44 255", WITH({"dtype", DType::kUInt8})},
      {kCast, "float16[3] 0 0.5 nan", "bool[3] 0 1 1", WITH({"dtype", DType::kBool})},
      {kCast, "complex64[2] 0 1 2 0", "bool[2] 0 1", WITH({"dtype", DType::kBool})},
      {kCast, "int32[2] 2049 70000", "float16[2] 2048 inf", WITH({"dtype", DType::kFloat16})},
      {kCast, "bfloat16[] 1.5", "complex128[] 1.5 0", WITH({"dtype", DType::kComplex128})},
      {kCast, "int32[] 1", "!cannot cast to string", WITH({"dtype", DType::kString})},
      {kQuantize, "float32[4] -1 1 3 900; float32[] 2; float32[] 10", "int8[4] 10 10 12 127",
       WITH({"dtype", DType::kInt8}, {"low", -128}, {"high", 127}, {"rounding", "half_even"})},
      {kQuantize, "float32[3] -1 1 nan; float32[] 2; float32[] 10", "uint8[3] 9 11 1",
       WITH({"dtype", DType::kUInt8}, {"low", 1}, {"high", 255}, {"rounding", "half_away"})},
      {kQuantize, "float16[2] -1 1; float16[] 2; float16[] 10", "int32[2] 10 11",
       WITH({"dtype", DType::kInt32}, {"low", 0}, {"high", 255}, {"rounding", "half_up"})},
      {kQuantize, "float32[] 1; float32[] 2; float32[] 0", "!cannot quantize to [0, 255] in int8",
       WITH({"dtype", DType::kInt8}, {"low", 0}, {"high", 255}, {"rounding", "half_up"})},
      {kDequantize, "uint8[2] 0 255; float32[] 0.5; float32[] 128", "float32[2] -64 63.5"},
      {kBitcast, "float32[] 1", "uint8[4] 0 0 128 63", WITH({"dtype", DType::kUInt8})},
      {kBitcast, "uint8[1,2] 1 1", "int16[1] 257", WITH({"dtype", DType::kInt16})},
      {kBitcast, "uint8[3] 1 1 1", "!its last size must be 2", WITH({"dtype", DType::kInt16})},
  };
  Check(kRows);
}

#define MATRIX "int8[2,3] 1 2 3 4 5 6"
#define LONGEST "9223372036854775807"

TEST(Kernels, Shapes) {
  static constexpr Row kRows[] = {
      {kShape, MATRIX, "int64[2] 2 3"},
      {kEnsureShape, MATRIX "; int64[2] -1 3", MATRIX},
      {kEnsureShape, MATRIX "; int64[2] -1 4", "!cannot have the shape [-1, 4]"},
      {kEnsureShape, MATRIX "; int64[1] -1", "!cannot have the shape [-1]"},
      {kReshape, MATRIX "; int64[2] -1 2", "int8[3,2] 1 2 3 4 5 6"},
      {kReshape, MATRIX "; int64[2] -1 4", "!which has 6 elements, to [-1, 4]"},
      {kReshape, MATRIX "; int64[2] 0 -1", "!which has 6 elements"},
      {kReshape, MATRIX "; int64[2] -1 -1", "!one size may be -1"},
      {kReshape, MATRIX "; int64[3] -1 " LONGEST " " LONGEST, "!which has 6 elements"},
      {kReshape, "int8[0,3,4]; int64[3] 0 -1 2", "int8[0,6,2]"},
      {kReshape, "int8[0,3,4]; int64[2] -1 5", "int8[0,5]"},
      {kReshape, "int8[0]; int64[3] 0 " LONGEST " 2", "!no tensor can have"},
      {kSqueeze, "int8[1,2,1] 1 2", "int8[2] 1 2", WITH({"axes", Ints{0, 2}})},
      {kSqueeze, MATRIX, "!its size is not 1", WITH({"axes", Ints{0}})},
      {kExpandDims, "int8[2] 1 2", "int8[1,2,1] 1 2", WITH({"axes", Ints{0, 2}})},
      {kExpandDims, MATRIX, "!axis 1 is named twice", WITH({"axes", Ints{1, 1}})},
      {kIota, "int64[] 3", "int64[3] 0 1 2"},
      {kIota, "int64[] -3", "!cannot be negative"},
      {kTranspose, MATRIX, "int8[3,2] 1 4 2 5 3 6", WITH({"permutation", Ints{1, 0}})},
      {kTranspose, MATRIX, "!not a permutation", WITH({"permutation", Ints{1, 1}})},
      {kBroadcast, "int8[2,1] 1 2; int64[3] 2 2 2", "int8[2,2,2] 1 1 2 2 1 1 2 2"},
      {kBroadcast, MATRIX "; int64[2] 1 3", "!cannot broadcast int8[2, 3] to [1, 3]"},
      {kTile, "int8[2,2] 1 2 3 4; int64[2] 1 2", "int8[2,4] 1 2 1 2 3 4 3 4"},
      {kTile, "int8[0]; int64[1] " LONGEST, "int8[0]"},
      {kTile, "int8[2] 1 2; int64[1] " LONGEST, "!no tensor can have"},
      {kConcat, MATRIX "; int8[2,0]; int8[2,1] 7 8", "int8[2,4] 1 2 3 7 4 5 6 8", WITH({"axis", 1})},
      {kConcat, MATRIX "; int8[2,1] 7 8", "!cannot concatenate", WITH({"axis", 0})},
      {kSlice, MATRIX "; int64[2] 1 -1; int64[2] 9 -9; int64[2] 1 -1", "int8[2,2] 5 6 2 3", WITH({"axes", Ints{1, 0}})},
      {kSlice, MATRIX "; int64[1] " LONGEST "; int64[1] -" LONGEST "; int64[1] -" LONGEST, "int8[2,1] 3 6", WITH({"axes", Ints{1}})},
      {kSlice, MATRIX "; int64[1] 0; int64[1] 1; int64[1] 0", "!step cannot be 0", WITH({"axes", Ints{1}})},
      {kPad, "int8[1,2] 1 2; int64[2] 1 0; int64[2] 0 1; int8[] 9", "int8[2,3] 9 9 9 1 2 9", WITH({"mode", "constant"})},
      {kPad, "int8[0]; int64[1] 1; int64[1] 1; int8[] 9", "int8[2] 9 9", WITH({"mode", "constant"})},
      {kPad, MATRIX "; int64[2] 1 2; int64[2] 0 1", "int8[3,6] 6 5 4 5 6 5 3 2 1 2 3 2 6 5 4 5 6 5", WITH({"mode", "reflect"})},
      {kPad, "int8[2] 1 2; int64[1] 2; int64[1] 1", "int8[5] 2 1 1 2 2", WITH({"mode", "symmetric"})},
      {kPad, "int8[2] 1 2; int64[1] 2; int64[1] 1", "!too short to mirror 2", WITH({"mode", "reflect"})},
      {kPad, "int8[2] 1 2; int64[1] -1; int64[1] 1", "!cannot be negative", WITH({"mode", "reflect"})},
  };
  Check(kRows);
}

TEST(Kernels, Indexing) {
  static constexpr Row kRows[] = {
      {kGather, MATRIX "; int32[2] 2 0", "int8[2,2] 3 1 6 4", WITH({"axis", 1}, {"batch_dims", 0})},
      {kGather, MATRIX "; int64[2] 2 0", "int8[2] 3 4", WITH({"axis", 1}, {"batch_dims", 1})},
      {kGather, MATRIX "; int32[] -1", "!index -1 is not in [0, 2)", WITH({"axis", 0}, {"batch_dims", 0})},
      {kGather, MATRIX "; int32[1] 0", "!batch sizes must be equal", WITH({"axis", 1}, {"batch_dims", 1})},
      {kGatherNd, MATRIX "; int32[2,2] 1 2 0 1", "int8[2] 6 2"},
      {kGatherNd, MATRIX "; int32[1,0]", "int8[1,2,3] 1 2 3 4 5 6"},
      {kGatherNd, MATRIX "; int32[2] 0 3", "!index 3 is not in [0, 3)"},
      {kGatherNd, MATRIX "; int32[3] 0 0 0", "!too long"},
      {kScatterNd, MATRIX "; int32[2,1] 1 1; " MATRIX, MATRIX, WITH({"combine", "replace"})},
      {kScatterNd, MATRIX "; int32[2,1] 1 1; " MATRIX, "int8[2,3] 1 2 3 9 12 15", WITH({"combine", "add"})},
      {kScatterNd, "float16[2] 2 1; int32[2,1] 0 1; float16[2] 1 nan", "float16[2] 2 nan", WITH({"combine", "max"})},
      {kScatterNd, MATRIX "; int32[1] 1; int8[] 1", "!the updates must be int8[3]", WITH({"combine", "mul"})},
      {kPut, MATRIX "; int64[] 0; int8[2] 7 8", "int8[2,3] 7 8 0 4 5 6", WITH({"grow", false})},
      {kPut, "int8[1,1] 1; int64[] 2; int8[2] 7 8", "int8[3,2] 1 0 0 0 7 8", WITH({"grow", true})},
      {kPut, MATRIX "; int64[] 2; int8[2] 7 8", "!index 2 is not in [0, 2)", WITH({"grow", false})},
      {kNonZero, "bool[2,2] 0 1 1 0", "int64[2,2] 0 1 1 0"},
      {kNonZero, "bool[] 1", "int64[1,0]"},
  };
  Check(kRows);
}

TEST(Kernels, AlongAxes) {
  static constexpr Row kRows[] = {
      {kReduce, "int8[0]", "int8[] -128", WITH({"kind", "max"}, {"axes", Ints{0}})},
      {kReduce, "int8[2,2] 100 101 -3 -4", "int8[2] 100 -3", WITH({"kind", "mean"}, {"axes", Ints{1}})},
      {kReduce, "float32[2,0]", "float32[2] nan nan", WITH({"kind", "mean"}, {"axes", Ints{1}})},
      {kReduce, "bool[2,0]", "bool[2] 1 1", WITH({"kind", "all"}, {"axes", Ints{1}})},
      {kReduce, "float32[2] 1 2", "!must hold", WITH({"kind", "any"}, {"axes", Ints{0}})},  // C1
      {kArgReduce, "float32[4] nan 3 3 1", "int64[] 1", WITH({"kind", "max"}, {"axis", 0})},
      {kArgReduce, "float32[0]", "!is empty", WITH({"kind", "min"}, {"axis", 0})},  // C3
      {kCumulate, "int32[3] 2 3 4", "int32[3] 12 4 1",
       WITH({"kind", "prod"}, {"axis", 0}, {"exclusive", true}, {"reverse", true})},
      {kSoftmax, "float16[2,1] 900 900", "float16[2,1] 0.5 0.5", WITH({"axis", 0})},
      {kTopK, "float32[3] 1 nan 2; int64[] 2", "float32[2] nan 2"},
      {kTopK, "float32[1] 1; int64[] -1", "!cannot take the top -1"},  // C2
      {kUnique, "float32[5] nan 0 -0 nan 1", "float32[4] nan 0 nan 1"},
      {kSearchSorted, "int32[1,3] 1 2 2; int32[1,2] 2 0", "int64[1,2] 3 0", WITH({"right", true})},
  };
  Check(kRows);
}

// Along one spatial axis with the channels first, and with `more` attributes.
Attributes Sliding(std::initializer_list<NamedAttribute> more = {}) {
  Attributes attributes = Window{.channels_first = true, .strides = {2}}.ToAttributes();
  for (const NamedAttribute& attribute : more) attributes.Set(attribute.name, attribute.value);
  if (attributes.Has("size")) return attributes;  // A pool has no filter.
  if (!attributes.Has("groups")) attributes.Set("groups", 1);
  if (!attributes.Has("filter_layout")) attributes.Set("filter_layout", "OIW");
  return attributes;
}

#define SLIDING(...) [] { return Sliding({__VA_ARGS__}); }

TEST(Kernels, NetworksAndSignals) {
  static constexpr Row kRows[] = {
      {kMatMul, "int8[2,1,2] 1 2 100 100; int8[1,2] 1 1", "int8[2,1,1] 3 -56", WITH({"transpose_b", true})},
      {kMatMul, "float32[1,0]; float32[0,2]", "float32[1,2] 0 0"},
      {kMatMul, "float32[1,2] 1 2; float32[1,2] 1 2", "!inner sizes"},  // C3
      {kConv, "float32[1,2,4] 1 2 3 4 5 6 7 8; float32[2,2,2] 1 0 0 0 0 0 0 1; float32[2] 10 20",
       "float32[1,2,2] 11 13 26 28", SLIDING()},
      {kConv, "int32[1,2,2] 1 2 3 4; int32[2,1,2] 1 1 1 -1", "int32[1,2,1] 3 -1", SLIDING({"groups", 2})},
      {kConv, "float32[1,1,1] 1; float32[1,1,1] 1", "!strides must be at least 1", SLIDING({"strides", Ints{0}})},  // C1
      {kConv, "float32[1,1,1] 1; float32[1,1,1] 1", "!either pad_low", SLIDING({"same", true})},  // C1
      {kConv, "float32[1,2,1] 1 1; float32[1,1,1] 1", "!cannot form 2 groups", SLIDING({"groups", 2})},  // C2
      {kConv, "float32[1,2,1] 1 1; float32[1,1,1] 1", "!channels", SLIDING()},  // C3
      {kConv, "float32[1,1,1] 1; float32[1,1,2] 1 1", "!does not fit", SLIDING({"dilations", Ints{9}})},  // C4
      {kConvTranspose, "float32[1,1,2] 1 2; float32[1,2,3] 1 1 1 0 1 0; int64[1] 6; float32[2] 0 10",
       "float32[1,2,6] 1 1 3 2 2 0 10 11 10 12 10 10", SLIDING()},
      {kConvTranspose, "float32[1,1,2] 1 2; float32[1,1,1] 1; int64[1] 6", "!a convolution of the result", SLIDING()},  // C3
      {kPool, "float32[1,1,3] 1 2 4", "float32[1,1,2] 1 3",
       SLIDING({"kind", "avg"}, {"size", Ints{2}}, {"pad_low", Ints{1}})},
      {kPool, "float32[1,1,1] 1", "!smaller than the window",
       SLIDING({"kind", "max"}, {"size", Ints{1}}, {"pad_low", Ints{1}})},  // C4
      {kResize, "float32[1,2,1,2] 0 2 4 8; int64[2] 1 3", "float32[1,2,1,3] 0 1 2 4 6 8",
       WITH({"layout", "NCHW"}, {"method", "linear"}, {"coordinates", "align_corners"})},
      {kResize, "bool[1,0,1,1]; int64[2] 1 1", "!cannot resize",
       WITH({"layout", "NHWC"}, {"method", "nearest"}, {"coordinates", "asymmetric"})},  // C4
      {kFft, "complex64[2,1] 6 0 -1.5 0.8660254; int64[] 3", "float32[3,1] 1 2 3", WITH({"kind", "inverse_real"}, {"axis", 0})},
      {kFft, "complex64[1] 1 0; int64[] 3", "!bins", WITH({"kind", "inverse_real"}, {"axis", 0})},  // C4
      {kNms, "float32[3,4] 0 0 1 1 1 1 0 0 0 2 1 3; float32[3] 1 1 2; int64[] 9; float32[] 0.5; float32[] 0", "int64[2] 2 0"},
  };
  Check(kRows);
}
// clang-format on

TEST(Kernels, BroadcastsAcrossLongRows) {
  const Tensor row = EvaluateOp(kIota, {Parse("int64[] 2500")}, {}, {}).value()[0];
  const Tensor sum = EvaluateOp(kAdd, {Parse("int64[2,1] 0 2500"), row}, {}, {}).value()[0];
  EXPECT_EQ(sum.Reshaped({5000}), EvaluateOp(kIota, {Parse("int64[] 5000")}, {}, {}).value()[0]);
}

TEST(Kernels, RandomHasItsDistribution) {
  const auto draw = [](DType dtype, const char* distribution) {
    const Attributes attributes = {{"dtype", dtype}, {"distribution", distribution}};
    return EvaluateOp(kRandom, {Parse("int64[1] 4000")}, attributes, {}).value()[0];
  };
  const Tensor uniform = draw(DType::kBFloat16, "uniform");
  const Tensor normal = draw(DType::kFloat32, "normal");
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < 4000; ++i) {
    const double steps = uniform.DoubleAt(i) * 128;
    ASSERT_TRUE(steps >= 0 && steps < 128 && steps == std::floor(steps));
    sum += uniform.DoubleAt(i) + normal.DoubleAt(i);
    squares += normal.DoubleAt(i) * normal.DoubleAt(i);
  }
  EXPECT_NEAR(sum / 4000, 0.5, 0.05);
  EXPECT_NEAR(squares / 4000, 1, 0.1);
}

TEST(CoreDialect, FindsEachOfAtMostAHundredDocumentedOperators) {
  const std::vector<const OpDef*> operators = CoreDialect().Operators();
  EXPECT_LE(operators.size(), 100);
  for (const OpDef* op : operators) {
    EXPECT_EQ(CoreDialect().Find(op->name), op);
    EXPECT_TRUE(!op->doc.empty() && op->infer != nullptr) << op->name;
  }
  EXPECT_EQ(CoreDialect().Find("Add"), nullptr);
}

}  // namespace
}  // namespace inlet::core
