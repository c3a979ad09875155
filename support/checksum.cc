#include "support/checksum.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <memory>

#include "ir/status.h"

namespace inlet {
namespace {

constexpr int64_t kPartBytes = 2 << 20;      // What a thread takes at a time.
constexpr int64_t kBufferBytes = 128 << 10;  // Stays in the processor's cache.

#ifdef __x86_64__
// Abseil uses the processor's instruction only if it was built for it, and is otherwise five times
// slower. The instruction is fastest on three independent lanes.
[[gnu::target("sse4.2")]] absl::crc32c_t ExtendByLanes(absl::crc32c_t crc, std::string_view bytes) {
  constexpr size_t kWord = sizeof(uint64_t);
  std::array<uint64_t, 3> lanes = {~0U, ~0U, ~0U};
  const size_t lane_bytes = bytes.size() / (lanes.size() * kWord) * kWord;
  for (size_t at = 0; at < lane_bytes; at += kWord) {
    for (size_t i = 0; i < lanes.size(); ++i) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + i * lane_bytes + at, kWord);
      lanes[i] = __builtin_ia32_crc32di(lanes[i], word);
    }
  }
  for (const uint64_t lane : lanes) {
    crc = absl::ConcatCrc32c(crc, absl::crc32c_t{~static_cast<uint32_t>(lane)}, lane_bytes);
  }
  return absl::ExtendCrc32c(crc, bytes.substr(lanes.size() * lane_bytes));
}
#endif

struct Part {
  size_t range;
  FileRange bytes;
  absl::crc32c_t crc{0};
};

struct Work {
  // Takes parts until none is left.
  void Run(const std::function<void(int64_t)>& progress) {
    const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferBytes);
    for (size_t i = next++; i < parts.size() && error == 0; i = next++) {
      Sum(parts[i], buffer.get());
      done += parts[i].bytes.size;
      if (progress) progress(done);
    }
  }

  void Sum(Part& part, char* buffer) {
    for (int64_t at = 0; at < part.bytes.size;) {
      const ssize_t size =
          pread(file, buffer, std::min(kBufferBytes, part.bytes.size - at), part.bytes.offset + at);
      if (size < 0 && errno == EINTR) continue;
      if (size <= 0) {
        error = size < 0 ? errno : EIO;
        return;
      }
      part.crc = ExtendChecksum(part.crc, std::string_view(buffer, size));
      at += size;
    }
  }

  int file = -1;
  std::vector<Part> parts;
  std::atomic<size_t> next = 0;
  std::atomic<int64_t> done = 0;
  std::atomic<int> error = 0;
};

void* Help(void* work) {
  static_cast<Work*>(work)->Run(nullptr);
  return nullptr;
}

}  // namespace

absl::crc32c_t ExtendChecksum(absl::crc32c_t crc, std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return ExtendByLanes(crc, bytes);
#endif
  return absl::ExtendCrc32c(crc, bytes);
}

absl::StatusOr<std::vector<absl::crc32c_t>> ChecksumRanges(
    const MappedFile& file, absl::Span<const FileRange> ranges,
    const std::function<void(int64_t done)>& progress) {
  Work work;
  int64_t total = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    for (int64_t at = 0; at < ranges[i].size; at += kPartBytes) {
      work.parts.push_back({i, {ranges[i].offset + at, std::min(kPartBytes, ranges[i].size - at)}});
    }
    total += ranges[i].size;
  }
  INLET_ASSIGN_OR_RETURN(work.file, file.Reopen());
  // Unlike std::thread, this can fail without ending the process.
  pthread_t helper{};
  const bool helped = total > kPartBytes && pthread_create(&helper, nullptr, Help, &work) == 0;
  work.Run(progress);
  if (helped) pthread_join(helper, nullptr);
  close(work.file);
  if (work.error != 0) return absl::ErrnoToStatus(work.error, Printable(file.path()));

  std::vector<absl::crc32c_t> sums(ranges.size(), absl::crc32c_t{0});
  for (const Part& part : work.parts) {
    sums[part.range] = absl::ConcatCrc32c(sums[part.range], part.crc, part.bytes.size);
  }
  return sums;
}

uint32_t MaskChecksum(absl::crc32c_t crc) {
  return std::rotr(static_cast<uint32_t>(crc), 15) + 0xa282ead8U;
}

}  // namespace inlet
