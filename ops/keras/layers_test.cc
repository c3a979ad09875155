// Calls that Keras would not save. The models of testdata/keras check what the layers compute.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/keras/lowering.h"

namespace inlet::keras {
namespace {

using testing::HasSubstr;

// The error of calling a layer on a vector of unknown size, with one further argument.
std::string ErrorOf(const std::string& type, std::string_view keyword, Json value) {
  Module module(Level::kCore);
  const Dim size = module.context().symbols().Named("n");
  const Masked x = {module.AddInput("x", {DType::kFloat32, {size}})};
  Json keywords;
  keywords.Set(keyword, std::move(value));
  Json arguments = *PlainArguments();
  arguments.Set("kwargs", std::move(keywords));
  const Layer layer = {.type = type, .def = FindLayer(type, Registration::Owner::kKeras)};
  const LayerCall call = {
      .layer = &layer, .arguments = std::make_shared<const Json>(arguments), .results = {0}};
  Lowering lowering(module, /*keep_variables=*/false);
  lowering.Lower(call, {x});
  return std::string(lowering.status().message());
}

TEST(KerasLayers, RefuseAnUnknownOperatorAmongTheArguments) {
  Json node;
  node.Set("op", Json::String("Mystery"));
  EXPECT_THAT(ErrorOf("TensorFlowOpLayer", "node_def", node), HasSubstr("operator 'Mystery'"));
}

TEST(KerasLayers, RefuseAnUnknownNumberOfBoundaries) {
  EXPECT_THAT(ErrorOf("Discretization", "bin_boundaries", Json::Operand(0)),
              HasSubstr("number of its boundaries"));
}

}  // namespace
}  // namespace inlet::keras
