"""Changing a tensor's element type. quantize_linear is left out: it takes a range for a scale, and gives floats."""

from typing import Any

import paddle
from paddle import _legacy_C_ops

from acl_validate.backends.paddle.table import Tensor, kernel, registered
from acl_validate.core.dtypes import FLOAT8S
from acl_validate.signatures.conversion import CASTABLE

_TO = [dtype for dtype in CASTABLE if dtype in registered("cast") and dtype not in FLOAT8S]


@kernel("cast", only={"to": _TO})
@kernel("cast", name="cast_to_float8", only={"to": FLOAT8S, "saturate": [True]})
def cast(x: Tensor, to: str) -> Any:
    return x.cast(to)


# Paddle's channel-wise quantisation has code for the axes 0 and 1 alone.
@kernel("dequantize", "dequantize_linear", only={"zero_point": [0], "axis": [None, 0, 1], "to": ["float32", "float64"]})
def dequantize(x: Tensor, scale: Any, to: str, axis: int | None) -> Any:
    """Paddle's scale is the value of the code `qmax`, and has the result's type. It is symmetric."""
    scales = paddle.to_tensor(scale, to).reshape([-1])
    settings = ("quant_axis", -1 if axis is None else axis, "qmax", 1)
    return _legacy_C_ops.dequantize_linear(x, scales, paddle.zeros_like(scales), *settings)
