#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKPOINT_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKPOINT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/read/locate.h"
#include "ir/attribute.h"
#include "ir/limits.h"
#include "proto/checkpoint.pb.h"

namespace inlet {

// What a saver restores into a variable.
struct CheckpointRequest {
  std::string_view variable;  // For messages.
  std::string_view key;
  std::string_view slice;  // As ParseBox reads it.
  DType dtype = DType::kUnknown;
  PartialShape shape;
};

// Stored tensors, in either of TensorFlow's formats.
class Checkpoint {
 public:
  using Progress = std::function<void(int64_t done, int64_t total)>;

  static absl::StatusOr<std::unique_ptr<Checkpoint>> Open(const CheckpointFiles& files,
                                                          const Limits& limits);
  virtual ~Checkpoint() = default;

  // Copies only where the request cuts across the stored slices.
  absl::StatusOr<Tensor> Read(const CheckpointRequest& request);
  // False only if the checkpoint can tell that it lacks the key.
  bool Has(std::string_view key);
  // Checks the bytes of what was read since the last call.
  virtual absl::Status VerifyChecksums(const Progress& progress) = 0;

 protected:
  struct Entry {
    proto::DataType dtype;
    proto::TensorShapeProto shape;
    std::vector<proto::TensorSliceProto> slices;  // None if it is stored whole.
  };

  Checkpoint(std::string path, const Limits& limits) : path_(std::move(path)), limits_(limits) {}

  const Limits& limits() const { return limits_; }

  virtual absl::StatusOr<std::optional<Entry>> Find(std::string_view key) = 0;
  // `key` is a tensor's or a slice's. The result is no splat.
  virtual absl::StatusOr<Tensor> ReadStored(std::string_view key, DType dtype, const Shape& shape,
                                            std::string_view variable) = 0;

 private:
  absl::StatusOr<Tensor> ReadEntry(const CheckpointRequest& request, const Entry& entry);

  std::string path_;
  Limits limits_;
};

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenV1Checkpoint(const CheckpointFiles& files,
                                                             const Limits& limits);
absl::StatusOr<std::unique_ptr<Checkpoint>> OpenV2Checkpoint(const CheckpointFiles& files,
                                                             const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_CHECKPOINT_H_
