#ifndef INLET_FRONTEND_TENSORFLOW_RESULTS_H_
#define INLET_FRONTEND_TENSORFLOW_RESULTS_H_

#include <string>
#include <vector>

#include "frontend/tensorflow/read/model.h"

namespace inlet {

struct ResultCandidates {
  std::vector<std::string> tensors;  // "node:index", in the file's order.
  // Whether the graph also trains, so that the choice among several is the user's.
  bool is_training = false;
};

// The results that nothing uses, leaving out training, saving, summaries and initializers. Takes
// time linear in the graph.
ResultCandidates FindResults(Model& model);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESULTS_H_
