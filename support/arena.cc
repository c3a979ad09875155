#include "support/arena.h"

#include <algorithm>

#include "support/huge_pages.h"

namespace inlet {

Arena::~Arena() {
  for (void* block : blocks_) ::operator delete(block);
}

void Arena::AddBlock(size_t at_least) {
  constexpr size_t kLargestBlock = 16 << 20;
  block_size_ = std::min(block_size_ * 2, kLargestBlock);
  left_ = std::max(block_size_, at_least);
  next_ = static_cast<char*>(blocks_.emplace_back(WithHugePages(::operator new(left_), left_)));
}

}  // namespace inlet
