#ifndef INLET_FRONTEND_KERAS_HDF5_HEAP_H_
#define INLET_FRONTEND_KERAS_HDF5_HEAP_H_

#include <cstdint>
#include <string_view>

#include "frontend/keras/bytes.h"

namespace inlet::keras {

// How one of the global heaps starts, in which an HDF5 file keeps its strings.
inline constexpr std::string_view kHeapSignature = "GCOL\1";

// Whether each object of the heap at `offset` leads on to a later one. The HDF5 library does not
// check that, and walks for ever over one whose size is 0. Lengths must have eight bytes.
bool HeapHasAnEnd(const Bytes& file, uint64_t offset);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_HDF5_HEAP_H_
