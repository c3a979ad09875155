#ifndef INLET_FRONTEND_KERAS_HDF5_LIBRARY_H_
#define INLET_FRONTEND_KERAS_HDF5_LIBRARY_H_

#include "absl/status/statusor.h"
#include "hdf5.h"

namespace inlet::keras {

// clang-format off
#define INLET_HDF5_SYMBOLS(X)                                                                     \
  X(H5dont_atexit) X(H5open) X(H5free_memory) X(H5Eget_auto2) X(H5Eset_auto2) X(H5FDregister)     \
  X(H5PLget_loading_state) X(H5PLset_loading_state) X(H5Idec_ref) X(H5Iget_type) X(H5Fopen)       \
  X(H5Fget_create_plist) X(H5Oopen) X(H5Lvisit2) X(H5Gget_info) X(H5Aopen) X(H5Aget_type)         \
  X(H5Aget_space) X(H5Aread) X(H5Dget_create_plist) X(H5Dget_type) X(H5Dget_space)                \
  X(H5Dget_offset) X(H5Dread) X(H5Sget_simple_extent_npoints) X(H5Sget_simple_extent_dims)        \
  X(H5Tcreate) X(H5Tregister) X(H5Tget_class) X(H5Tget_size) X(H5Tget_sign) X(H5Tget_order)       \
  X(H5Tget_ebias) X(H5Tis_variable_str) X(H5Pcreate) X(H5Pget_sizes) X(H5Pset_driver)             \
  X(H5Pset_elink_cb) X(H5Pget_layout) X(H5Pget_external_count) X(H5Pget_nfilters)                 \
  X(H5Pget_filter2) X(H5P_CLS_FILE_ACCESS_ID_g) X(H5P_CLS_LINK_ACCESS_ID_g)
// clang-format on

// The parts of the HDF5 library that inlet uses. It is loaded on demand, because linking it and the
// twelve libraries that it needs would add half to the time that any program takes to start.
struct Hdf5Library {
#define INLET_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  INLET_HDF5_SYMBOLS(INLET_DECLARE)
#undef INLET_DECLARE
};

const absl::StatusOr<Hdf5Library>& LoadHdf5Library();

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_HDF5_LIBRARY_H_
