// The syntax of --inputs and --set, and what the importer makes of it.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "frontend/frontend.h"
#include "tests/fuzz/exercise.h"
#include "tests/graph_maker.h"

namespace inlet {
namespace {

// Its nodes are n0 to n4.
proto::GraphDef* MakeGraph() {
  GraphMaker g;
  const auto sum =
      g.Op("AddV2", {g.Placeholder(proto::DT_FLOAT, {-1, 3}), g.Placeholder(proto::DT_FLOAT, {})});
  g.Op("Reshape", {sum, g.Placeholder(proto::DT_INT32, {-1})});
  return new proto::GraphDef(g.graph());
}

}  // namespace
}  // namespace inlet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto* const graph = inlet::MakeGraph();
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  inlet::ModelSignature signature;
  if (const auto specs = inlet::ParseTensorSpecs(text); specs.ok()) {
    (size % 4 == 0 ? signature.outputs : signature.inputs) = *specs;
  } else if (const auto pinned = inlet::ParsePinnedTensors(text); pinned.ok()) {
    signature.pinned = *pinned;
  } else {
    return 0;
  }
  const auto module = inlet::Frontend({.limits = inlet::kFuzzLimits}).Load(*graph, signature);
  if (module.ok()) inlet::Exercise(**module, size);
  return 0;
}
