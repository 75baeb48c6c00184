"""Comparisons and selection."""

from typing import Any

import paddle

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.signatures.comparison import COMPARISONS


def _register(op: str) -> None:
    native = f"{op}_than" if op in ("less", "greater") else op

    @kernel(op, native)
    def compare(x: Tensor, y: Tensor) -> Any:
        return getattr(paddle, native)(x, y)


for _op in COMPARISONS:
    _register(_op)


@kernel("select", "where")
def select(x: Tensor, y: Tensor, condition: Tensor) -> Any:
    return paddle.where(condition, x, y)
