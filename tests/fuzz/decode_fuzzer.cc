// What a model decodes as it runs. Every parser among the host operators gets the same bytes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/evaluator.h"
#include "ops/host/ops.h"
#include "tests/fuzz/exercise.h"

namespace inlet::host {
namespace {

std::vector<Tensor> Run(const OpDef& op, const std::vector<Tensor>& operands,
                        const Attributes& attributes = {}) {
  return EvaluateOp(op, operands, attributes, kFuzzLimits).value_or(std::vector<Tensor>());
}

void ReadFeatures(const Tensor& features) {
  for (const DType dtype : {DType::kString, DType::kFloat32, DType::kInt64}) {
    Run(kRaggedFeature, {features}, {{"key", "x"}, {"dtype", dtype}});
    Run(kFixedFeature, {features, *Tensor::Allocate(dtype, {2})},
        {{"key", "x"}, {"shape", Ints{2}}});
  }
}

void Decode(const Tensor& one) {
  const Tensor batch = one.Reshaped({1});
  const std::vector<std::string> keys = {"ids", "tags", "x"};
  for (const bool lists : {false, true}) {
    std::vector<Tensor> found = Run(kFindFeatures, {batch}, {{"keys", keys}, {"lists", lists}});
    if (lists && !found.empty())
      found = Run(kFeatureSteps, {found[0].Reshaped({3})}, {{"key", "x"}});
    if (!found.empty()) ReadFeatures(found[0].Reshaped({found[0].size()}));
  }
  for (const DType dtype : {DType::kString, DType::kFloat32, DType::kInt64}) {
    Run(kParseTensor, {one}, {{"dtype", dtype}});
    Run(kParseNumber, {one}, {{"dtype", dtype}});
  }
  for (const int channels : {0, 1, 2, 3, 4}) {
    Run(kDecodeImage, {one},
        {{"channels", channels},
         {"dtype", channels % 2 == 0 ? DType::kUInt16 : DType::kUInt8},
         {"ratio", channels == 1 ? 2 : 1},
         {"accurate", channels == 0},
         {"smooth", true}});
  }
  for (const Ints& columns : {Ints(), Ints{0, 2, 3}}) {
    Run(kSplitCsv, {batch},
        {{"delimiter", ","}, {"quotes", true}, {"count", 3}, {"columns", columns}});
  }
  Run(kDecodeWav, {one});
  Run(kDecodeBase64, {one});
  Run(kDecodeUtf8, {batch}, {{"errors", "replace"}, {"replacement", 63}});
  Run(kChangeCase, {one}, {{"upper", true}, {"unicode", true}});
  Run(kReplace, {one, one, one}, {{"all", true}});
  Run(kHash, {one}, {{"function", "farmhash"}});
}

}  // namespace
}  // namespace inlet::host

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  inlet::host::Decode(
      inlet::Tensor::FromStrings({}, {{reinterpret_cast<const char*>(data), size}}));
  return 0;
}
