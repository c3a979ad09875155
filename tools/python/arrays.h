#ifndef INLET_TOOLS_PYTHON_ARRAYS_H_
#define INLET_TOOLS_PYTHON_ARRAYS_H_

#include "ir/tensor.h"
#include "tools/python/text.h"

// Tensors as NumPy's arrays. inlet/_arrays.py has the half that needs NumPy.
namespace inlet::python {

// A read-only array that shares the tensor's storage. Only strings are copied.
nb::object ViewOf(const Tensor& tensor);
// An array that the caller may change: the tensor's own storage, unless something else shares that.
nb::object ResultOf(Tensor tensor);
// A copy of what NumPy can make an array of, converted to `dtype` if the values allow that.
Tensor TensorOf(nb::handle value, DType dtype);

void BindArrays(nb::module_& module);

}  // namespace inlet::python

#endif  // INLET_TOOLS_PYTHON_ARRAYS_H_
