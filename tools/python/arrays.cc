#include "tools/python/arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>

#include "tools/python/calls.h"

namespace inlet::python {
namespace {

// What an array's `base` is. NumPy reads it through `__array_interface__`.
struct Storage {
  Tensor tensor;
  bool read_only;
};

nb::object ArrayFunction(const char* name) {
  return nb::module_::import_("inlet._arrays").attr(name);
}

nb::tuple AsTuple(const Ints& numbers) { return nb::tuple(nb::cast(numbers)); }
nb::tuple ShapeOf(const Tensor& tensor) {
  return AsTuple({tensor.shape().begin(), tensor.shape().end()});
}

nb::dict ArrayInterface(const Storage& storage) {
  const Tensor& tensor = storage.tensor;
  nb::dict interface;
  interface["version"] = 3;
  interface["typestr"] = ArrayFunction("numpy_dtype")(absl::StrCat(tensor.dtype())).attr("str");
  interface["shape"] = ShapeOf(tensor);
  interface["data"] =
      nb::make_tuple(reinterpret_cast<uintptr_t>(tensor.bytes().data()), storage.read_only);
  if (tensor.is_splat()) interface["strides"] = AsTuple(Ints(tensor.rank(), 0));
  return interface;
}

nb::object ToArray(Tensor tensor, bool read_only) {
  if (tensor.dtype() != DType::kString) {
    return ArrayFunction("of_storage")(Storage{std::move(tensor), read_only});
  }
  nb::list stored;
  for (int64_t i = 0; i < (tensor.is_splat() ? 1 : tensor.size()); ++i) {
    const std::string_view text = tensor.StringAt(i);
    stored.append(nb::bytes(text.data(), text.size()));
  }
  return ArrayFunction("of_strings")(stored, ShapeOf(tensor), read_only);
}

Shape ToShape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

Storage StoreStrings(const Ints& shape, std::vector<std::string> strings) {
  if (ElementCount(shape) != std::ssize(strings)) throw nb::value_error("wrong number of strings");
  return {Tensor::FromStrings(ToShape(shape), std::move(strings)), /*read_only=*/true};
}

// A copy, since kernels check an index once, and another thread could change it after that.
Storage StoreNumbers(const std::string& dtype, const Ints& shape,
                     const nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>& bytes) {
  const auto copy = std::make_shared<const std::string>(reinterpret_cast<const char*>(bytes.data()),
                                                        bytes.size());
  return {ValueOrRaise(Tensor::View(ParseDType(dtype).value_or(DType::kUnknown), ToShape(shape),
                                    *copy, copy)),
          /*read_only=*/true};
}

}  // namespace

nb::object ViewOf(const Tensor& tensor) { return ToArray(tensor, /*read_only=*/true); }

nb::object ResultOf(Tensor tensor) {
  if (!tensor.is_exclusive()) return ViewOf(tensor).attr("copy")();
  return ToArray(std::move(tensor), /*read_only=*/false);
}

Tensor TensorOf(nb::handle value, DType dtype) {
  return nb::cast<Storage>(ArrayFunction("to_storage")(value, absl::StrCat(dtype))).tensor;
}

void BindArrays(nb::module_& module) {
  nb::class_<Storage>(module, "Storage")
      .def_static("of_strings", StoreStrings)
      .def_static("of_numbers", StoreNumbers)
      .def_prop_ro("__array_interface__", ArrayInterface);
}

}  // namespace inlet::python
