"""Tensors made from attributes alone."""

from typing import Any

import paddle

from acl_validate.backends.paddle.table import kernel
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.shapes import Shape


def _number(value: float, dtype: str) -> float:
    return value if DTYPES[dtype].kind == "float" else int(value)


@kernel("range")
def arange(dtype: str, start: float, stop: float, step: float) -> Any:
    return paddle.arange(*(_number(value, dtype) for value in (start, stop, step)), dtype=dtype)


@kernel("fill", "fill_constant")
def fill(dtype: str, shape: Shape, value: float) -> Any:
    return paddle.full(list(shape), _number(value, dtype), dtype)
