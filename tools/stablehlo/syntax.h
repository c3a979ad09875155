#ifndef INLET_TOOLS_STABLEHLO_SYNTAX_H_
#define INLET_TOOLS_STABLEHLO_SYNTAX_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "ir/graph.h"
#include "support/sink.h"

// How MLIR spells types, strings, attributes and locations.
namespace inlet::stablehlo {

struct TensorType {
  DType dtype = DType::kUnknown;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return ElementCount(shape).value_or(0); }
};

// The shape of `value` must be static.
TensorType TypeOf(Value value);

// tensor<2x3xf32>
std::string TypeText(const TensorType& type);
// In quotes. Bytes that are not text are escaped as for a terminal.
std::string StringText(std::string_view text);
// [1, 2]
std::string ListText(absl::Span<const int64_t> numbers);
// array<i64: 1, 2>
std::string ArrayText(absl::Span<const int64_t> numbers);
// {epsilon = 1.0e-03 : f64}. What MLIR has no like of becomes a string in inlet's text form.
std::string DictionaryText(const Attributes& attributes);
// loc("conv1")
std::string LocationText(Origin origin);

// dense<...>, with every bit of each element. A bool tensor must repeat one element.
void WriteElements(const Tensor& tensor, Sink& sink);

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_SYNTAX_H_
