"""The Fourier transform of real data, over the innermost one or two axes."""

from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.backends.litert.adapter import kernel
from acl_validate.backends.litert.model import Tensor, constant, plain, run
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape


@kernel("fft", ["float32"], only={"axes": [(-2,), (-3, -2)], "onesided": [True]})
def fft(x: Tensor, axes: Shape) -> Any:
    planes = x.values[..., 0] if len(axes) == 2 else x.values[..., None, :, 0]
    if any(size & (size - 1) for size in planes.shape[-2:]):
        raise Unsupported("the lengths must be powers of two")
    spectrum = run("RFFT2D", [replace(x, values=planes), constant(planes.shape[-2:])], plain(np.complex64))
    return (spectrum if len(axes) == 2 else spectrum[..., 0, :])[..., None].view(np.float32)
