#include "ops/composite/composites.h"

#include "ops/composite/sequences.h"

namespace inlet::composite {

absl::Span<const CompositeDef* const> AllDefinitions() {
  static constexpr const CompositeDef* kAll[] = {
      &kAttention,    &kBatchNorm,   &kBatchToSpace, &kCropAndResize, &kDepthToSpace,
      &kDigamma,      &kElu,         &kErfinv,       &kFakeQuant,     &kGelu,
      &kGru,          &kGruCell,     &kIsFinite,     &kIsInf,         &kIsNan,
      &kLayerNorm,    &kLeakyRelu,   &kLgamma,       &kLrn,           &kLstm,
      &kLstmCell,     &kMfcc,        &kNdtri,        &kOneHot,        &kRnn,
      &kSelu,         &kSilu,        &kSoftplus,     &kSoftsign,      &kSpaceToBatch,
      &kSpaceToDepth, &kSpectrogram,
  };
  return kAll;
}

}  // namespace inlet::composite
