// The rules that hold for every lowering. tests/operators_test.cc checks what each one computes.

#include "ops/tf/lowering.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/tf/registry.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

using testing::HasSubstr;

INLET_TF_OP(Forgetful, "(x: T) -> (y: T) {scale: float = 1.0, ~fast: bool = false}") {
  return op.input("x");
}
INLET_TF_OP(Choosy, "(x: T) -> (y: T) {mode: string = 'UP'}") {
  return op.choice("mode", {"UP", "DOWN"}) == "UP" ? op.Ceil(op.input("x"))
                                                   : op.Floor(op.input("x"));
}
INLET_TF_OP(WrongDType, "(x: T) -> (y: bool)") { return op.input("x"); }
INLET_TF_OP(TooFew, "(x: T) -> (y: T, z: T)") { return op.input("x"); }
INLET_TF_OP(OnlyFirst, "(x: T) -> (y: T, z: T)") { return {op.input("x"), Value()}; }
INLET_TF_OP(NeedsConstant, "(x: T) -> (y: T)") {
  return op.Scalar(op.constant_int("x"), op.result_dtype());
}

struct Lowered {
  std::string error;
  int64_t nodes = 0;
};

// Lowers one node whose operands are `constants` and then an input, of which result `read` is used.
Lowered Lower(std::string_view name, Attributes attributes, const Type& input, int read = 0,
              const std::vector<Tensor>& constants = {}) {
  const Operator& op = *FindOperator(name);
  Module tf(Level::kTf), core(Level::kCore, tf.shared_context());
  const auto may_fold = [](const std::string&) { return true; };
  Store store(core, may_fold);
  Lowering lowering(core, store);
  std::vector<Object> objects;
  for (const Tensor& constant : constants) objects.emplace_back(lowering.Const(constant));
  objects.emplace_back(core.AddInput("x", input));
  Values operands;
  DTypeList dtypes;
  for (const Object& object : objects) {
    operands.push_back(tf.AddInput("x", object.value.type()));
    dtypes.push_back(object.value.dtype());
  }
  op.signature.Complete(attributes, dtypes);
  Builder builder(tf);
  const Values results = builder.Apply(op, operands, attributes);
  if (!builder.ok()) return {std::string(builder.status().message())};
  tf.SetOutputs({"y"}, {results[read]});
  lowering.Lower(*results[0].node(), objects);
  return {std::string(lowering.status().message()), core.node_id_limit()};
}

Type Floats(int64_t count = 2) { return {DType::kFloat32, {count}}; }

TEST(Lowering, RefusesAnAttributeThatItDidNotReadUnlessThatCannotMatter) {
  EXPECT_EQ(Lower("Forgetful", {{"scale", 1.0}, {"fast", true}}, Floats()).error, "");
  EXPECT_EQ(Lower("Forgetful", {{"scale", 2.0}}, Floats()).error,
            "this value of attribute 'scale' is not supported");
}

TEST(Lowering, ListsTheChoicesOfAnAttribute) {
  EXPECT_EQ(Lower("Choosy", {{"mode", "DOWN"}}, Floats()).error, "");
  EXPECT_THAT(Lower("Choosy", {{"mode", "LEFT"}}, Floats()).error, HasSubstr("one of UP, DOWN"));
}

TEST(Lowering, HoldsResultsAgainstTheSignature) {
  EXPECT_THAT(Lower("WrongDType", {}, Floats()).error, HasSubstr("should be bool, but is float32"));
  EXPECT_THAT(Lower("TooFew", {}, Floats()).error, HasSubstr("should have 2 results, but has 1"));
  EXPECT_EQ(Lower("OnlyFirst", {}, Floats(), /*read=*/0).error, "");
  EXPECT_THAT(Lower("OnlyFirst", {}, Floats(), /*read=*/1).error, HasSubstr("result 1 is not"));
}

TEST(Lowering, NamesAnOperandThatMustBeConstant) {
  EXPECT_THAT(Lower("NeedsConstant", {}, Type::Scalar(DType::kInt32)).error, HasSubstr("constant"));
}

TEST(Lowering, SignatureIsTheTypeRuleOfItsNodes) {
  EXPECT_THAT(Lower("Forgetful", {{"T", DType::kInt32}}, Floats()).error,
              HasSubstr("input 'x' must be int32, but is float32"));
}

TEST(Lowering, BuildsOnlyThePartsOfAHugeSplitThatAreRead) {
  constexpr int kParts = 100'000;
  const Tensor axis = Tensor::FromInts(DType::kInt32, {}, {0});
  for (const Lowered& lowered : {Lower("Split", {{"num_split", kParts}}, Floats(kParts), 7, {axis}),
                                 Lower("Unpack", {{"num", kParts}}, Floats(kParts), 7)}) {
    EXPECT_EQ(lowered.error, "");
    EXPECT_LT(lowered.nodes, 20);
  }
}

}  // namespace
}  // namespace inlet::tf
