#ifndef INLET_FRONTEND_TENSORFLOW_READ_TEXT_PROTO_H_
#define INLET_FRONTEND_TENSORFLOW_READ_TEXT_PROTO_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}

namespace inlet {

// Refuses an unknown field that looks misspelt or is inside an attribute's value. Skips the others,
// and returns a remark on the first, if any. The remark and errors start with "`file`:line:column".
absl::StatusOr<std::string> ParseTextProto(std::string_view text, std::string_view file,
                                           google::protobuf::Message& message);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_TEXT_PROTO_H_
