"""Logic on booleans, and on each bit of integers."""

from typing import Any

import paddle

from acl_validate.backends.paddle.table import Tensor, kernel


def _negation(op: str) -> None:
    @kernel(op)
    def negate(x: Tensor) -> Any:
        return getattr(paddle, op)(x)


def _gate(op: str) -> None:
    @kernel(op)
    def combine(x: Tensor, y: Tensor) -> Any:
        return getattr(paddle, op)(x, y)


for _family in ("logical", "bitwise"):
    _negation(f"{_family}_not")
    for _name in ("and", "or", "xor"):
        _gate(f"{_family}_{_name}")
