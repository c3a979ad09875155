#ifndef INLET_FRONTEND_TENSORFLOW_READ_SNIFF_H_
#define INLET_FRONTEND_TENSORFLOW_READ_SNIFF_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "frontend/format.h"

namespace inlet {

enum class Container : uint8_t { kGraphDef, kMetaGraph, kSavedModel };

// What a model's file holds.
struct Content {
  Container container = Container::kGraphDef;
  bool is_text = false;
};

// Looks at the first bytes. For what is no TensorFlow model, the error says what it is instead.
absl::StatusOr<Content> Sniff(std::string_view bytes, Format format);

std::string_view WithoutByteOrderMark(std::string_view text);
bool IsCheckpointTable(std::string_view bytes);
bool IsLfsPointer(std::string_view bytes);
inline constexpr std::string_view kLfsAdvice =
    "a Git LFS pointer, not the real file; fetch that with 'git lfs pull'";

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_SNIFF_H_
