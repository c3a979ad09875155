#include "support/huge_pages.h"

#include <sys/mman.h>

#include <cstdint>

namespace inlet {

void* WithHugePages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  char* block = static_cast<char*>(memory);
  // Only whole huge pages inside the block can be advised.
  const size_t skipped = -reinterpret_cast<uintptr_t>(block) % kHugePage;
  if (bytes >= skipped + kHugePage) {
    madvise(block + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return block;
}

}  // namespace inlet
