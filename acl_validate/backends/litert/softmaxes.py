"""Softmax and its logarithm, along the last axis. The quantisation specification fixes the outputs' encodings."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node, options
from acl_validate.backends.litert.table import APPROXIMATE, kernel


def softmax(x: Tensor, result: Type, beta: float) -> Any:
    return node("SOFTMAX", [x], result, options("Softmax", beta=beta))


def log_softmax(x: Tensor, result: Type) -> Any:
    return node("LOG_SOFTMAX", [x], result)


kernel("softmax", ["float32"])(softmax)
kernel("softmax", ["float16"], xnnpack={"flush": True})(softmax)
kernel("log_softmax", ["float32"])(log_softmax)
for _function, _dtype, _scale, _zero_point in (
    (softmax, "qasymm8", 2**-8, 0),
    (softmax, "qasymm8_signed", 2**-8, -128),
    (softmax, "qsymm16", 2**-15, 0),
    (log_softmax, "qasymm8", 2**-4, 255),
    (log_softmax, "qasymm8_signed", 2**-4, 127),
):
    _only = {"out_scale": [_scale], "out_zero_point": [_zero_point]}
    kernel(_function.__name__, [_dtype], only=_only, ulps=APPROXIMATE[_dtype])(_function)
