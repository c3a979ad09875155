#include "frontend/tensorflow/read/wire.h"

#include <algorithm>
#include <climits>

#include "absl/strings/cord.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message_lite.h"
#include "ir/status.h"

namespace inlet {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

absl::Status Malformed() {
  return absl::DataLossError("the file is damaged: its bytes are not a TensorFlow model's");
}

}  // namespace

bool WireReader::Next(WireField& field) {
  if (rest_.empty() || state_ != State::kGood) return false;
  const int available = static_cast<int>(std::min<size_t>(rest_.size(), INT_MAX));
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(rest_.data()),
                                            available);
  const uint32_t tag = in.ReadTag();
  const uint32_t type = tag & 7;
  const bool has_varint = type == kVarint || type == kDelimited;
  if (tag < 8 || (!has_varint && type != kFixed64 && type != kFixed32)) {
    state_ = State::kMalformed;
    return false;
  }
  uint64_t size = type == kFixed64 ? 8 : 4;
  if (has_varint && !in.ReadVarint64(&size)) {
    state_ = in.CurrentPosition() == available ? State::kTruncated : State::kMalformed;
    return false;
  }
  if (type == kVarint) size = 0;
  const size_t header = in.CurrentPosition();
  if (size > rest_.size() - header) state_ = State::kTruncated;
  const std::string_view content = rest_.substr(header, size);
  field = {static_cast<int>(tag >> 3), type == kDelimited, content,
           rest_.substr(0, header + content.size())};
  rest_.remove_prefix(field.encoded.size());
  return true;
}

absl::Status WireReader::status() const {
  if (state_ == State::kGood) return absl::OkStatus();
  if (state_ == State::kMalformed) return Malformed();
  return absl::DataLossError("the file is truncated or damaged; download or copy it again");
}

std::string_view FirstField(std::string_view message, int number) {
  WireReader reader(message);
  for (WireField field; reader.Next(field);) {
    if (field.number == number && field.is_delimited) return field.content;
  }
  return {};
}

absl::Status MergeFields(const SharedBytes& bytes, absl::FunctionRef<bool(const WireField&)> keep,
                         google::protobuf::MessageLite& message) {
  absl::Cord kept;
  const char* run = bytes.view.data();  // Where the current run of kept fields starts.
  const auto end_run = [&](const char* end) {
    kept.Append(absl::MakeCordFromExternal(std::string_view(run, end), [owner = bytes.owner] {}));
  };
  WireReader reader(bytes.view);
  for (WireField field; reader.Next(field);) {
    if (keep(field)) continue;
    end_run(field.encoded.data());
    run = field.encoded.data() + field.encoded.size();
  }
  INLET_RETURN_IF_ERROR(reader.status());
  end_run(bytes.view.data() + bytes.view.size());
  return message.MergeFromString(kept) ? absl::OkStatus() : Malformed();
}

}  // namespace inlet
