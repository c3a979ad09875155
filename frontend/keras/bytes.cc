#include "frontend/keras/bytes.h"

#include <unistd.h>

#include <cerrno>

#include "ir/status.h"
#include "support/mapped_file.h"

namespace inlet::keras {

struct Bytes::Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(number); }

  const int number;
};

absl::StatusOr<Bytes> Bytes::Open(const std::string& path) {
  INLET_ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  INLET_ASSIGN_OR_RETURN(const int descriptor, file->Reopen());
  Bytes bytes(file->bytes(), file);
  bytes.descriptor_ = std::make_shared<const Descriptor>(descriptor);
  return bytes;
}

Bytes Bytes::Part(uint64_t offset, uint64_t count) const {
  Bytes part = *this;
  part.view_ = view_.substr(offset, count);
  part.start_ += offset;
  return part;
}

bool Bytes::Read(uint64_t offset, uint64_t count, void* out) const {
  if (!Holds(offset, count)) return false;
  char* const buffer = static_cast<char*>(out);
  if (descriptor_ == nullptr) return view_.copy(buffer, count, offset) == count;
  for (uint64_t done = 0; done < count;) {
    const ssize_t got = pread(descriptor_->number, buffer + done, count - done,
                              static_cast<off_t>(start_ + offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

}  // namespace inlet::keras
