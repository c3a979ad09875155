#ifndef INLET_SUPPORT_HUGE_PAGES_H_
#define INLET_SUPPORT_HUGE_PAGES_H_

#include <cstddef>

namespace inlet {

// Asks for huge pages in new memory that is large enough, and returns it. Faults on small ones are
// otherwise a third of the time that a large graph or tensor takes.
void* WithHugePages(void* memory, size_t bytes);

}  // namespace inlet

#endif  // INLET_SUPPORT_HUGE_PAGES_H_
