#include <string>

#include "ops/composite/composites.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// These composites have the attributes of TensorFlow's operators, under the same names.
Attributes SameAttributes(Lowering& op, const composite::CompositeDef& definition) {
  Attributes attributes;
  for (const AttributeDef& each : definition.attributes.List())
    attributes.Set(each.name, op.attr(each.name));
  return attributes;
}

INLET_TF_OP(AudioSpectrogram,
            "(input: float32) -> (spectrogram: float32) {window_size: int, stride: int, "
            "magnitude_squared: bool = false}") {
  return composite::Apply1(op, composite::kSpectrogram, {op.input("input", 2)},
                           SameAttributes(op, composite::kSpectrogram));
}

INLET_TF_OP(Mfcc,
            "(spectrogram: float32, sample_rate: int32) -> (output: float32) "
            "{upper_frequency_limit: float = 4000.0, lower_frequency_limit: float = 20.0, "
            "filterbank_channel_count: int = 40, dct_coefficient_count: int = 13}") {
  return composite::Apply1(op, composite::kMfcc,
                           {op.input("spectrogram", 3), op.input("sample_rate", 0)},
                           SameAttributes(op, composite::kMfcc));
}

}  // namespace
}  // namespace inlet::tf
