#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKSUM_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKSUM_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace inlet {

struct FileRange {
  int64_t offset = 0;
  int64_t size = 0;
};

// The CRC32C of each range. Reads on two threads into small buffers, which is several times faster
// than going through a mapping, and leaves its pages out of memory. `progress` gets the bytes done.
absl::StatusOr<std::vector<absl::crc32c_t>> ChecksumRanges(
    const std::string& path, absl::Span<const FileRange> ranges,
    const std::function<void(int64_t done)>& progress);

// A checksum as checkpoints store it.
uint32_t MaskChecksum(absl::crc32c_t crc);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKSUM_H_
