"""Casts. quantize_linear and dequantize_linear are left out: they simulate quantisation on floats."""

from typing import Any

from acl_validate.backends.paddle.adapter import Tensor, kernel, registered
from acl_validate.signatures.conversion import CASTABLE


@kernel("cast", only={"to": [dtype for dtype in CASTABLE if dtype in registered("cast")]})
def cast(x: Tensor, to: str) -> Any:
    return x.cast(to)
