"""Shapes and arguments for the functions of one tensor."""

import math
from collections.abc import Iterator

from acl_validate.datasets.activations import ARGUMENTS
from acl_validate.datasets.algebra import Dataset, make
from acl_validate.datasets.draw import Draw
from acl_validate.datasets.spaces import Columns
from acl_validate.datasets.sweeps import every_length
from acl_validate.signatures.attributes import Real

_ARGUMENTS = {
    **ARGUMENTS,
    "clamp": (*ARGUMENTS["clamp"], (-0.1, 1.3), (0.5, math.inf), (-math.inf, -0.25), (1.5, 1.5)),
    "hard_sigmoid": ((0.2, 0.5), (0.25, 0.6), (0.5, 0.875)),
}
_INTEGER_LIMITS = ((1, 6), (20, 100), (0, 127), (-20, 100), (-100, -3), (-30000, 2**24 + 1), (2**24 + 1, 2**31 - 3))


class SmallUnaryDataset(Dataset):
    """A scalar, each rank, and lengths on both sides of vector and block sizes."""

    def __init__(self) -> None:
        shapes = [(), (1,), (3,), (67,), (7, 7), (2, 13, 27), (1, 16, 32, 32), (2, 3, 2, 3, 5), (70001,)]
        self._become(make("x", shapes))


class LargeUnaryDataset(Dataset):
    """Activations of MobileNetV2, ResNet-50 and a small transformer's feed-forward layer."""

    def __init__(self) -> None:
        self._become(make("x", [(1, 96, 112, 112), (1, 256, 56, 56), (1, 128, 1536)]))


def draw_arguments(d: Draw) -> Columns:
    attributes = d.kernel.signature.attributes
    names = [name for name, kind in attributes.items() if isinstance(kind, Real)]
    options: list[tuple[float, ...]] = [*_ARGUMENTS.get(d.op, ()), tuple(attributes[name].default for name in names)]
    if d.op == "clamp":
        options.pop()  # without limits it is a copy
        if d.dtype.kind == "int":
            options = [pair for pair in _INTEGER_LIMITS if d.dtype.min <= pair[0] and pair[1] <= d.dtype.max]
    row = {name: d.attr(name, [value]) for name, value in zip(names, d.pick("arguments", options))}
    return row | d.attrs("approximate", "ties", *["overflow"] * (d.dtype.kind == "int"))


def grid_unary(d: Draw) -> Iterator[Columns]:
    return (row | draw_arguments(d) for row in every_length(d))


def draw_unary(d: Draw) -> Columns:
    return {"x": d.shape()} | draw_arguments(d)
