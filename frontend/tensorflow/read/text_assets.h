#ifndef INLET_FRONTEND_TENSORFLOW_READ_TEXT_ASSETS_H_
#define INLET_FRONTEND_TENSORFLOW_READ_TEXT_ASSETS_H_

#include <string_view>

#include "proto/saved_model.pb.h"

namespace inlet {

// TensorFlow 1 lists assets in a collection of google.protobuf.Any, which the parser of text skips.
// This adds them to the `asset_file_def` of `model`, which was parsed from `text`.
void AddCollectedAssets(std::string_view text, proto::SavedModel& model);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_TEXT_ASSETS_H_
