#ifndef INLET_FRONTEND_FORMAT_H_
#define INLET_FRONTEND_FORMAT_H_

#include <cstdint>

namespace inlet {

// How a model's file is encoded. What it holds is always found from its content.
enum class Format : uint8_t { kDetect, kBinary, kText };

}  // namespace inlet

#endif  // INLET_FRONTEND_FORMAT_H_
