#ifndef INLET_FRONTEND_KERAS_WEIGHTS_H_
#define INLET_FRONTEND_KERAS_WEIGHTS_H_

#include "absl/status/status.h"
#include "frontend/keras/hdf5_file.h"
#include "ops/keras/layer.h"

// Gives a model's weights their values. An optimizer's state is never read. With `for_unknown`, a
// layer that nothing defines gains the weights that are stored for it.
namespace inlet::keras {

// The layout of .h5 files: under `root`, a group for each layer lists its weights in order.
// `by_name` matches layers to groups by name, where Keras goes by their order.
absl::Status ReadListedWeights(Hdf5File& file, const std::string& root, bool by_name,
                               bool for_unknown, Layer& model);

// The layout of .keras and .weights.h5 files: groups that follow the attributes in Python.
absl::Status ReadNestedWeights(Hdf5File& file, bool for_unknown, Layer& model);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_WEIGHTS_H_
