"""Resizing, sampling, colour spaces and the suppression of boxes."""

import numpy as np
from cases import NAN, case, const, each, empty, fed, iota, noise

for name in ["ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic"]:
    case(name, noise(1, 3, 2, 1), fed([2, 5]))
    case(f"{name}.align_corners", noise(1, 3, 2, 1), fed([2, 5]), align_corners=True)
    case(f"{name}.half_pixel_centers", noise(1, 3, 2, 1), fed([2, 5]), half_pixel_centers=True)
case("ResizeArea", noise(1, 5, 2, 1, low=0, high=255, dtype=np.uint8), fed([2, 3]))
case("ResizeArea.nan", [[[[1], [2], [NAN], [4], [5]]]], const([1, 3]), align_corners=True)
for kernel in ["lanczos3", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"]:
    operands = noise(1, 4, 2, 1), fed([2, 4]), fed([0.5, 1.5]), fed([0, 0.75])
    case(
        f"ScaleAndTranslate.{kernel}", *operands, kernel_type=kernel, antialias=kernel != "triangle"
    )

crops = noise(2, 3, 3, 1), [[0, 0.1, 1, 0.8], [0.9, -0.3, 0.2, 1]], [1, 0]
case("CropAndResize", *crops, fed([2, 3]), extrapolation_value=9)
case("CropAndResize.nearest", *crops, const([1, 3]), method="nearest")

warp = noise(1, 3, 3, 1), [[2.1, 0.4, -2.7, -0.6, 1.9, -1.2, 0.01, 0.02]], fed([3, 4])
case("ImageProjectiveTransformV2", *warp, interpolation="NEAREST")
for mode in ["CONSTANT", "REFLECT", "WRAP", "NEAREST"]:
    name = f"ImageProjectiveTransformV3.{mode.lower()}"
    case(name, *warp, fed(5.0), fill_mode=mode, interpolation="BILINEAR")

colours = [[[0.9, 0.2, 0.4], [0.1, 0.8, 0.3]], [[0.2, 0.3, 0.7], [0.5, 0.5, 0.5]]]
each("RGBToHSV HSVToRGB", colours)
case("AdjustHue", colours, fed(-0.3))
case("AdjustSaturation", colours, fed(1.2))
case("AdjustContrastv2", colours, fed(2.0))

# The second box overlaps the first, whose corners are flipped; two scores tie.
boxes = [[1, 1, 0, 0], [0, 0.1, 1, 1.1], [0, 0.8, 1, 2], [2, 2, 3, 3]], [0.5, 0.9, 0.5, 0.1], fed(4)
case("NonMaxSuppression", *boxes)
case("NonMaxSuppressionV2", *boxes, const(0.9))
case("NonMaxSuppressionV3", *boxes, fed(0.5), fed(0.1))
case("NonMaxSuppressionV4", *boxes, const(0.5), const(0.2), pad_to_max_output_size=True)
case("NonMaxSuppressionV5", *boxes, const(0.5), const(0.05), fed(0.5))
overlaps = [[1, 0.9, 0], [0, 1, 0], [0, 0.2, 1]]
case("NonMaxSuppressionWithOverlaps", overlaps, [0.5, 0.9, 0.4], fed(3), const(0.5), const(0.0))
case("NonMaxSuppressionWithOverlaps.empty", empty(0, 0), empty(0), const(3), const(0.5), const(0.0))
case(
    "CombinedNonMaxSuppression",
    [[[[0, 0, 1, 1]], [[0, 0.1, 1, 1.1]], [[0, 0.8, 1, 2]]]],
    [[[0.9, 0.3], [0.8, 0.6], [0.1, 0.5]]],
    *(const(2), fed(4), const(0.5), const(0.2)),
)

for version in ["", "V2"]:
    for centered in [False, True]:
        for normalized in [False, True]:
            case(
                f"ExtractGlimpse{version}.{centered:d}{normalized:d}",
                iota(2, 3, 4, 1, dtype=np.float32),
                fed([2, 3]),
                [[0.4, -0.7], [1, 1.2]],
                centered=centered,
                normalized=normalized,
                uniform_noise=False,
                noise="zero",
            )
case("ExtractGlimpseV2.noise", noise(1, 2, 2, 1), fed([3, 3]), [[0.0, 0]], refused="with noise")
