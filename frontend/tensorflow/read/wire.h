#ifndef INLET_FRONTEND_TENSORFLOW_READ_WIRE_H_
#define INLET_FRONTEND_TENSORFLOW_READ_WIRE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace google::protobuf {
class MessageLite;
}

namespace inlet {

// Bytes, and what keeps them alive.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

// A field of a binary message, as yet unparsed.
struct WireField {
  int number = 0;
  bool is_delimited = false;  // A string or a message, rather than a number.
  std::string_view content;   // If delimited. Of a truncated field, as much as there is.
  std::string_view encoded;   // With its tag.
};

// Steps over a message's fields without looking inside them.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  // False at the end, or at a fault. A truncated string or message is still given.
  bool Next(WireField& field);
  // Whether the fields so far were whole and well formed.
  absl::Status status() const;

 private:
  enum class State : uint8_t { kGood, kTruncated, kMalformed };

  std::string_view rest_;
  State state_ = State::kGood;
};

// The content of the first delimited field of that number; empty if there is none.
std::string_view FirstField(std::string_view message, int number);

// Merges into `message` the fields of `bytes` that `keep` accepts. Cord fields alias the bytes.
absl::Status MergeFields(const SharedBytes& bytes, absl::FunctionRef<bool(const WireField&)> keep,
                         google::protobuf::MessageLite& message);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_WIRE_H_
