#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TABLE_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TABLE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace inlet {

// A file in LevelDB's table format. Errors name it.
class Table {
 public:
  static absl::StatusOr<std::unique_ptr<Table>> Open(const std::string& path);
  ~Table();

  absl::StatusOr<std::optional<std::string>> Find(std::string_view key) const;

 private:
  struct Impl;

  explicit Table(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_TABLE_H_
