#ifndef INLET_FRONTEND_TEST_UTIL_H_
#define INLET_FRONTEND_TEST_UTIL_H_

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"

namespace inlet {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

// A node in text format.
inline std::string NodeText(std::string_view name, std::string_view op,
                            const std::vector<std::string>& inputs = {},
                            std::string_view attributes = "", std::string_view field = "node") {
  std::string text = absl::StrCat(field, " { name: '", name, "' op: '", op, "' ");
  for (const std::string& input : inputs) absl::StrAppend(&text, "input: '", input, "' ");
  return absl::StrCat(text, attributes, " }\n");
}

inline std::string AttrText(std::string_view key, std::string_view value) {
  return absl::StrCat("attr { key: '", key, "' value { ", value, " } } ");
}

inline std::string DimsText(const Ints& shape) {
  std::string text;
  for (const int64_t size : shape) absl::StrAppend(&text, "dim { size: ", size, " } ");
  return text;
}

// A float placeholder or variable.
inline std::string SourceText(std::string_view name, std::string_view op, const Ints& shape) {
  return NodeText(
      name, op, {},
      AttrText("dtype", "type: DT_FLOAT") + AttrText("shape", "shape { " + DimsText(shape) + "}"));
}

inline std::string FloatOpText(std::string_view name, std::string_view op,
                               const std::vector<std::string>& inputs) {
  return NodeText(name, op, inputs, AttrText("T", "type: DT_FLOAT"));
}

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// An empty folder of the current test's own.
inline std::filesystem::path NewFolder() {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) /
      testing::UnitTest::GetInstance()->current_test_info()->name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

inline std::string WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

inline ModelSignature Select(std::string_view inputs, std::string_view outputs) {
  return {.inputs = *ParseTensorSpecs(inputs), .outputs = *ParseTensorSpecs(outputs)};
}

// "x:0 float32[2] -> y:0 float32[2]", or the error.
inline std::string InterfaceOf(const ModuleOr& module) {
  if (!module.ok()) return std::string(module.status().message());
  const auto side = [](const std::vector<std::string>& names, absl::Span<const Value> values) {
    std::vector<std::string> items;
    for (size_t i = 0; i < names.size(); ++i) {
      items.push_back(absl::StrCat(names[i], " ", values[i].type()));
    }
    return absl::StrJoin(items, ", ");
  };
  return absl::StrCat(side((*module)->input_names(), (*module)->inputs()), " -> ",
                      side((*module)->output_names(), (*module)->outputs()));
}

inline std::string ElementsOf(const Tensor& tensor) {
  std::vector<double> elements(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) elements[i] = tensor.DoubleAt(i);
  return absl::StrJoin(elements, " ");
}

// The elements of the first output, as in "1 2 3", or the error.
inline std::string ResultOf(const ModuleOr& module, std::vector<Tensor> inputs = {}) {
  if (!module.ok()) return std::string(module.status().message());
  const auto outputs = Evaluator(**module).Run(std::move(inputs));
  return outputs.ok() ? ElementsOf(outputs->front()) : std::string(outputs.status().message());
}

}  // namespace inlet

#endif  // INLET_FRONTEND_TEST_UTIL_H_
