#ifndef INLET_PASSES_PART_PART_H_
#define INLET_PASSES_PART_PART_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "ir/module.h"

namespace inlet {

enum class Part : uint8_t {
  kWhole,
  // The network, without the work on a host before and after it.
  kNumeric,
  // The work before the network. Its outputs are the inputs of kNumeric, in their order.
  kHost,
};

// That part of a module at level core. The tensors at its border become its inputs and outputs.
absl::StatusOr<std::unique_ptr<Module>> SelectPart(const Module& module, Part part);

}  // namespace inlet

#endif  // INLET_PASSES_PART_PART_H_
