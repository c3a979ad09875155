#ifndef INLET_FRONTEND_TENSORFLOW_RESULTS_H_
#define INLET_FRONTEND_TENSORFLOW_RESULTS_H_

#include <string>
#include <vector>

#include "frontend/tensorflow/read/model.h"
#include "ir/limits.h"

namespace inlet {

struct ResultCandidates {
  std::vector<std::string> tensors;  // "node:index", in the file's order.
  // Whether the graph also trains, so that the choice among several is the user's.
  bool is_training = false;
  std::string passes_limit_at;  // The first node whose results were too many to list, if any.
};

// The results that nothing uses, leaving out training, saving, summaries and initializers. Takes
// time linear in the graph.
ResultCandidates FindResults(Model& model, const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESULTS_H_
