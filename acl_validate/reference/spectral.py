"""The discrete Fourier transform."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


def fft(x: Array, axes: Shape, inverse: bool, onesided: bool) -> Array:
    """y[k] = sum over j of x[j] exp(-2 pi i j k / n), along each of `axes`.

    The last axis of x holds (real, imaginary), or the real part alone; that of y always holds both. `axes` counts it
    too, so -2 is the innermost axis that can be transformed. `inverse` takes the other sign and divides by n.
    `onesided` keeps only k <= n / 2 along the last of `axes`, for a forward transform of real values.
    """
    along = [axis % x.ndim for axis in axes]
    if onesided:
        y = np.fft.rfftn(x[..., 0], axes=along)
    else:
        y = (np.fft.ifftn if inverse else np.fft.fftn)(x @ np.array([1, 1j])[: x.shape[-1]], axes=along)
    return np.stack((y.real, y.imag), -1)
