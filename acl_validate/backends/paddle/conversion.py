"""Casts. quantize_linear and dequantize_linear are left out: they simulate quantisation on floats."""

from typing import Any

from acl_validate.backends.paddle.adapter import Tensor, kernel
from acl_validate.signatures.conversion import CASTABLE

# To Paddle's Python interface, "uint16" means bfloat16, and the wider unsigned types do not exist.
_TYPES = [dtype for dtype in CASTABLE if dtype not in ("uint16", "uint32", "uint64")]


@kernel("cast", dtypes=_TYPES, only={"to": _TYPES})
def cast(x: Tensor, to: str) -> Any:
    return x.cast(to)
