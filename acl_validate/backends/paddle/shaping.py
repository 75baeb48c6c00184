"""Reshaping, joining, cutting, repeating and padding."""

from typing import Any

import paddle
from paddle.nn import functional

from acl_validate.backends.paddle.table import Tensor, data_format, flat, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_BORDERS = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


@kernel("reshape")
def reshape(x: Tensor, shape: Shape) -> Any:
    return paddle.reshape(x, list(shape))


@kernel("flatten", "flatten_contiguous_range")
def flatten(x: Tensor, axis: int, end_axis: int) -> Any:
    return paddle.flatten(x, axis, end_axis)


@kernel("squeeze", "squeeze2")
def squeeze(x: Tensor, axes: Shape) -> Any:
    return paddle.squeeze(x, list(axes) or None)


@kernel("unsqueeze", "unsqueeze2")
def unsqueeze(x: Tensor, axes: Shape) -> Any:
    # Paddle inserts one axis after another, so positions in the result must come in rising order.
    return paddle.unsqueeze(x, sorted(axis % (x.ndim + len(axes)) for axis in axes))


@kernel("permute", "transpose2")
def permute(x: Tensor, perm: Shape) -> Any:
    return paddle.transpose(x, list(perm)).contiguous()


def _joining(op: str) -> None:
    @kernel(op)
    def join(
        x0: Tensor, x1: Tensor, x2: Tensor, x3: Tensor, x4: Tensor, x5: Tensor, x6: Tensor, x7: Tensor, axis: int
    ) -> Any:
        return getattr(paddle, op)([part for part in (x0, x1, x2, x3, x4, x5, x6, x7) if part is not None], axis)


_joining("concat")
_joining("stack")


@kernel("split")
def split(x: Tensor, sizes: Shape, axis: int) -> Any:
    return paddle.split(x, list(sizes), axis)


@kernel("unstack")
def unstack(x: Tensor, axis: int) -> Any:
    return paddle.unstack(x, axis)


@kernel("slice", "strided_slice")
def strided_slice(x: Tensor, start: Shape, stop: Shape, step: Shape) -> Any:
    return x[tuple(map(slice, start, stop, step))].contiguous()


@kernel("tile")
def tile(x: Tensor, repeats: Shape) -> Any:
    return paddle.tile(x, list(repeats))


@kernel("reverse", "flip")
def reverse(x: Tensor, axes: Shape) -> Any:
    return paddle.flip(x, list(axes))


@kernel("pad")
def pad(x: Tensor, pads: PadPairs, value: float) -> Any:
    return functional.pad(x, flat(pads), value=value)


@kernel("pad", "pad3d", name="pad3d", only={"mode": list(_BORDERS), "rank": [3, 4, 5]})
def pad3d(x: Tensor, pads: PadPairs, mode: str) -> Any:
    for layout, kept, spatial in (("NCHW", pads[:2], pads[2:]), ("NHWC", (pads[0], pads[-1]), pads[1:-1])):
        if not any(flat(kept)):
            return functional.pad(x, flat(spatial[::-1]), _BORDERS[mode], data_format=data_format(layout, x.ndim))
    raise Unsupported("these modes pad the spatial axes only")
