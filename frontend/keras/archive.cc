#include "frontend/keras/archive.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "ir/status.h"
#include "ir/tensor.h"
#include "libdeflate.h"
#include "miniz.h"

namespace inlet::keras {
namespace {

absl::Status Damaged(std::string_view what) {
  return absl::DataLossError(absl::StrCat("the archive is damaged or cut short: ", what));
}

// libdeflate's CRC-32 is many times faster than miniz's.
bool HasChecksum(const Bytes& bytes, uint32_t expected) {
  std::vector<char> buffer(128 << 10);  // Stays in the processor's cache.
  uint32_t crc = 0;
  for (uint64_t at = 0; at < bytes.size(); at += buffer.size()) {
    const uint64_t count = std::min<uint64_t>(buffer.size(), bytes.size() - at);
    if (!bytes.Read(at, count, buffer.data())) return false;
    crc = libdeflate_crc32(crc, buffer.data(), count);
  }
  return crc == expected;
}

// The data follows a local header, whose last two fields are the lengths of two more.
absl::StatusOr<Bytes> StoredPart(const Bytes& archive, const mz_zip_archive_file_stat& member) {
  std::array<uint8_t, 30> header{};
  const bool has_header = archive.Read(member.m_local_header_ofs, header.size(), header.data());
  const uint64_t start = member.m_local_header_ofs + header.size() + header[26] + header[28] +
                         256 * (header[27] + header[29]);
  if (!has_header || !archive.Holds(start, member.m_uncomp_size)) {
    return Damaged("a member lies past its end");
  }
  return archive.Part(start, member.m_uncomp_size);
}

absl::StatusOr<Bytes> Inflate(mz_zip_archive& zip, const mz_zip_archive_file_stat& member,
                              const Limits& limits) {
  const uint64_t size = member.m_uncomp_size;
  if (size / kMostInflation > std::min(member.m_comp_size, zip.m_archive_size)) {
    return Damaged("a member states a size that it cannot have");
  }
  if (size > static_cast<uint64_t>(limits.max_allocated_bytes)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a member has ", size, " bytes, past the limit of ", limits.max_allocated_bytes));
  }
  INLET_ASSIGN_OR_RETURN(Tensor buffer,
                         Tensor::Allocate(DType::kUInt8, {static_cast<int64_t>(size)}));
  if (!mz_zip_reader_extract_to_mem(&zip, member.m_file_index, buffer.mutable_bytes(), size, 0)) {
    return Damaged(mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
  }
  const auto owner = std::make_shared<const Tensor>(std::move(buffer));
  return Bytes(owner->bytes(), owner);
}

}  // namespace

absl::StatusOr<std::optional<Bytes>> ReadMember(const Bytes& archive, const std::string& name,
                                                bool verify_checksum, const Limits& limits) {
  mz_zip_archive zip{};
  zip.m_pIO_opaque = const_cast<Bytes*>(&archive);
  zip.m_pRead = [](void* bytes, mz_uint64 offset, void* out, size_t count) -> size_t {
    return static_cast<const Bytes*>(bytes)->Read(offset, count, out) ? count : 0;
  };
  if (!mz_zip_reader_init(&zip, archive.size(), MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY)) {
    return Damaged(mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
  }
  const absl::Cleanup end = [&] { mz_zip_reader_end(&zip); };
  int index = mz_zip_reader_locate_file(&zip, name.c_str(), nullptr, 0);
  if (index < 0)
    index = mz_zip_reader_locate_file(&zip, name.c_str(), nullptr, MZ_ZIP_FLAG_IGNORE_PATH);
  if (index < 0) return std::nullopt;
  mz_zip_archive_file_stat member;
  INLET_REQUIRE(mz_zip_reader_file_stat(&zip, index, &member) && member.m_is_supported, name,
                " is encrypted, or compressed by another method than deflate");
  if (member.m_method != 0) return Inflate(zip, member, limits);
  INLET_ASSIGN_OR_RETURN(Bytes part, StoredPart(archive, member));
  if (verify_checksum && !HasChecksum(part, member.m_crc32)) {
    return Damaged(name + " does not have its checksum");
  }
  return part;
}

}  // namespace inlet::keras
