#include "ops/composite/composites.h"

namespace inlet::composite {

absl::Span<const CompositeDef* const> AllDefinitions() {
  static constexpr const CompositeDef* kAll[] = {
      &kBatchNorm, &kBatchToSpace, &kCropAndResize, &kDepthToSpace, &kDigamma,  &kElu,
      &kErfinv,    &kFakeQuant,    &kGelu,          &kGruCell,      &kIsFinite, &kIsInf,
      &kIsNan,     &kLayerNorm,    &kLeakyRelu,     &kLgamma,       &kLrn,      &kLstmCell,
      &kMfcc,      &kNdtri,        &kOneHot,        &kSelu,         &kSilu,     &kSoftplus,
      &kSoftsign,  &kSpaceToBatch, &kSpaceToDepth,  &kSpectrogram,
  };
  return kAll;
}

}  // namespace inlet::composite
