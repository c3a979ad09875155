#ifndef INLET_OPS_COMPOSITE_COMPOSITES_H_
#define INLET_OPS_COMPOSITE_COMPOSITES_H_

#include <cstdint>

#include "ir/view.h"
#include "ops/composite/composite.h"

// The composites that docs/composites.md defines, and their views:
//
//   const Value y = composite::Apply1(builder, composite::kLeakyRelu, {x}, {{"alpha", 0.2}});
//   if (const auto leaky = node.As<composite::LeakyRelu>()) Emit(leaky->x(), leaky->alpha());
//
// One without a view has one operand and no attributes: ask `IsInstance(node, composite::kElu)`.
namespace inlet::composite {

// activations.cc
extern const CompositeDef kElu, kSelu, kSilu, kSoftplus, kSoftsign, kLeakyRelu, kGelu;

struct LeakyRelu : View {
  INLET_VIEW(LeakyRelu, kLeakyRelu, operand(x), attribute(alpha, double));
};

struct Gelu : View {
  INLET_VIEW(Gelu, kGelu, operand(x), attribute(approximate, bool));
};

// special.cc
extern const CompositeDef kIsNan, kIsInf, kIsFinite, kLgamma, kDigamma, kNdtri, kErfinv;

// normalization.cc
extern const CompositeDef kBatchNorm, kLayerNorm, kLrn;

struct BatchNorm : View {
  INLET_VIEW(BatchNorm, kBatchNorm, operand(x), operand(scale), operand(bias), operand(mean),
             operand(variance), attribute(axis, int64_t), attribute(epsilon, double));
};

struct LayerNorm : View {
  INLET_VIEW(LayerNorm, kLayerNorm, operand(x), operand(scale), operand(bias),
             attribute(axis, int64_t), attribute(epsilon, double));
};

struct Lrn : View {
  INLET_VIEW(Lrn, kLrn, operand(x), attribute(depth_radius, int64_t), attribute(bias, double),
             attribute(alpha, double), attribute(beta, double));
};

// recurrent.cc
extern const CompositeDef kLstmCell, kGruCell;

INLET_ENUM(GateOrder, (kIcfo, "icfo"), (kIfco, "ifco"));
struct LstmCell : View {
  INLET_VIEW(LstmCell, kLstmCell, operand(x), operand(cs_prev), operand(h_prev), operand(weights),
             operand(bias), optional_operand(peephole_i), optional_operand(peephole_f),
             optional_operand(peephole_o), attribute(gates, GateOrder),
             attribute(forget_bias, double), attribute(cell_clip, double));
};

struct GruCell : View {
  INLET_VIEW(GruCell, kGruCell, operand(x), operand(h_prev), operand(gate_weights),
             operand(candidate_weights), operand(gate_bias), operand(candidate_bias));
};

// blocks.cc
extern const CompositeDef kSpaceToBatch, kBatchToSpace, kSpaceToDepth, kDepthToSpace;

struct SpaceToBatch : View {
  INLET_VIEW(SpaceToBatch, kSpaceToBatch, operand(x), operand(paddings),
             attribute(block_shape, Ints));
};

struct BatchToSpace : View {
  INLET_VIEW(BatchToSpace, kBatchToSpace, operand(x), operand(crops), attribute(block_shape, Ints));
};

struct SpaceToDepth : View {
  INLET_VIEW(SpaceToDepth, kSpaceToDepth, operand(x), attribute(block_size, int64_t),
             attribute(layout, core::ImageLayout));
};

struct DepthToSpace : View {
  INLET_VIEW(DepthToSpace, kDepthToSpace, operand(x), attribute(block_size, int64_t),
             attribute(layout, core::ImageLayout));
};

// indexing.cc
extern const CompositeDef kOneHot, kCropAndResize;

struct OneHot : View {
  INLET_VIEW(OneHot, kOneHot, operand(indices), operand(depth), operand(on_value),
             operand(off_value), attribute(axis, int64_t));
};

INLET_ENUM(Interpolation, (kBilinear, "bilinear"), (kNearest, "nearest"));
struct CropAndResize : View {
  INLET_VIEW(CropAndResize, kCropAndResize, operand(images), operand(boxes), operand(box_indices),
             operand(size), attribute(method, Interpolation),
             attribute(extrapolation_value, double));
};

// audio.cc
extern const CompositeDef kSpectrogram, kMfcc;

struct Spectrogram : View {
  INLET_VIEW(Spectrogram, kSpectrogram, operand(audio), attribute(window_size, int64_t),
             attribute(stride, int64_t), attribute(magnitude_squared, bool));
};

struct Mfcc : View {
  INLET_VIEW(Mfcc, kMfcc, operand(spectrogram), operand(sample_rate),
             attribute(lower_frequency_limit, double), attribute(upper_frequency_limit, double),
             attribute(filterbank_channel_count, int64_t),
             attribute(dct_coefficient_count, int64_t));
};

// quantization.cc
extern const CompositeDef kFakeQuant;

struct FakeQuant : View {
  INLET_VIEW(FakeQuant, kFakeQuant, operand(x), operand(min), operand(max),
             attribute(num_bits, int64_t), attribute(narrow_range, bool),
             optional_attribute(divide, bool));
};

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_COMPOSITES_H_
