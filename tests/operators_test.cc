// Runs every operator case in the evaluator, and checks its values and its stated types.

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ops/composite/composite.h"
#include "ops/tf/registry.h"
#include "tests/operator_cases.h"

namespace inlet {
namespace {

// A symbol has the size at which it is first seen, and each expression must agree with that.
class StatedSizes {
 public:
  void Check(const Type& stated, const Tensor& actual) {
    EXPECT_EQ(DTypeName(stated.dtype()), DTypeName(actual.dtype()));
    if (!stated.has_rank()) return;
    ASSERT_EQ(stated.rank(), actual.rank());
    for (int axis = 0; axis < actual.rank(); ++axis) {
      const Dim dim = stated.dim(axis);
      if (dim.is_symbol()) sizes_.try_emplace(dim, actual.dim(axis));
      const Dim size = dim.Substitute([&](Dim symbol) { return SizeOf(symbol); });
      if (!size.is_static()) continue;
      EXPECT_EQ(size.value(), actual.dim(axis)) << stated.ToString();
    }
  }

 private:
  Dim SizeOf(Dim symbol) const {
    const auto found = sizes_.find(symbol);
    return found != sizes_.end() ? found->second : symbol;
  }

  absl::flat_hash_map<Dim, Dim> sizes_;
};

// No pass may spoil a composite, or a back end would no longer get it by its name.
void ExpectDefinedComposites(const Module& module) {
  module.main().Walk([](const Node& node) {
    EXPECT_EQ(composite::DefinitionOf(node) != nullptr, node.Is(core::kComposite))
        << node.Describe() << ": " << composite::CheckUse(node);
  });
}

absl::Status LoadRunAndCompare(const OperatorCase& test, Feeding feeding) {
  const ModelSignature signature = test.Interface(feeding);
  const std::vector<Tensor> inputs = test.Inputs(feeding);
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                         Frontend({.verify_each_pass = true}).Load(test.graph, signature));
  ExpectDefinedComposites(*module);
  INLET_ASSIGN_OR_RETURN(const std::vector<Tensor> results, Evaluator(*module).Run(inputs));
  StatedSizes sizes;
  for (size_t i = 0; i < inputs.size(); ++i) sizes.Check(module->inputs()[i].type(), inputs[i]);
  for (size_t i = 0; i < test.expected.size(); ++i) {
    sizes.Check(module->outputs()[i].type(), test.expected[i].value);
  }
  test.ExpectResults(results);
  return absl::OkStatus();
}

void ExpectTensorFlowsResult(const OperatorCase& test, Feeding feeding) {
  ASSERT_NE(test.expected.empty(), test.error.empty()) << "a case has either values or an error";
  const absl::Status status = LoadRunAndCompare(test, feeding);
  EXPECT_EQ(status.ok(), test.error.empty()) << status;
  EXPECT_THAT(status.message(), testing::HasSubstr(test.error));
}

using OperatorTest = testing::TestWithParam<const OperatorCase*>;

TEST_P(OperatorTest, OnConstants) { ExpectTensorFlowsResult(*GetParam(), Feeding::kConstant); }
TEST_P(OperatorTest, OnInputs) { ExpectTensorFlowsResult(*GetParam(), Feeding::kStaticInputs); }
TEST_P(OperatorTest, OnUnknownSizes) { ExpectTensorFlowsResult(*GetParam(), Feeding::kOpenInputs); }

INSTANTIATE_TEST_SUITE_P(, OperatorTest, testing::ValuesIn(OperatorCases()), TestName);

TEST(OperatorsTest, EveryOperatorHasACase) {
  std::set<std::string> untested;
  for (const tf::Operator* op : tf::AllOperators()) untested.emplace(op->name);
  const auto cross_off = [&](const auto& nodes) {
    for (const proto::NodeDef& node : nodes) untested.erase(std::string(node.op()));
  };
  for (const OperatorCase* test : OperatorCases()) {
    cross_off(test->graph.node());
    for (const auto& function : test->graph.library().function()) cross_off(function.node_def());
  }
  EXPECT_EQ(absl::StrJoin(untested, " "), "") << "see docs/adding-an-operator.md";
}

}  // namespace
}  // namespace inlet
