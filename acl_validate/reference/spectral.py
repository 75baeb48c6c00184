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


def stft(x: Array, window: Array | None, frame_length: int, frame_step: int, onesided: bool) -> Array:
    """y[n, f] = `fft` of window * x[n, f frame_step : f frame_step + frame_length], for each frame that fits whole.

    x is (N, L, 2), or (N, L, 1) if it is real, and y is (N, frames, bins, 2). An absent window is all ones.
    """
    return fft(frames(x, window, frame_length, frame_step), (-2,), False, onesided)


def frames(x: Array, window: Array | None, frame_length: int, frame_step: int) -> Array:
    """(N, frames, frame_length, parts), with the window applied."""
    cut = np.lib.stride_tricks.sliding_window_view(x, frame_length, 1)[:, ::frame_step].mT
    return cut if window is None else cut * window[:, None]
