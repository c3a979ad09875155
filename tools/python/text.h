#ifndef INLET_TOOLS_PYTHON_TEXT_H_
#define INLET_TOOLS_PYTHON_TEXT_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>

namespace nanobind::detail {

// In place of nanobind's own, which refuses a name or a path that is not UTF-8. As in Python's file
// names, each stray byte becomes a surrogate, and the same byte again on its way back.
template <>
struct type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint8_t, cleanup_list*) noexcept {
    const object encoded =
        isinstance<bytes>(source)
            ? borrow(source)
            : steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy, cleanup_list*) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};

}  // namespace nanobind::detail

namespace inlet::python {
namespace nb = nanobind;
}

#endif  // INLET_TOOLS_PYTHON_TEXT_H_
