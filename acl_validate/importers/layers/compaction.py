"""Results whose length depends on the data. Our operators fill them up, and a model holds them without the filling.

Each function gives None for a result whose values, and so whose length, are not known.
"""

import math

from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.layer import Layer
from acl_validate.importers.layers.values import Value


def nonzero(call: Calls, x: Value) -> Value | None:
    """A row of coordinates for each element that is not 0."""
    rows = call.one("nonzero", x=x)
    return None if rows.data is None else rows.part(0, 0, int((rows.data[:, 0] >= 0).sum()))


def compressed(call: Calls, x: Value, condition: Value, axis: int | None) -> Value | None:
    """Without an axis, of the flattened x. What the condition does not reach is left out."""
    if axis is None:
        x, axis = x.reshaped(math.prod(x.shape)), 0
    x = x.part(axis, 0, min(condition.shape[0], x.shape[axis]))
    kept, count = call(Layer("compress", {"x": x, "condition": condition}, {"axis": axis}))
    return None if count.data is None else kept.part(axis, 0, int(count.data))


def unique(call: Calls, x: Value, order: str, *, return_first: bool = False) -> list[Value | None]:
    """The outputs of our `unique`."""
    values, inverse, counts, *first = call(Layer("unique", {"x": x}, {"order": order, "return_first": return_first}))
    if counts.data is None:
        return [None, inverse, None, *(None for _ in first)]
    length = int((counts.data > 0).sum())
    return [values.part(0, 0, length), inverse, *(value.part(0, 0, length) for value in (counts, *first))]
