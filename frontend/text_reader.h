#ifndef INLET_FRONTEND_TEXT_READER_H_
#define INLET_FRONTEND_TEXT_READER_H_

#include "frontend/reader.h"

namespace inlet {

// Reads inlet's own text form, at either level.
const Reader& TextFormReader();

}  // namespace inlet

#endif  // INLET_FRONTEND_TEXT_READER_H_
