"""Softmax and its logarithm."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.table import BOTH, Tensor, kernel


@kernel("softmax", paths=BOTH)
def softmax(x: Tensor, axis: int) -> Any:
    return functional.softmax(x, axis)


@kernel("log_softmax", paths=BOTH)
def log_softmax(x: Tensor, axis: int) -> Any:
    return functional.log_softmax(x, axis)
