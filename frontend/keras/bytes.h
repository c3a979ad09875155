#ifndef INLET_FRONTEND_KERAS_BYTES_H_
#define INLET_FRONTEND_KERAS_BYTES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace inlet::keras {

// No deflate stream unpacks to more than this many times its size.
inline constexpr int64_t kMostInflation = 1032;

// A file or a part of one. Weights are views of its mapping. What lies between them is read with
// Read instead, since touching a byte of a mapping brings the weights around it into memory too.
class Bytes {
 public:
  // In memory.
  Bytes(std::string_view view, std::shared_ptr<const void> owner)
      : view_(view), owner_(std::move(owner)) {}
  static absl::StatusOr<Bytes> Open(const std::string& path);

  std::string_view view() const { return view_; }
  const std::shared_ptr<const void>& owner() const { return owner_; }
  uint64_t size() const { return view_.size(); }

  bool Holds(uint64_t offset, uint64_t count) const {
    return offset <= size() && count <= size() - offset;
  }
  // Only if Holds.
  Bytes Part(uint64_t offset, uint64_t count) const;
  // False if the range is not there.
  bool Read(uint64_t offset, uint64_t count, void* out) const;

 private:
  struct Descriptor;

  std::string_view view_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const Descriptor> descriptor_;  // Null in memory.
  uint64_t start_ = 0;                            // In the file.
};

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_BYTES_H_
