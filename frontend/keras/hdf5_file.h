#ifndef INLET_FRONTEND_KERAS_HDF5_FILE_H_
#define INLET_FRONTEND_KERAS_HDF5_FILE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/keras/bytes.h"
#include "ir/limits.h"
#include "ir/tensor.h"

namespace inlet::keras {

// An HDF5 file that may be hostile. Nothing is read but its own bytes: a link to another file,
// external or virtual storage, and a filter that would need a plug-in are errors. Other threads
// wait to open a file until this one is closed. A path that leads nowhere is NotFound.
class Hdf5File {
 public:
  static absl::StatusOr<std::unique_ptr<Hdf5File>> Open(const Bytes& bytes, const Limits& limits);
  ~Hdf5File();

  // An attribute that is a string or a list of them.
  absl::StatusOr<std::vector<std::string>> ReadStrings(const std::string& path,
                                                       const std::string& attribute);
  // The number of entries in a group.
  absl::StatusOr<int64_t> CountEntries(const std::string& path);
  // The paths of all that lies in a group at any depth, from there and in the order of their names.
  absl::StatusOr<std::vector<std::string>> ListDescendants(const std::string& path);
  // A view of the file's bytes if the dataset is contiguous. It outlives this.
  absl::StatusOr<Tensor> ReadTensor(const std::string& path);

 private:
  class Impl;
  explicit Hdf5File(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_HDF5_FILE_H_
