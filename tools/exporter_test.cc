#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/text/parser.h"
#include "ops/core/builder.h"
#include "support/mapped_file.h"
#include "tools/dot/export.h"
#include "tools/json/export.h"
#include "tools/text/export.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

const char kStored[] = "testdata/text_form/version2.inlet";

MemorySink ExportStored(const Exporter& exporter, const std::string& name) {
  const auto module = ParseModuleFile(kStored, {&core::CoreDialect()}).value();
  MemorySink sink(name);
  EXPECT_TRUE(exporter.Export(*module, sink).ok());
  return sink;
}

TEST(Exporter, TextPutsLargeTensorsInASideFile) {
  const MemorySink sink = ExportStored(TextExporter(), "version2.inlet");
  EXPECT_EQ(sink.bytes(), MappedFile::Open(kStored).value()->bytes());
  ASSERT_EQ(sink.side_files().size(), 1);
  EXPECT_EQ(sink.side_files().front().bytes(),
            MappedFile::Open(absl::StrCat(kStored, ".weights")).value()->bytes());
}

TEST(Exporter, AStreamGetsNoSideFile) {
  const MemorySink sink = ExportStored(TextExporter(), "");
  EXPECT_THAT(sink.bytes(), HasSubstr("float32[65] {...}"));
  EXPECT_TRUE(sink.side_files().empty());
}

TEST(Exporter, JsonAndDotWriteToMemory) {
  EXPECT_THAT(ExportStored(JsonExporter(), "").bytes(),
              HasSubstr(R"("outputs":[{"name":"square","dtype":"float32","shape":["n"])"));
  EXPECT_THAT(ExportStored(DotExporter(), "").bytes(), HasSubstr(R"(gather\nx = float32[65]\n)"));
}

TEST(Exporter, JsonTellsAnotherDialectFromCore) {
  static constexpr OpDef kEdgeRelu = {
      .dialect = "edge", .name = "relu", .operands = "x", .results = "result"};
  Module module(Level::kCore);
  core::Builder builder(module);
  builder.Relu(module.AddInput("x", Type::Scalar(DType::kFloat32)));
  builder.Apply(kEdgeRelu, {module.inputs()[0]});
  MemorySink sink;
  ASSERT_TRUE(JsonExporter().Export(module, sink).ok());
  EXPECT_THAT(sink.bytes(), HasSubstr(R"({"op":"relu")"));
  EXPECT_THAT(sink.bytes(), HasSubstr(R"({"op":"edge.relu")"));
}

}  // namespace
}  // namespace inlet
