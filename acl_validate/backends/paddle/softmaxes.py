"""Softmax and its logarithm."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.adapter import Tensor, kernel


@kernel("softmax")
def softmax(x: Tensor, axis: int) -> Any:
    return functional.softmax(x, axis)


@kernel("log_softmax")
def log_softmax(x: Tensor, axis: int) -> Any:
    return functional.log_softmax(x, axis)
