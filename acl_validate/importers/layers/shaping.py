"""Ways of moving data that every format has, where our operator has a narrower form."""

from collections.abc import Mapping, Sequence

import numpy as np

from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.signatures.shaping import PARTS


def concatenation(call: Calls, parts: Sequence[Value], axis: int) -> Layer | Value:
    """The last call that joins any number of parts, or the only part that is not empty."""
    left = [part for part in parts if 0 not in part.shape]
    need(left, "a tensor is empty")
    while len(left) > len(PARTS):
        left[: len(PARTS)] = call(Layer("concat", dict(zip(PARTS, left)), {"axis": axis}))
    return left[0] if len(left) == 1 else Layer("concat", dict(zip(PARTS, left)), {"axis": axis})


def concatenated(call: Calls, parts: Sequence[Value], axis: int) -> Value:
    found = concatenation(call, parts, axis)
    return found if isinstance(found, Value) else call(found)[0]


def expansion(x: Value, shape: Sequence[int]) -> Layer:
    """x broadcast against that shape."""
    full = np.broadcast_shapes(x.shape, tuple(shape))
    x = x.reshaped(*(1,) * (len(full) - x.rank), *x.shape)
    return Layer("tile", {"x": x}, {"repeats": [wanted // max(size, 1) for wanted, size in zip(full, x.shape)]})


def slicing(x: Value, slices: Mapping[int, slice]) -> Layer:
    """Python's slices, by axis."""
    start, stop, step = [0] * x.rank, list(x.shape), [1] * x.rank
    for axis, wanted in slices.items():
        size = x.shape[axis]
        first, last, by = wanted.indices(size)
        need(range(first, last, by), "a tensor is empty")
        start[axis], stop[axis], step[axis] = first, -size - 1 if last < 0 else last, by
    return Layer("slice", {"x": x}, {"start": start, "stop": stop, "step": step})


def padding(call: Calls, x: Value, pads: Sequence[tuple[int, int]], mode: str, value: float) -> Layer | Value:
    """A negative pad cuts."""
    if any(min(pair) < 0 for pair in pads):
        start = [max(-before, 0) for before, _ in pads]
        stop = [max(size + min(after, 0), 0) for size, (_, after) in zip(x.shape, pads)]
        x = call.one("slice", {"start": start, "stop": stop}, x=x)
        pads = [(max(before, 0), max(after, 0)) for before, after in pads]
        if not any(map(any, pads)):
            return x
    return Layer("pad", {"x": x}, {"pads": pads, "mode": mode, "value": float(value) if mode == "constant" else 0})
