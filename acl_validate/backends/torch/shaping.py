"""Reshaping, joining, cutting, repeating and padding. A view is copied by torch, so that it is torch that moves it."""

from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import NUMBERS, implements
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.windows import PadPairs

Part: TypeAlias = Tensor | None

_kernel = partial(implements, dtypes=MOVABLE, strided=True)
_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def _copied(view: Tensor) -> Tensor:
    return view.contiguous()


@_kernel("reshape")
def reshape(x: Tensor, shape: Shape) -> Tensor:
    return _copied(x.reshape(shape))


@_kernel("flatten")
def flatten(x: Tensor, axis: int, end_axis: int) -> Tensor:
    return _copied(x.flatten(axis, end_axis))


@_kernel("squeeze")
def squeeze(x: Tensor, axes: Shape) -> Tensor:
    return _copied(x.squeeze(axes) if axes else x.squeeze())


@_kernel("unsqueeze")
def unsqueeze(x: Tensor, axes: Shape) -> Tensor:
    if len(axes) > 1:
        raise Unsupported("torch inserts one axis at a time")
    return _copied(x.unsqueeze(*axes))


@_kernel("permute")
def permute(x: Tensor, perm: Shape) -> Tensor:
    return _copied(x.permute(perm))


def _define_join(op: str, function: Any) -> None:
    @_kernel(op)
    def join(x0: Tensor, x1: Tensor, x2: Part, x3: Part, x4: Part, x5: Part, x6: Part, x7: Part, axis: int) -> Tensor:
        return function([x for x in (x0, x1, x2, x3, x4, x5, x6, x7) if x is not None], axis)


_define_join("concat", torch.cat)
_define_join("stack", torch.stack)


@_kernel("split")
def split(x: Tensor, sizes: Shape, axis: int) -> tuple[Tensor, ...]:
    return tuple(torch.split_with_sizes_copy(x, sizes, axis))


@_kernel("unstack")
def unstack(x: Tensor, axis: int) -> tuple[Tensor, ...]:
    return tuple(map(_copied, x.unbind(axis)))


@_kernel("slice")
def strided_slice(x: Tensor, start: Shape, stop: Shape, step: Shape) -> Tensor:
    if min(step, default=1) < 0:
        raise Unsupported("torch has no negative steps")
    return _copied(x[tuple(map(slice, start, stop, step))])


@_kernel("tile")
def tile(x: Tensor, repeats: Shape) -> Tensor:
    return x.repeat(repeats)


@_kernel("reverse", dtypes=(*NUMBERS, "bool"))
def reverse(x: Tensor, axes: Shape) -> Tensor:
    return x.flip(axes)


@_kernel("pad", only={"mode": list(_MODES)})
def pad(x: Tensor, pads: PadPairs, mode: str, value: float) -> Tensor:
    padded = x.ndim
    if mode != "constant":
        padded = min(x.ndim - 1, 3)
        if not 2 <= x.ndim <= 5 or any(map(any, pads[: x.ndim - padded])):
            raise Unsupported("torch's other modes pad the last 1 to 3 axes, after one or two that they leave alone")
    widths = [width for pair in pads[::-1][:padded] for width in pair]
    return functional.pad(x, widths, _MODES[mode], value if mode == "constant" else None)
