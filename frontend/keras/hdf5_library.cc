#include "frontend/keras/hdf5_library.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"

namespace inlet::keras {
namespace {

// The name stands for the binary interface of HDF5 2. tools/package/make_package.sh bundles it.
constexpr char kLibraryName[] = "libhdf5.so.320";
static_assert(H5_VERS_MAJOR == 2);

absl::StatusOr<Hdf5Library> Load() {
  const auto failure = [] {
    return absl::FailedPreconditionError(
        absl::StrCat("reading this file takes the HDF5 library: ", dlerror()));
  };
  void* const handle = dlopen(kLibraryName, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return failure();
  Hdf5Library library{};
#define INLET_FIND(name)                                                         \
  library.name = reinterpret_cast<decltype(library.name)>(dlsym(handle, #name)); \
  if (library.name == nullptr) return failure();
  INLET_HDF5_SYMBOLS(INLET_FIND)
#undef INLET_FIND
  // Its handler for the program's end complains aloud of what a damaged file left open.
  library.H5dont_atexit();
  library.H5open();
  return library;
}

}  // namespace

const absl::StatusOr<Hdf5Library>& LoadHdf5Library() {
  static const auto* const library = new absl::StatusOr<Hdf5Library>(Load());
  return *library;
}

}  // namespace inlet::keras
