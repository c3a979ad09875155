#ifndef INLET_FRONTEND_KERAS_WEIGHTS_H_
#define INLET_FRONTEND_KERAS_WEIGHTS_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "frontend/keras/hdf5_file.h"
#include "ops/keras/layer.h"

// Gives a model's weights their values. An optimizer's state is never read. With `for_unknown`, a
// layer that nothing defines gains the weights that are stored for it.
namespace inlet::keras {

// The layout of .h5 files: under `root`, a group for each layer lists its weights in order.
// `by_name` matches layers to groups by name if all have one, where Keras goes by their order.
absl::Status ReadListedWeights(Hdf5File& file, const std::string& root, bool by_name,
                               bool for_unknown, Layer& model);

// Gives the file at a path such as "assets/layers/string_lookup/vocabulary.txt", or NotFound.
using AssetSource = std::function<absl::StatusOr<Bytes>(const std::string& path)>;

// The layout of .keras and .weights.h5 files: groups that follow the attributes in Python.
absl::Status ReadNestedWeights(Hdf5File& file, const AssetSource& assets, bool for_unknown,
                               Layer& model);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_WEIGHTS_H_
