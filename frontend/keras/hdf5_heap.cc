#include "frontend/keras/hdf5_heap.h"

#include <cstring>
#include <string>

namespace inlet::keras {
namespace {

// The heap and each of its objects start with a header of this shape.
struct Header {
  uint16_t index;  // Of an object. Object 0 is the free space, and its size includes its header.
  char others[6];
  uint64_t size;
};

}  // namespace

bool HeapHasAnEnd(const Bytes& file, uint64_t offset) {
  Header header;
  if (!file.Read(offset, sizeof(header), &header) || !file.Holds(offset, header.size)) return false;
  std::string heap(header.size, '\0');
  if (!file.Read(offset, heap.size(), heap.data())) return false;
  for (uint64_t at = sizeof(header); at + sizeof(header) <= heap.size();) {
    std::memcpy(&header, &heap[at], sizeof(header));
    if (header.size > heap.size() || (header.index == 0 && header.size == 0)) return false;
    at += header.index == 0 ? header.size : sizeof(header) + (header.size + 7) / 8 * 8;
  }
  return true;
}

}  // namespace inlet::keras
