// Files that pass the verifier, but that no converter writes. tests/tflite_test.cc has sound ones.

#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "frontend/tflite/model.h"
#include "frontend/tflite/schema_generated.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace inlet::tflite {
namespace {

using flatbuffers::Offset;
using schema::BuiltinOperator;
using testing::HasSubstr;
using Indices = std::vector<int32_t>;

class TfliteDamage : public testing::Test {
 protected:
  // A float32 scalar.
  Offset<schema::Tensor> Scalar(bool is_state = false) {
    schema::TensorBuilder tensor(file_);
    tensor.add_is_variable(is_state);
    return tensor.Finish();
  }

  Offset<schema::Operator> Op(BuiltinOperator code, const Indices& inputs, const Indices& outputs,
                              schema::BuiltinOptions type = {}, Offset<void> options = {}) {
    codes_.push_back(schema::CreateOperatorCode(file_, 0, 0, 1, code));
    return schema::CreateOperatorDirect(file_, codes_.size() - 1, &inputs, &outputs, type, options);
  }

  void AddSubgraph(const std::vector<Offset<schema::Tensor>>& tensors, const Indices& inputs,
                   const Indices& outputs, const std::vector<Offset<schema::Operator>>& operators) {
    subgraphs_.push_back(
        schema::CreateSubGraphDirect(file_, &tensors, &inputs, &outputs, &operators));
  }

  // `data` becomes buffer 1.
  std::string Error(const std::vector<uint8_t>& data = {0}) {
    const std::vector<Offset<schema::Buffer>> buffers = {schema::CreateBuffer(file_),
                                                         schema::CreateBufferDirect(file_, &data)};
    schema::FinishModelBuffer(
        file_, schema::CreateModelDirect(file_, 3, &codes_, &subgraphs_, nullptr, &buffers));
    const std::string bytes(reinterpret_cast<const char*>(file_.GetBufferPointer()),
                            file_.GetSize());
    return std::string(Frontend().LoadBytes(bytes).status().message());
  }

  flatbuffers::FlatBufferBuilder file_;
  std::vector<Offset<schema::OperatorCode>> codes_;
  std::vector<Offset<schema::SubGraph>> subgraphs_;
};

TEST_F(TfliteDamage, ASparseConstantHoldsNoBools) {
  const Indices shape = {1}, order = {0};
  const std::vector<Offset<schema::DimensionMetadata>> levels = {
      schema::CreateDimensionMetadata(file_, schema::DimensionType::DENSE, 1)};
  const auto sparsity = schema::CreateSparsityParametersDirect(file_, &order, nullptr, &levels);
  AddSubgraph({schema::CreateTensorDirect(file_, &shape, schema::TensorType::BOOL, 1, "flag", 0,
                                          false, sparsity)},
              {}, {0}, {});
  EXPECT_THAT(Error({7}), HasSubstr("a sparse constant of this type"));
}

TEST_F(TfliteDamage, CallOnceUsesNoRecurrentState) {
  AddSubgraph({Scalar()}, {0}, {0},
              {Op(BuiltinOperator::CALL_ONCE, {}, {}, schema::BuiltinOptions::CallOnceOptions,
                  schema::CreateCallOnceOptions(file_, 1).Union())});
  AddSubgraph({Scalar(/*is_state=*/true), Scalar()}, {}, {}, {Op(BuiltinOperator::ABS, {0}, {1})});
  EXPECT_THAT(Error(), HasSubstr("may not use the state"));
}

TEST_F(TfliteDamage, AResourceHasNoValue) {
  AddSubgraph({Scalar(/*is_state=*/true), Scalar(), Scalar()}, {2}, {2},
              {Op(BuiltinOperator::VAR_HANDLE, {}, {0}), Op(BuiltinOperator::VAR_HANDLE, {}, {1}),
               Op(BuiltinOperator::ASSIGN_VARIABLE, {0, 1}, {})});
  EXPECT_THAT(Error(), HasSubstr("both a tensor and a resource"));
}

TEST_F(TfliteDamage, AKeyEndsWithItsOptions) {
  // A FlexBuffer of one entry, whose key starts at the first byte and meets no zero.
  constexpr std::string_view kOptions = "a\1\2\1\1\1\7\4\2\x24\1";
  const OperatorCode code = {.is_custom = true};
  const absl::StatusOr<Attributes> options = OptionsOf({.code = &code, .custom_options = kOptions});
  ASSERT_TRUE(options.ok() && options->Has(kOptions));
  EXPECT_EQ((*options)[kOptions].i(), 7);
}

}  // namespace
}  // namespace inlet::tflite
