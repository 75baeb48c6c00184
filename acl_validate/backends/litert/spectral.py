"""The Fourier transform of real data, over the innermost one or two axes."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.nodes import Decoded, Tensor, constant, node, plain
from acl_validate.backends.litert.table import kernel
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape


@kernel("fft", ["float32"], only={"axes": [(-2,), (-3, -2)], "onesided": [True]})
def fft(x: Tensor, axes: Shape) -> Any:
    planes = x.values[..., 0] if len(axes) == 2 else x.values[..., None, :, 0]
    if any(size & (size - 1) for size in planes.shape[-2:]):
        raise Unsupported("the lengths must be powers of two")
    spectrum = node("RFFT2D", [x.holding(planes), constant(planes.shape[-2:])], plain(np.complex64))

    def as_pairs(values: Array) -> tuple[Array]:
        rows = values if len(axes) == 2 else values[..., 0, :]
        return (rows[..., None].view(np.float32),)

    return Decoded([spectrum], as_pairs)
