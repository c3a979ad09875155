"""Fourier transforms and audio features."""

import numpy as np
from cases import Noise, apply, case, const, each, fed, noise


def spectrum(*shape: int) -> Noise:
    return noise(*shape, dtype=np.complex64)


each("FFT IFFT", spectrum(2, 5))
case("RFFT", noise(2, 5), fed([4]))
case("IRFFT", spectrum(2, 5), fed([4]))
each("FFT2D IFFT2D", spectrum(2, 3))
case("RFFT2D", noise(2, 3), fed([2, 3]))
case("IRFFT2D", spectrum(2, 3), fed([2, 3]))
each("FFT3D IFFT3D", spectrum(2, 2, 3))
case("RFFT3D", noise(2, 2, 4), fed([2, 1, 3]))
case("IRFFT3D", spectrum(2, 2, 3), fed([2, 1, 2]))

plane = const([2, 3]), const([-2, -1])
case("FFTND", spectrum(2, 3), *plane, like=lambda x, *_: apply("FFT2D", x))
case("IFFTND", spectrum(2, 3), *plane, like=lambda x, *_: apply("IFFT2D", x))
case("RFFTND", noise(2, 3), *plane, like=lambda x, lengths, _: apply("RFFT2D", x, lengths))
case("IRFFTND", spectrum(2, 3), *plane, like=lambda x, lengths, _: apply("IRFFT2D", x, lengths))

case("AudioSpectrogram", noise(9, 2), stride=3, window_size=5)
case("AudioSpectrogram.short", noise(3, 1), magnitude_squared=True, stride=1, window_size=4)
power = noise(1, 2, 9, low=0.1, high=5)
case("Mfcc", power, fed(8000), dct_coefficient_count=3, filterbank_channel_count=4)
case("Mfcc.short_spectrum", power, fed(4000), dct_coefficient_count=3, filterbank_channel_count=4)
