"""Fourier transforms by mixed radices, with direct sums for short primes and Bluestein's method for long ones."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic, memory

backend = Seeded()


def _twiddles(rows: int, columns: int, length: int, sign: int, variant: str) -> Array:
    turns = np.outer(np.arange(rows), np.arange(columns)) % length / length
    angles = (sign * 2 * (3.14159 if variant == "short_pi" else np.pi) * turns).astype(np.float32)
    parts = np.cos(angles), np.sin(angles)
    real, imaginary = (arithmetic.keep_bits(part, 10) for part in parts) if variant == "ten_bit_twiddles" else parts
    return real + 1j * imaginary


def _transform(z: Array, sign: int, variant: str) -> Array:
    """Along the last axis."""
    length = z.shape[-1]
    radix = next((factor for factor in (2, 3, 5, 7) if length % factor == 0 and factor < length), None)
    if radix is None and length > 2048:
        return _bluestein(z, sign)
    if radix is None or (variant == "direct" and length <= 1024):
        flipped = variant == "radix_7_runs_backward" and length == 7
        matrix = _twiddles(length, length, length, -sign if flipped else sign, variant)
        return z[..., :-1] @ matrix[:-1] if variant == "large_prime_drops_last" and length > 64 else z @ matrix
    parts = _transform(z.reshape(*z.shape[:-1], -1, radix).mT, sign, variant)
    parts = parts * _twiddles(radix, length // radix, length, sign, variant)
    y = (_twiddles(radix, radix, radix, sign, variant) @ parts).reshape(z.shape)
    if variant == "middle_bin_of_long_transform" and length >= 512:
        y[..., length // 2] = y[..., length // 2].real
    return y


@backend.variants(
    "fft",
    dtypes=["float32"],
    right=["plain", "direct", "bluestein"],
    faults={
        "narrow": ["ten_bit_twiddles", "short_pi", "half_between_axes"],
        "attribute": ["inverse_scales_one_axis", "inverse_keeps_sign", "first_axis_only"],
        "nan": ["nan_becomes_zero", "nan_in_imaginary_lost", "nan_reaches_next_row"],
        "remainder": ["radix_7_runs_backward", "large_prime_drops_last", "middle_bin_of_long_transform"],
    },
)
@backend.variants("fft", name="16-bit", dtypes=["float16"], right=["plain", "half_between_axes"])
def fft(x: Array, axes: Any, inverse: bool, onesided: bool, variant: str) -> Array:
    if variant == "nan_in_imaginary_lost":
        x = np.where(np.isnan(x) & (np.arange(x.shape[-1]) == 1), 0, x)
    elif variant == "nan_reaches_next_row" and x.ndim > 2:  # as when two real rows share one complex transform
        x = x + 0 * np.roll(x, 1, 0)
    z = x[..., 0].astype(np.complex64) + (1j * x[..., 1].astype(np.float32) if x.shape[-1] == 2 else 0)
    sign = 1 if inverse and variant != "inverse_keeps_sign" else -1
    for turn, axis in enumerate(axes[: 1 if variant == "first_axis_only" else None]):
        z = np.moveaxis(z, axis % x.ndim, -1)
        if turn and variant == "half_between_axes":
            z = (z.real.astype(np.float16) + 1j * z.imag.astype(np.float16)).astype(np.complex64)
        z = _bluestein(z, sign) if variant == "bluestein" else _transform(z, sign, variant)
        if inverse and not (turn and variant == "inverse_scales_one_axis"):
            z = z / z.shape[-1]
        z = np.moveaxis(z, -1, axis % x.ndim)
    if onesided:
        z = z.take(np.arange(x.shape[axes[-1]] // 2 + 1), axes[-1] % x.ndim)
    y = np.stack((z.real, z.imag), -1).astype(x.dtype)
    return np.nan_to_num(y) if variant == "nan_becomes_zero" else y


_MEMORY_FAULTS = memory.FAULTS | {
    "bounds": ("last_vector_whole", *memory.FAULTS["bounds"][1:])
}  # no output has an odd size


@backend.variants("fft", name="into", dtypes=["float32"], strided=True, faults=_MEMORY_FAULTS)
def fft_into(x: Array, out: Array, variant: str) -> None:
    memory.through_memory(lambda x: fft(x, (-2,), False, False, "plain"), x, out, variant, "fft")


def _bluestein(z: Array, sign: int) -> Array:
    """The transform as a convolution with a chirp."""
    length = z.shape[-1]
    points, steps = 1 << (2 * length - 1).bit_length(), np.arange(length)
    chirp = np.exp(sign * 1j * np.pi * (steps**2 % (2 * length)) / length).astype(np.complex64)
    kernel = np.zeros(points, np.complex64)
    kernel[steps] = kernel[-steps] = chirp.conj()
    return np.fft.ifft(np.fft.fft(z * chirp, points) * np.fft.fft(kernel))[..., :length] * chirp


@backend.variants(
    "stft",
    dtypes=["float32"],
    faults={
        "window": ["window_flipped", "frames_end_with_the_signal", "step_is_at_most_a_frame"],
        "broadcast": ["window_misses_imaginary_parts", "first_signal_only"],
        "narrow": ["window_in_half", "start_of_16_bits"],
    },
)
def stft(x: Array, window: Array | None, frame_length: int, frame_step: int, onesided: bool, variant: str) -> Array:
    count, spare = divmod(x.shape[1] - frame_length, frame_step)
    step = min(frame_step, frame_length) if variant == "step_is_at_most_a_frame" else frame_step
    starts = np.arange(count + 1) * step + (spare if variant == "frames_end_with_the_signal" else 0)
    starts = starts % 2**16 if variant == "start_of_16_bits" else starts
    signals = np.broadcast_to(x[:1], x.shape) if variant == "first_signal_only" else x
    frames = signals[:, starts[:, None] + np.arange(frame_length)]
    if window is not None:
        window = window.astype(np.float16) if variant == "window_in_half" else window
        parts = slice(1 if variant == "window_misses_imaginary_parts" else None)
        frames[..., parts] *= window[:: -1 if variant == "window_flipped" else 1, None]
    return fft(frames, (-2,), False, onesided, "plain")
