#ifndef INLET_IR_TEXT_ELEMENTS_H_
#define INLET_IR_TEXT_ELEMENTS_H_

#include <optional>
#include <string>
#include <string_view>

#include "ir/dtype.h"

// One bool or real number, from its bytes to text and back without loss.
namespace inlet::text {

std::string FormatElement(DType dtype, std::string_view bytes);
// Null if `text` is no value of that dtype.
std::optional<std::string> ParseElement(DType dtype, std::string_view text);

// A float attribute, which ends in "f" where that is exact and shorter.
std::string FormatFloat(double value);
std::optional<double> ParseFloat(std::string_view text);

}  // namespace inlet::text

#endif  // INLET_IR_TEXT_ELEMENTS_H_
