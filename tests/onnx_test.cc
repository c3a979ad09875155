// Exports every operator case to ONNX, and checks what onnxruntime computes.

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/frontend.h"
#include "gtest/gtest.h"
#include "ir/status.h"
#include "ops/host/numeric.h"
#include "tests/onnxruntime.h"
#include "tests/operator_cases.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

// The real (0) or imaginary (1) parts.
Tensor PartOf(const Tensor& complex, int part) {
  Tensor parts = *Tensor::Allocate(RealPart(complex.dtype()), complex.shape());
  const int size = ByteSize(parts.dtype());
  for (int64_t i = 0; i < parts.size(); ++i) {
    std::memcpy(parts.mutable_bytes() + i * size, &complex.bytes()[(2 * i + part) * size], size);
  }
  return parts;
}

void Define(proto::NodeDef& node, const std::string& name, std::string_view op,
            const std::vector<std::string>& inputs) {
  node.Clear();
  node.set_name(name);
  node.set_op(op);
  for (const std::string& input : inputs) node.add_input(input);
}

// onnxruntime takes and gives no complex tensors, so this makes each into two real ones.
OperatorCase WithRealInterface(const OperatorCase& test) {
  OperatorCase real = {.name = test.name, .graph = test.graph};
  for (const OperatorCase::NamedValue& operand : test.operands) {
    if (operand.value.dtype() != DType::kComplex64) {
      real.operands.push_back(operand);
      continue;
    }
    const std::vector<std::string> names = {operand.name + "/real", operand.name + "/imag"};
    for (proto::NodeDef& node : *real.graph.mutable_node()) {
      if (node.name() == operand.name) Define(node, operand.name, "Complex", names);
    }
    for (int part : {0, 1}) {
      Define(*real.graph.add_node(), names[part], "Imag", {operand.name});
      real.operands.push_back({names[part], PartOf(operand.value, part), operand.keeps_shape});
    }
  }
  for (const OperatorCase::NamedValue& result : test.expected) {
    if (result.value.dtype() != DType::kComplex64) {
      real.expected.push_back(result);
      continue;
    }
    for (int part : {0, 1}) {
      const std::string name = absl::StrCat("part_", real.expected.size());
      Define(*real.graph.add_node(), name, part == 0 ? "Real" : "Imag", {result.name});
      real.expected.push_back({name, PartOf(result.value, part)});
    }
  }
  return real;
}

absl::StatusOr<std::string> Exported(const OperatorCase& test, Feeding feeding, int opset) {
  const Frontend frontend({.optimize = true, .layout = Layout::kNchw});
  INLET_ASSIGN_OR_RETURN(const auto module, frontend.Load(test.graph, test.Interface(feeding)));
  MemorySink sink;
  INLET_RETURN_IF_ERROR(onnx::OnnxExporter({.target = {opset}}).Export(*module, sink));
  return sink.bytes();
}

// Whether the export was refused for one of the host's searches and iterations, which ONNX lacks.
bool LacksAlgorithm(const absl::Status& status) {
  return std::ranges::any_of(
      std::array{&host::kCtcBeamSearch, &host::kCtcLoss, &host::kEditDistance, &host::kEigh,
                 &host::kMatrixSqrt, &host::kQr, &host::kSortKeys, &host::kSpecial, &host::kSvd,
                 &host::kTridiagonalSolve},
      [&](const OpDef* op) { return absl::StrContains(status.message(), op->FullName()); });
}

void ExpectTensorFlowsResult(const OperatorCase& original, Feeding feeding, int opset = 0) {
  const OperatorCase test = WithRealInterface(original);
  const absl::StatusOr<std::string> model = Exported(test, feeding, opset);
  // An old opset may lack an operator, and then the one that the refusal names must work.
  for (const Hint& hint : Diagnostic::Of(model.status()).hints()) {
    // ONNX lacks most work for a host, and the cases say by their names what it has.
    if (hint.option == Option::kPart && !test.name.ends_with("portable")) {
      GTEST_SKIP() << model.status().message();
    }
    if (hint.option != Option::kOpset) continue;
    return ExpectTensorFlowsResult(original, feeding, std::stoi(*hint.value));
  }
  if (LacksAlgorithm(model.status())) GTEST_SKIP() << model.status().message();
  ASSERT_TRUE(model.ok()) << model.status();
  const auto results = RunInOnnxRuntime(*model, test.Inputs(feeding));
  ASSERT_TRUE(results.ok()) << results.status();
  test.ExpectResults(*results);
}

std::vector<const OperatorCase*> CasesWithResults() {
  std::vector<const OperatorCase*> cases = OperatorCases();
  std::erase_if(cases, [](const OperatorCase* test) { return test->expected.empty(); });
  return cases;
}

using OnnxTest = testing::TestWithParam<const OperatorCase*>;

TEST_P(OnnxTest, OnInputs) { ExpectTensorFlowsResult(*GetParam(), Feeding::kStaticInputs); }
TEST_P(OnnxTest, OnUnknownSizes) { ExpectTensorFlowsResult(*GetParam(), Feeding::kOpenInputs); }
TEST_P(OnnxTest, InTheOldestOpset) {
  ExpectTensorFlowsResult(*GetParam(), Feeding::kOpenInputs, onnx::kOldestOpset);
}
TEST_P(OnnxTest, InTheNewestOpset) {
  ExpectTensorFlowsResult(*GetParam(), Feeding::kStaticInputs, onnx::kNewestOpset);
}

INSTANTIATE_TEST_SUITE_P(, OnnxTest, testing::ValuesIn(CasesWithResults()), TestName);

}  // namespace
}  // namespace inlet
