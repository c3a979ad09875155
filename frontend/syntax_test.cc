// Names, signatures and messages, each on its own.

#include "frontend/tensor_name.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/test_util.h"
#include "support/suggest.h"

namespace inlet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(TensorNameTest, ReadsEachForm) {
  EXPECT_EQ(*TensorName::Parse("a/b"), (TensorName{"a/b", 0}));
  EXPECT_EQ(*TensorName::Parse("a/b:12"), (TensorName{"a/b", 12}));
  EXPECT_EQ(TensorName::Parse("\xff")->ToString(), "\xff:0");
  EXPECT_TRUE(TensorName::Parse("^a")->is_control());
  EXPECT_EQ(TensorName::Parse("^a")->ToString(), "^a");
  for (const char* bad : {"", ":0", "a:", "a:x", "a:-1", "a:0:1", "^", "^a:0", "a:99999999999"}) {
    EXPECT_FALSE(TensorName::Parse(bad).ok()) << bad;
  }
}

TEST(ModelSignatureTest, ReadsTensorSpecs) {
  const auto specs = *ParseTensorSpecs("x:0[1, 224],mask[batch,?], y[]=int32,z=bool");
  ASSERT_EQ(specs.size(), 4);
  EXPECT_EQ(specs[0].name, "x:0");
  EXPECT_THAT(*specs[0].shape, ElementsAre(DimSpec(1), DimSpec(224)));
  EXPECT_THAT(*specs[1].shape, ElementsAre(DimSpec("batch"), DimSpec(kAnySize)));
  EXPECT_THAT(*specs[2].shape, ElementsAre());
  EXPECT_EQ(specs[2].dtype, DType::kInt32);
  EXPECT_FALSE(specs[3].shape);
  EXPECT_TRUE(ParseTensorSpecs("")->empty());
  for (const char* bad : {"x[1", "x]", "x[1,]", "x[-2]", "x[1.5]", "[1]", "x,,y", "x[1][2]",
                          "x=resource", "x=real", "x[99999999999999999999]"}) {
    EXPECT_FALSE(ParseTensorSpecs(bad).ok()) << bad;
  }
}

TEST(ModelSignatureTest, ReadsPinnedTensors) {
  const auto pinned = *ParsePinnedTensors("train=false, size:0=[1, 2]");
  ASSERT_EQ(pinned.size(), 2);
  EXPECT_EQ(pinned[1].name, "size:0");
  EXPECT_EQ(pinned[1].value, "[1, 2]");
  for (const char* bad : {"x", "x=", "=1"}) EXPECT_FALSE(ParsePinnedTensors(bad).ok()) << bad;
}

TEST(SuggestTest, FindsOnlyWhatIsClose) {
  const std::vector<std::string> names = {"image", "result", "results", "head/Softmax"};
  EXPECT_EQ(DidYouMean("imgae", names), "; did you mean 'image'?");
  EXPECT_EQ(DidYouMean("RESULT", names), "; did you mean 'result'?");
  EXPECT_EQ(DidYouMean("softmax", names), "; did you mean 'head/Softmax'?");
  EXPECT_EQ(DidYouMean("logits", names), "");
}

std::string Decoded(const std::string& dtype, const Ints& shape, const std::string& values) {
  const auto tensor = DecodeTensor(FromText<proto::TensorProto>(
      absl::StrCat("dtype: ", dtype, " tensor_shape { ", DimsText(shape), "} ", values)));
  if (!tensor.ok()) return std::string(tensor.status().message());
  return absl::StrCat(tensor->dtype(), tensor->is_splat() ? " splat " : " ", ElementsOf(*tensor));
}

TEST(DecodeTest, ReadsEveryEncodingOfATensor) {
  EXPECT_EQ(Decoded("DT_FLOAT", {4}, "float_val: [1, 2]"), "float32 1 2 2 2");
  EXPECT_EQ(Decoded("DT_FLOAT", {2}, "float_val: 3"), "float32 splat 3 3");
  EXPECT_EQ(Decoded("DT_INT64", {2}, ""), "int64 splat 0 0");
  EXPECT_EQ(Decoded("DT_QINT8", {2}, "int_val: [-1, 5]"), "int8 -1 5");
  EXPECT_EQ(Decoded("DT_HALF", {}, "half_val: 15872"), "float16 1.5");
  EXPECT_EQ(Decoded("DT_COMPLEX64", {3}, "scomplex_val: [1, 2, 3, 4]"), "complex64 1 3 3");
  EXPECT_EQ(Decoded("DT_INT16", {2}, R"(tensor_content: '\1\0\0\1')"), "int16 1 256");
  EXPECT_EQ(Decoded("DT_BOOL", {2}, R"(tensor_content: '\7\0')"), "bool 1 0");

  EXPECT_THAT(Decoded("DT_FLOAT", {4}, "tensor_content: 'abc'"), HasSubstr("16 bytes"));
  EXPECT_THAT(Decoded("DT_FLOAT", {-1}, ""), HasSubstr("negative"));
  EXPECT_THAT(Decoded("DT_FLOAT", {1LL << 40, 1LL << 40}, ""), HasSubstr("too large"));
  EXPECT_THAT(Decoded("DT_FLOAT", {1LL << 40}, "float_val: [1, 2]"),
              HasSubstr("too large to fill"));
  EXPECT_THAT(Decoded("DT_INT4", {}, ""), HasSubstr("DT_INT4"));
}

TEST(DecodeTest, ReadsAttributes) {
  const auto decoded = [](const std::string& text) {
    return DecodeAttribute(FromText<proto::AttrValue>(text));
  };
  EXPECT_EQ(*decoded("type: DT_QUINT8_REF"), Attribute(DType::kUInt8));
  EXPECT_EQ(*decoded("shape { unknown_rank: true }"), Attribute(PartialShape()));
  EXPECT_EQ(*decoded("list {}"), Attribute(Ints()));
  EXPECT_EQ(*decoded("func { name: 'f' }"), Attribute("f"));
  EXPECT_THAT(decoded("list { func { name: 'f' } }")->strings(), ElementsAre("f"));
  EXPECT_EQ(decoded("tensor { dtype: DT_STRING string_val: 'a' }")->tensor().StringAt(0), "a");
  EXPECT_FALSE(decoded("placeholder: 'T'").ok());
  EXPECT_FALSE(decoded("").ok());
}

}  // namespace
}  // namespace inlet
