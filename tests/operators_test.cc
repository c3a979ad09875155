// Runs every case of testdata/ops/*.pbtxt. The case NAME is a group of nodes:
//
//   NAME             gives the results.
//   NAME/in_N        is a Const that is also tried as an input of unknown dimensions.
//   NAME/fed_N       is a Const that is also tried as an input of its own shape.
//   NAME/expected_N  is a Const with TensorFlow's value for NAME:N. Or else
//   NAME/fails       has, in the attribute "_message", a part of the error that must come.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "frontend/frontend.h"
#include "frontend/tensorflow/decode.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ops/tf/registry.h"
#include "proto/graph.pb.h"

namespace inlet {
namespace {

struct Operand {
  std::string name;
  Tensor value;
  bool keeps_shape;
};

struct Case {
  std::string name;
  proto::GraphDef graph;
  std::vector<Operand> operands;
  std::map<int, Tensor> expected;
  std::string error;
};

void PrintTo(const Case* test, std::ostream* out) { *out << test->name; }

Tensor ValueOf(const proto::NodeDef& node) {
  absl::StatusOr<Tensor> tensor = DecodeTensor(FindAttr(node, "value").tensor());
  if (tensor.ok()) tensor = tensor->Dense();
  CHECK_OK(tensor) << node.name();
  return *std::move(tensor);
}

void ReadFamily(const std::filesystem::path& path, std::map<std::string, Case>& cases) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  proto::GraphDef family;
  CHECK(google::protobuf::TextFormat::ParseFromString(text.str(), &family)) << path;
  for (const proto::NodeDef& node : family.node()) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(node.name(), absl::MaxSplits('/', 1));
    const auto& [name, role] = parts;
    Case& test = cases[absl::StrCat(path.stem().string(), "/", name)];
    if (test.name.empty()) {
      test.name = name;
      *test.graph.mutable_library() = family.library();
      *test.graph.mutable_versions() = family.versions();
    }
    if (role == "fails") {
      test.error = FindAttr(node, "_message").s();
    } else if (role.starts_with("expected_")) {
      test.expected[std::stoi(role.substr(role.find('_') + 1))] = ValueOf(node);
    } else {
      *test.graph.add_node() = node;
      if (role.starts_with("in_") || role.starts_with("fed_")) {
        test.operands.push_back(
            {std::string(node.name()), ValueOf(node), role.starts_with("fed_")});
      }
    }
  }
}

std::vector<const Case*> AllCases() {
  static const auto* const cases = [] {
    auto* all = new std::map<std::string, Case>;
    for (const auto& file : std::filesystem::directory_iterator("testdata/ops")) {
      ReadFamily(file.path(), *all);
    }
    return all;
  }();
  std::vector<const Case*> list;
  for (const auto& [name, test] : *cases) list.push_back(&test);
  return list;
}

// Complex numbers give two parts each.
std::vector<double> PartsOf(const Tensor& tensor) {
  const int64_t count = tensor.size() * (IsComplex(tensor.dtype()) ? 2 : 1);
  const Tensor flat = *Tensor::View(RealPart(tensor.dtype()), {count}, tensor.bytes(), nullptr);
  std::vector<double> parts(count);
  for (int64_t i = 0; i < count; ++i) parts[i] = flat.DoubleAt(i);
  return parts;
}

void ExpectSame(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(DTypeName(actual.dtype()), DTypeName(expected.dtype()));
  ASSERT_EQ(actual.shape(), expected.shape());
  const DType real = RealPart(expected.dtype());
  if (!IsFloat(real)) {
    EXPECT_EQ(actual.ToInts(), expected.ToInts());
    return;
  }
  const double precision = real == DType::kFloat64 ? 1e-7 : real == DType::kFloat32 ? 1e-4 : 1e-2;
  const std::vector<double> got = PartsOf(actual), wanted = PartsOf(expected);
  double largest = 0;
  for (double part : wanted) largest = std::max(largest, std::isfinite(part) ? std::abs(part) : 0);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const double tolerance =
        std::isfinite(wanted[i]) ? precision * (std::abs(wanted[i]) + largest / 10) : 0;
    ASSERT_THAT(got[i], testing::NanSensitiveDoubleNear(wanted[i], tolerance)) << "element " << i;
  }
}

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
      if (size.is_static()) EXPECT_EQ(size.value(), actual.dim(axis)) << stated.ToString();
    }
  }

 private:
  Dim SizeOf(Dim symbol) const {
    const auto found = sizes_.find(symbol);
    return found != sizes_.end() ? found->second : symbol;
  }

  absl::flat_hash_map<Dim, Dim> sizes_;
};

enum class Operands : uint8_t { kConstant, kStaticInputs, kOpenInputs };

absl::Status LoadRunAndCompare(const Case& test, Operands operands) {
  ModelSignature signature;
  std::vector<Tensor> inputs;
  for (const Operand& operand : test.operands) {
    if (operands == Operands::kConstant) break;
    const bool open = operands == Operands::kOpenInputs && !operand.keeps_shape;
    std::vector<DimSpec> shape;
    for (int64_t size : operand.value.shape()) {
      shape.push_back(open ? DimSpec(absl::StrCat("d", inputs.size(), "_", shape.size())) : size);
    }
    signature.inputs.push_back({operand.name, shape, operand.value.dtype()});
    inputs.push_back(operand.value);
  }
  for (const auto& [index, value] : test.expected) {
    signature.outputs.push_back({absl::StrCat(test.name, ":", index)});
  }
  if (test.expected.empty()) signature.outputs.push_back({test.name});

  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Module> module,
                         Frontend({.verify_each_pass = true}).Load(test.graph, signature));
  INLET_ASSIGN_OR_RETURN(const std::vector<Tensor> results, Evaluator(*module).Run(inputs));
  StatedSizes sizes;
  for (size_t i = 0; i < inputs.size(); ++i) sizes.Check(module->inputs()[i].type(), inputs[i]);
  size_t i = 0;
  for (const auto& [index, value] : test.expected) {
    SCOPED_TRACE(absl::StrCat("result ", index));
    ExpectSame(results[i], value);
    sizes.Check(module->outputs()[i++].type(), value);
  }
  return absl::OkStatus();
}

void ExpectTensorFlowsResult(const Case& test, Operands operands) {
  ASSERT_NE(test.expected.empty(), test.error.empty()) << "a case has either values or an error";
  const absl::Status status = LoadRunAndCompare(test, operands);
  EXPECT_EQ(status.ok(), test.error.empty()) << status;
  EXPECT_THAT(status.message(), testing::HasSubstr(test.error));
}

using OperatorTest = testing::TestWithParam<const Case*>;

TEST_P(OperatorTest, OnConstants) { ExpectTensorFlowsResult(*GetParam(), Operands::kConstant); }
TEST_P(OperatorTest, OnInputs) { ExpectTensorFlowsResult(*GetParam(), Operands::kStaticInputs); }
TEST_P(OperatorTest, OnUnknownSizes) {
  ExpectTensorFlowsResult(*GetParam(), Operands::kOpenInputs);
}

INSTANTIATE_TEST_SUITE_P(, OperatorTest, testing::ValuesIn(AllCases()), [](const auto& info) {
  std::string name = info.param->name;
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
});

TEST(OperatorsTest, EveryOperatorHasACase) {
  std::set<std::string> untested;
  for (const tf::Operator* op : tf::AllOperators()) untested.emplace(op->name);
  const auto cross_off = [&](const auto& nodes) {
    for (const proto::NodeDef& node : nodes) untested.erase(std::string(node.op()));
  };
  for (const Case* test : AllCases()) {
    cross_off(test->graph.node());
    for (const auto& function : test->graph.library().function()) cross_off(function.node_def());
  }
  EXPECT_EQ(absl::StrJoin(untested, " "), "") << "see docs/adding-an-operator.md";
}

}  // namespace
}  // namespace inlet
