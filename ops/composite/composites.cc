#include "ops/composite/composites.h"

#include "ops/composite/layers.h"
#include "ops/composite/sequences.h"
#include "ops/composite/suppression.h"

namespace inlet::composite {

absl::Span<const CompositeDef* const> AllDefinitions() {
  static constexpr const CompositeDef* kAll[] = {
      &kAttention, &kBatchNorm,    &kBatchToSpace, &kCombinedNms, &kCropAndResize, &kDepthToSpace,
      &kDigamma,   &kElu,          &kErfinv,       &kFakeQuant,   &kGelu,          &kGroupNorm,
      &kGru,       &kGruCell,      &kHardSigmoid,  &kHardSwish,   &kIntegerMatMul, &kIsFinite,
      &kIsInf,     &kIsNan,        &kLayerNorm,    &kLeakyRelu,   &kLgamma,        &kLrn,
      &kLstm,      &kLstmCell,     &kMfcc,         &kNdtri,       &kOneHot,        &kPaddedNms,
      &kPrelu,     &kRmsNorm,      &kRnn,          &kSelu,        &kSilu,          &kSoftplus,
      &kSoftsign,  &kSpaceToBatch, &kSpaceToDepth, &kSpectrogram,
  };
  return kAll;
}

}  // namespace inlet::composite
