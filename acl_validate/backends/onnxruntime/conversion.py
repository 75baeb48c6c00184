"""quantize, dequantize and cast."""

from typing import Any

import numpy as np
import onnx

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import DTYPES, FLOAT8S, Array
from acl_validate.signatures.conversion import CASTABLE, CODES


def _parameters(scale: Any, zero_point: Any, codes: str) -> tuple[Array, Array]:
    return np.asarray(scale, np.float32), np.asarray(zero_point).astype(DTYPES[codes].storage)


# For float16 data the runtime wants a float16 scale, which cannot hold a case's.
@backend.kernel("quantize", dtypes=["float32"], only={"to": CODES + FLOAT8S})
def quantize(x: Array, scale: Any, zero_point: Any, to: str, axis: int | None, saturate: bool) -> Array:
    parameters = _parameters(scale, zero_point, to)
    return run("QuantizeLinear", x, *parameters, axis=axis, saturate=int(saturate or to not in FLOAT8S))


@backend.kernel("dequantize", dtypes=(*CODES, "int32", *FLOAT8S))
def dequantize(x: Array, scale: Any, zero_point: Any, axis: int | None, dtype: str) -> Array:
    return run("DequantizeLinear", x, *_parameters(scale, zero_point, dtype), axis=axis)


def _cast(x: Array, to: str, **attributes: Any) -> Array:
    return run("Cast", x, to=onnx.helper.np_dtype_to_tensor_dtype(DTYPES[to].storage), **attributes)


@backend.kernel("cast", dtypes=CASTABLE, only={"to": [to for to in CASTABLE if to not in FLOAT8S]})
def cast(x: Array, to: str) -> Array:
    return _cast(x, to)


@backend.kernel("cast", name="float8", dtypes=CASTABLE, only={"to": FLOAT8S})
def cast_to_float8(x: Array, to: str, saturate: bool) -> Array:
    """ONNX's saturate applies to these types alone."""
    return _cast(x, to, saturate=int(saturate))
