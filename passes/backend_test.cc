#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "ir/evaluator.h"
#include "passes/backend/legality.h"
#include "passes/backend/loops.h"
#include "passes/backend/static_shapes.h"
#include "passes/inference/type_inference.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kNested = R"(
    input "x" %x: float16[2]
    %y = composite(%x, name="outer") body(%a) {
      %b = composite(%a, name="inner") body(%c) {
        %d = exp(%c) from "first"
        %e = exp(%d) from "second"
        yield %e
      }
      %f = neg(%b)
      yield %f
    }
    output %y)";

TEST(Legalize, ExpandsOnlyWhatTheTargetLacks) {
  const auto module = ParseCore(kNested);
  EXPECT_EQ(Legalize(*module, {.composites = {"outer"}}), absl::OkStatus());
  EXPECT_EQ(Legalize(*module, {.operators = {"neg"}, .composites = {"inner"}}), absl::OkStatus());
  EXPECT_EQ(Outline(module->main()), "inner neg");
}

TEST(Legalize, ReportsEverythingByOrigin) {
  const absl::Status status =
      Legalize(*ParseCore(kNested), {.operators = {"neg"}, .dtypes = {DType::kFloat32}});
  EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(status.message(), AllOf(HasSubstr("operator exp: node 'first' (exp) and 1 more"),
                                      HasSubstr("dtype float16: input 'x'")));
}

TEST(RequireStatic, NamesCausesAndNotConsequences) {
  EXPECT_EQ(RequireStatic(*ParseCore(kNested)), absl::OkStatus());
  const absl::Status status = RequireStatic(*ParseCore(R"(
      input "image" %x: float32[batch, 3]
      input "mask" %mask: bool[3]
      %y = concat(%x, %x, axis=0) from "twice"
      %z = non_zero(%mask) from "where"
      output %y
      output %z)"));
  EXPECT_THAT(status.message(), AllOf(HasSubstr("input 'image' is float32[batch, 3]"),
                                      HasSubstr("node 'where'"), Not(HasSubstr("twice"))));
}

// As TensorFlow writes it: one counter for the time, and one against the most iterations.
std::unique_ptr<Module> Scan(std::string_view step, std::string_view row) {
  return ParseCore(absl::StrCat(R"(
      input %x: float32[time, 2]
      %zero = const int64[] {0}
      %one = const int64[] {1}
      %most = const int64[] {7}
      %step = const int64[] )",
                                step, R"(
      %shape = shape(%x)
      %length = gather(%shape, %zero, axis=0, batch_dims=0)
      %trips, %last, %y = while(%zero, %zero, %x) condition(%i: int64[], %j: int64[], %a) {
        %before_end = lt(%i, %length)
        %before_most = lt(%j, %most)
        %more = and(%before_end, %before_most)
        yield %more
      } body(%k: int64[], %l: int64[], %buffer) {
        %row = gather()",
                                row, R"(, %k, axis=0, batch_dims=0)
        %filled = put(%buffer, %k, %row, grow=false)
        %next = add(%k, %one)
        %further = add(%l, %step)
        yield %next, %further, %filled
      }
      output %trips)"));
}

TEST(Loops, TripCountIsWhatTheLoopRuns) {
  const auto module = Scan("{2}", "%x");
  Node& loop = *module->main().last();
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  ASSERT_TRUE(counted.has_value());
  const CountedLoop known = counted.value_or(CountedLoop());
  EXPECT_EQ(known.trips, Min(module->inputs()[0].dim(0), 4));
  core::Builder builder(*module);
  builder.MoveBefore(loop);
  module->SetOutputs({"ran", "counted"}, {loop.result(0), BuildTripCount(builder, known)});
  for (const int64_t time : {0, 3, 9}) {
    const auto results = Evaluator(*module).Run({*Tensor::Allocate(DType::kFloat32, {time, 2})});
    ASSERT_TRUE(results.ok()) << results.status();
    EXPECT_EQ((*results)[0].IntAt(0), (*results)[1].IntAt(0));
  }
  EXPECT_FALSE(AsCountedLoop(*Scan("{0}", "%x")->main().last()).has_value());
}

TEST(Loops, AStackedResultIsNotRead) {
  const auto module = Scan("{1}", "%x");
  const std::vector<StackedResult> stacked = StackedResults(*module->main().last());
  ASSERT_EQ(stacked.size(), 1);
  EXPECT_EQ(stacked[0].index, 2);
  EXPECT_TRUE(StackedResults(*Scan("{1}", "%buffer")->main().last()).empty());
}

constinit const OpDef kTwice = {.dialect = "outside", .name = "twice"};

class OutsideRule : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.dialect == "outside"; }
  absl::StatusOr<Types> Infer(const Node& node) const override {
    return Types{Type(node.operand(0).dtype(), {2 * node.operand(0).dim(0)})};
  }
};

TEST(TypeInference, KeepsEveryDTypeThroughAnOutsideDialect) {
  for (int i = static_cast<int>(DType::kBool); i <= static_cast<int>(DType::kComplex128); ++i) {
    const auto dtype = static_cast<DType>(i);
    Module module(Level::kCore);
    const Dim n = module.context().symbols().Named("n");
    const Value x = module.AddInput("x", Type(dtype, {n}));
    const Value twice = module.AddNode(module.main(), nullptr, kTwice, {x}, {}, {Type()})->result();
    const Node* joined =
        module.AddNode(module.main(), nullptr, core::kConcat, {twice, x}, {{"axis", 0}}, {Type()});

    TypeInference inference;
    EXPECT_THAT(inference.Run(module).message(), HasSubstr("'outside'"));
    const OutsideRule rule;
    inference.AddRule(rule);
    ASSERT_EQ(inference.Run(module), absl::OkStatus());
    EXPECT_EQ(joined->result().type(), Type(dtype, {3 * n}));

    twice.set_type(Type::Scalar(dtype));
    EXPECT_THAT(inference.Run(module).message(), HasSubstr("is stated as"));
  }
}

}  // namespace
}  // namespace inlet
