"""What the operators that only move values have in common."""

from collections.abc import Sequence

from acl_validate.core.dtypes import DTYPES, FLOATS, INTEGERS
from acl_validate.core.errors import require

MOVABLE = (*FLOATS, *INTEGERS, "bool")


def from_front(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """Axes that may count from the end, as distinct positions."""
    for axis in axes:
        require(-rank <= axis < rank, f"axis {axis} does not exist at rank {rank}")
    positions = tuple(axis % rank for axis in axes)
    require(len(set(positions)) == len(positions), f"{tuple(axes)} names an axis twice")
    return positions


def require_held(name: str, value: float, dtype: str) -> None:
    """A constant for an integer or bool tensor must be one of that type's values. Other types round it."""
    held = DTYPES[dtype]
    if held.kind in ("int", "bool"):
        require(value.is_integer() and held.min <= value <= held.max, f"{name}={value:g} is not a value of {dtype}")
