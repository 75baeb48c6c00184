"""A node of an exported program, as its rule sees it.

A rule takes the `Node`, and then any of the ATen operator's arguments under their names in its schema. Tensors arrive
as values. What the schema calls `self` or `input` is `x`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acl_validate.core.dtypes import DTYPES
from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.rules import Rules
from acl_validate.importers.layers.values import Value, known

_RULES = Rules(f"{__package__}.families")
maps, rules = _RULES.maps, _RULES.all


@dataclass(frozen=True)
class Node:
    type: str  # the operator's name, without "aten." and its overload
    dtypes: Sequence[str]  # of its results
    call: Calls

    def operand(self, given: Value | float, dtype: str | None = None) -> Value:
        """A tensor or a number in that type, by default the first result's."""
        dtype = dtype or self.dtypes[0]
        if not isinstance(given, Value):
            with np.errstate(over="ignore"):
                return known(np.asarray(given).astype(DTYPES[dtype].storage), constant=True)
        if given.dtype == dtype or given.constant:
            return given.cast(dtype)
        return self.call.one("cast", {"to": dtype}, x=given)


def per_axis(numbers: int | Sequence[int], axes: int) -> list[int]:
    """torch lets one number stand for all the axes."""
    listed = [numbers] if isinstance(numbers, int) else list(numbers)
    return listed * axes if len(listed) == 1 else listed
