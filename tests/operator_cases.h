#ifndef INLET_TESTS_OPERATOR_CASES_H_
#define INLET_TESTS_OPERATOR_CASES_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "frontend/model_signature.h"
#include "gtest/gtest.h"
#include "ir/tensor.h"
#include "proto/graph.pb.h"

namespace inlet {

// How a case's operands reach the model.
enum class Feeding : uint8_t { kConstant, kStaticInputs, kOpenInputs };

// A case of testdata/ops/*.pbtxt, which testdata/generate writes. The case NAME is a group of
// nodes:
//
//   NAME             gives the results.
//   NAME/in_N        is a Const that is also tried as an input of unknown dimensions.
//   NAME/fed_N       is a Const that is also tried as an input of its own shape.
//   NAME/expected_N  is a Const with TensorFlow's value for NAME:N. Or else
//   NAME/fails       has, in the attribute "_message", a part of the error that must come.
struct OperatorCase {
  struct NamedValue {
    std::string name;
    Tensor value;
    bool keeps_shape = false;
  };

  std::string name;
  proto::GraphDef graph;
  std::vector<NamedValue> operands;
  std::vector<NamedValue> expected;
  std::string error;

  ModelSignature Interface(Feeding feeding) const;
  std::vector<Tensor> Inputs(Feeding feeding) const;
  // Fails the running test unless these are TensorFlow's results, up to rounding.
  void ExpectResults(const std::vector<Tensor>& results) const;
};

std::vector<const OperatorCase*> OperatorCases();

std::string TestName(const testing::TestParamInfo<const OperatorCase*>& info);
void PrintTo(const OperatorCase* test, std::ostream* out);

}  // namespace inlet

#endif  // INLET_TESTS_OPERATOR_CASES_H_
