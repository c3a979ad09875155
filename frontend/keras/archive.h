#ifndef INLET_FRONTEND_KERAS_ARCHIVE_H_
#define INLET_FRONTEND_KERAS_ARCHIVE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frontend/keras/bytes.h"
#include "ir/limits.h"

namespace inlet::keras {

// The member of a zip archive that has this name, in any folder; null if there is none. A stored
// member is a part of `archive`, and its checksum is verified only on request.
absl::StatusOr<std::optional<Bytes>> ReadMember(const Bytes& archive, const std::string& name,
                                                bool verify_checksum, const Limits& limits);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_ARCHIVE_H_
