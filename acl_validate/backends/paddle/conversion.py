"""Casts. quantize_linear and dequantize_linear are left out: they simulate quantisation on floats."""

from typing import Any

from acl_validate.backends.paddle.adapter import Tensor, kernel, registered
from acl_validate.core.dtypes import FLOAT8S
from acl_validate.signatures.conversion import CASTABLE

_TO = [dtype for dtype in CASTABLE if dtype in registered("cast") and dtype not in FLOAT8S]


@kernel("cast", only={"to": _TO})
@kernel("cast", name="cast_to_float8", only={"to": FLOAT8S, "saturate": [True]})
def cast(x: Tensor, to: str) -> Any:
    return x.cast(to)
