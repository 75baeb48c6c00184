"""The discrete Fourier transform, of whole signals and of their frames."""

import math

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Flag, Int, Ints
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import from_front, require_shapes
from acl_validate.signatures.signature import Input, Signature


def _transformed(x: Shape, axes: Shape, inverse: bool, onesided: bool) -> Shape:
    require(len(x) >= 2 and x[-1] in (1, 2), f"x must be (..., 2), or (..., 1) if it is real, not {shape_text(x)}")
    inside = len(x) - 1 not in from_front(axes, len(x))
    require(axes and inside, f"axes must name axes of {shape_text(x)} other than the last")
    shape = [*x[:-1], 2]
    if onesided:
        require(x[-1] == 1 and not inverse, "onesided needs a real x and a forward transform")
        shape[axes[-1]] = x[axes[-1]] // 2 + 1
    return tuple(shape)


# The last axis holds (real, imaginary), or the real part alone; the result is always (..., 2).
define(
    Signature(
        "fft",
        ["x"],
        {
            "axes": Ints((-2,)),  # counted among all the axes of x, as in ONNX, so -2 is the innermost that can be
            "inverse": Flag(False),  # it also divides by the number of points
            "onesided": Flag(False),  # keeps the first n // 2 + 1 outputs along the last of `axes`
        },
        output=_transformed,
        work=lambda x: 4 * math.prod(x),
    )
)


def _framed(x: Shape, window: Shape | None, frame_length: int, frame_step: int, onesided: bool) -> Shape:
    require(len(x) == 3 and x[2] in (1, 2), f"x must be (N, L, 2), or (N, L, 1) if it is real, not {shape_text(x)}")
    require_shapes({"window": window}, window=(frame_length,))
    require(frame_length <= x[1], f"a frame of {frame_length} is longer than the signal's {x[1]}")
    require(x[2] == 1 or not onesided, "onesided needs a real x")
    return (x[0], (x[1] - frame_length) // frame_step + 1, frame_length // 2 + 1 if onesided else frame_length, 2)


# Gives (N, frames, bins, 2). The signal is not padded: torch's center=False.
define(
    Signature(
        "stft",
        ["x", Input("window", optional=True, constant=True)],
        {"frame_length": Int(minimum=1), "frame_step": Int(minimum=1), "onesided": Flag(True)},
        output=_framed,
        work=lambda x, frame_length, frame_step: 8 * x[0] * ((x[1] - frame_length) // frame_step + 1) * frame_length,
    )
)
