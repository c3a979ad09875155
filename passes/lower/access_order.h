#ifndef INLET_PASSES_LOWER_ACCESS_ORDER_H_
#define INLET_PASSES_LOWER_ACCESS_ORDER_H_

#include "absl/status/status.h"
#include "ops/tf/store.h"

namespace inlet {

// Refuses a write and another use of one variable that no data or control edges order, since
// TensorFlow's result is then a matter of chance. `accesses` are in the order of lowering.
absl::Status CheckAccessOrder(absl::Span<const tf::Store::Access> accesses);

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_ACCESS_ORDER_H_
