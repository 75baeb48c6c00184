"""The space of the fused elementwise operators. Their stock shapes are the broadcast datasets."""

from typing import Any

from acl_validate.datasets.activations import draw_activation
from acl_validate.datasets.broadcasting import draw_pair, invalid_pair
from acl_validate.datasets.draw import Draw


def draw_elementwise(d: Draw) -> dict[str, Any]:
    row = draw_activation(d) | draw_pair(d)
    return row | d.attrs("overflow", "division") if d.dtype.kind == "int" else row


def invalid_elementwise(row: dict[str, Any]) -> list[dict[str, Any]]:
    return [*invalid_pair(row), {"x": (2, 3, 4), "y": (3, 4), "axis": 2}]


def invalid_division(row: dict[str, Any]) -> list[dict[str, Any]]:
    return invalid_elementwise(row) + [{"data": "zero_divisor"}] * ("int" in row["dtype"])
