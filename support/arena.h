#ifndef INLET_SUPPORT_ARENA_H_
#define INLET_SUPPORT_ARENA_H_

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace inlet {

// Memory that is freed all at once. It runs no destructors.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Room for `count` objects, not yet constructed.
  template <typename T>
  T* Allocate(size_t count = 1) {
    static_assert(alignof(T) <= kAlignment);
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > left_) AddBlock(bytes);
    left_ -= bytes;
    next_ += bytes;
    return reinterpret_cast<T*>(next_ - bytes);
  }

 private:
  static constexpr size_t kAlignment = 8;

  void AddBlock(size_t at_least);

  std::vector<void*> blocks_;
  size_t block_size_ = 8 << 10;
  char* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace inlet

#endif  // INLET_SUPPORT_ARENA_H_
