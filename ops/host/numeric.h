#ifndef INLET_OPS_HOST_NUMERIC_H_
#define INLET_OPS_HOST_NUMERIC_H_

#include <cstdint>

#include "ir/op_def.h"
#include "ir/view.h"

// The host's operators that search or iterate over numbers. docs/host.md defines them.
namespace inlet::host {

// sequences.cc
extern const OpDef kSortKeys, kEditDistance;

// ctc.cc
extern const OpDef kCtcBeamSearch, kCtcLoss;

struct CtcBeamSearch : View {
  INLET_VIEW(CtcBeamSearch, kCtcBeamSearch, operand(scores), operand(lengths),
             attribute(width, int64_t), attribute(paths, int64_t));
};

struct CtcLoss : View {
  INLET_VIEW(CtcLoss, kCtcLoss, operand(scores), operand(lengths), operand(labels), operand(splits),
             attribute(merge_repeated, bool));
};

// matrices.cc
extern const OpDef kSvd, kEigh, kQr, kMatrixSqrt, kTridiagonalSolve;

struct Svd : View {
  INLET_VIEW(Svd, kSvd, operand(x), attribute(full, bool));
};

struct Qr : View {
  INLET_VIEW(Qr, kQr, operand(x), attribute(full, bool));
};

// special.cc
extern const OpDef kSpecial;

INLET_ENUM(SpecialFunction, (kIgamma, "igamma"), (kIgammac, "igammac"), (kBetainc, "betainc"),
           (kZeta, "zeta"), (kPolygamma, "polygamma"), (kBesselK0e, "bessel_k0e"),
           (kBesselK1e, "bessel_k1e"), (kBesselY0, "bessel_y0"), (kBesselY1, "bessel_y1"),
           (kDawson, "dawson"), (kExpint, "expint"), (kFresnelCos, "fresnel_cos"),
           (kFresnelSin, "fresnel_sin"), (kSpence, "spence"));
struct Special : View {
  INLET_VIEW(Special, kSpecial, operand(arguments), attribute(function, SpecialFunction));
};

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_NUMERIC_H_
