"""Special functions."""

import numpy as np
from cases import NAN, case, each, noise, typed

POINTS = [0, 1e-6, -0.3, 2.5, -7, 19.9, 20.1, -45, 300]
for name in ["I0e", "I1e", "J0", "J1"]:
    case(f"Bessel{name}", typed(np.float32, [*POINTS, NAN]))
    case(f"Bessel{name}.float64", typed(np.float64, [POINTS]))
each("BesselI0 BesselI1", [0, -0.5, 3])
each("BesselI0.large BesselI1.large", [-21.0, 22])
each("BesselK0 BesselK1 BesselK0e BesselK1e BesselY0 BesselY1", [[0.2, 1.5], [4, 12]])
each("Igamma Igammac", [[0.5], [7], [-1]], [0, 0.4, 6, 20])
case("Betainc", noise(4, low=0.3, high=8), 2.5, [0, 0.2, 0.9, 1])
case("Zeta", [1.5, 3, 2, 0.5], [1, 0.7, -2.5, 1])
case("Polygamma", [[0.0], [1], [3]], [0.9, 4])
WIDE = [0, 1e-6, -0.3, 0.4, 0.7, 2.5, 3.3, 3.5, -5.9, 6.1, 39, 41, NAN]
each("Dawsn FresnelCos FresnelSin Spence", typed(np.float64, WIDE))
case("Expint", [0, 1e-6, -0.3, 0.7, 6])
case("Expint.large", [39.0, 41])
