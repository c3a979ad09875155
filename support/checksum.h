#ifndef INLET_SUPPORT_CHECKSUM_H_
#define INLET_SUPPORT_CHECKSUM_H_

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "support/mapped_file.h"

namespace inlet {

struct FileRange {
  int64_t offset = 0;
  int64_t size = 0;
};

// The CRC32C of what `crc` stands for, followed by `bytes`.
absl::crc32c_t ExtendChecksum(absl::crc32c_t crc, std::string_view bytes);

// The CRC32C of each range. Reads on two threads into small buffers, which is several times faster
// than going through a mapping, and leaves its pages out of memory. `progress` gets the bytes done.
absl::StatusOr<std::vector<absl::crc32c_t>> ChecksumRanges(
    const MappedFile& file, absl::Span<const FileRange> ranges,
    const std::function<void(int64_t done)>& progress);

// A checksum as TensorFlow's checkpoints store it.
uint32_t MaskChecksum(absl::crc32c_t crc);

}  // namespace inlet

#endif  // INLET_SUPPORT_CHECKSUM_H_
