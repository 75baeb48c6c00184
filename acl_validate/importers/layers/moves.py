"""Ways of moving data that every format has, where our operator has a narrower form."""

from collections.abc import Sequence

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
