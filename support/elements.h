#ifndef INLET_SUPPORT_ELEMENTS_H_
#define INLET_SUPPORT_ELEMENTS_H_

#include <complex>
#include <cstdint>
#include <string>

#include "ir/tensor.h"

// The elements of a tensor of any dtype, as numbers and as text for people.
namespace inlet {

std::complex<double> ComplexAt(const Tensor& tensor, int64_t index);
// Integers in full, floats to six digits, and the start of a string in quotes.
std::string ElementText(const Tensor& tensor, int64_t index);
// "[1, 2, ...]" in row-major order, or a bare scalar.
std::string ElementsText(const Tensor& tensor, int64_t limit);

}  // namespace inlet

#endif  // INLET_SUPPORT_ELEMENTS_H_
