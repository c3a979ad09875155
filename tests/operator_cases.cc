#include "tests/operator_cases.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frontend/tensorflow/decode.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "ir/type.h"
#include "support/compare.h"

namespace inlet {
namespace {

Tensor ValueOf(const proto::NodeDef& node) {
  absl::StatusOr<Tensor> tensor = DecodeTensor(FindAttr(node, "value").tensor());
  if (tensor.ok()) tensor = tensor->Dense();
  CHECK_OK(tensor) << node.name();
  return *std::move(tensor);
}

void ReadFamily(const std::filesystem::path& path, std::map<std::string, OperatorCase>& cases) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  // A case's functions stand beside its nodes, so a file has several libraries, which merge.
  proto::GraphDef family;
  CHECK(google::protobuf::TextFormat::MergeFromString(text.str(), &family)) << path;
  for (const proto::NodeDef& node : family.node()) {
    auto [name, role] = std::pair<std::string_view, std::string_view>(
        absl::StrSplit(node.name(), absl::MaxSplits('/', 1)));
    OperatorCase& test = cases[absl::StrCat(path.stem().string(), "/", name)];
    if (test.name.empty()) {
      test.name = name;
      *test.graph.mutable_library() = family.library();
      *test.graph.mutable_versions() = family.versions();
    }
    if (role == "fails") {
      test.error = FindAttr(node, "_message").s();
    } else if (absl::ConsumePrefix(&role, "expected_")) {
      test.expected.push_back({absl::StrCat(name, ":", role), ValueOf(node)});
    } else {
      *test.graph.add_node() = node;
      if (role.starts_with("in_") || role.starts_with("fed_")) {
        test.operands.push_back(
            {std::string(node.name()), ValueOf(node), role.starts_with("fed_")});
      }
    }
  }
}

void ExpectSame(const Tensor& actual, const Tensor& expected) {
  const DType real = RealPart(expected.dtype());
  const double precision = real == DType::kFloat64 ? 1e-7 : real == DType::kFloat32 ? 1e-4 : 1e-2;
  const auto [matches, text] = Compare(actual, expected, precision);
  EXPECT_TRUE(matches) << Type::Of(actual).ToString() << ": " << text;
}

}  // namespace

ModelSignature OperatorCase::Interface(Feeding feeding) const {
  ModelSignature signature;
  for (const NamedValue& result : expected) signature.outputs.push_back({result.name});
  if (expected.empty()) signature.outputs.push_back({name});
  if (feeding == Feeding::kConstant) return signature;
  for (const NamedValue& operand : operands) {
    const bool open = feeding == Feeding::kOpenInputs && !operand.keeps_shape;
    std::vector<DimSpec> shape;
    for (int64_t size : operand.value.shape()) {
      const std::string symbol = absl::StrCat("d", signature.inputs.size(), "_", shape.size());
      shape.push_back(open ? DimSpec(symbol) : size);
    }
    signature.inputs.push_back({operand.name, shape, operand.value.dtype()});
  }
  return signature;
}

std::vector<Tensor> OperatorCase::Inputs(Feeding feeding) const {
  std::vector<Tensor> inputs;
  if (feeding == Feeding::kConstant) return inputs;
  for (const NamedValue& operand : operands) inputs.push_back(operand.value);
  return inputs;
}

void OperatorCase::ExpectResults(const std::vector<Tensor>& results) const {
  for (size_t i = 0; i < expected.size(); ++i) {
    SCOPED_TRACE(expected[i].name);
    ExpectSame(results.at(i), expected[i].value);
  }
}

std::vector<const OperatorCase*> OperatorCases() {
  static const auto* const cases = [] {
    auto* all = new std::map<std::string, OperatorCase>;
    for (const auto& file : std::filesystem::directory_iterator("testdata/ops")) {
      ReadFamily(file.path(), *all);
    }
    return all;
  }();
  std::vector<const OperatorCase*> list;
  for (const auto& [name, test] : *cases) list.push_back(&test);
  return list;
}

std::string TestName(const testing::TestParamInfo<const OperatorCase*>& info) {
  std::string name = info.param->name;
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

void PrintTo(const OperatorCase* test, std::ostream* out) { *out << test->name; }

}  // namespace inlet
