#ifndef INLET_FRONTEND_TENSORFLOW_RESTORE_PLAIN_SAVER_H_
#define INLET_FRONTEND_TENSORFLOW_RESTORE_PLAIN_SAVER_H_

#include <optional>
#include <string_view>
#include <vector>

#include "frontend/tensorflow/read/model.h"

namespace inlet {

// A stored tensor that goes into a variable as it is.
struct PlainRestore {
  const proto::NodeDef* variable;
  std::string_view key;
  std::string_view slice;
};

// Nearly every saver only copies stored tensors into variables, and running that as a
// LoadingProgram would add half to the time of an import. This lists the copies if they are all
// that `restore_op` does. It gives nothing as soon as it meets any other node or use.
std::optional<std::vector<PlainRestore>> ReadPlainSaver(Model& model, int restore_op,
                                                        std::string_view filename);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESTORE_PLAIN_SAVER_H_
