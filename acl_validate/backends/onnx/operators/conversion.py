"""quantize, dequantize and cast."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx import schemas
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import DTYPES, FLOAT8S, Array
from acl_validate.signatures.conversion import CASTABLE, CODES


def _parameters(graph: Graph, scale: Any, zero_point: Any, codes: str, axis: int | None) -> tuple[Array, Array]:
    if axis is not None:
        graph.require_opset(13, "a scale for each channel")
    return np.asarray(scale, np.float32), np.asarray(zero_point).astype(DTYPES[codes].storage)


# For float16 data ONNX wants a float16 scale, which cannot hold a case's.
@STANDARD.builder("quantize", dtypes=["float32"], node="QuantizeLinear", only={"to": CODES + FLOAT8S})
def quantize(graph: Graph, x: Value, scale: Any, zero_point: Any, to: str, axis: int | None, saturate: bool) -> Value:
    parameters = _parameters(graph, scale, zero_point, to, axis)
    return graph.node("QuantizeLinear", x, *parameters, axis=axis, saturate=int(saturate or to not in FLOAT8S))


@STANDARD.builder("dequantize", dtypes=(*CODES, "int32", *FLOAT8S), node="DequantizeLinear")
def dequantize(graph: Graph, x: Value, scale: Any, zero_point: Any, axis: int | None, dtype: str) -> Value:
    return graph.node("DequantizeLinear", x, *_parameters(graph, scale, zero_point, dtype, axis), axis=axis)


@STANDARD.builder("cast", dtypes=CASTABLE, node="Cast", only={"to": [to for to in CASTABLE if to not in FLOAT8S]})
def cast(graph: Graph, x: Value, to: str) -> Value:
    if to == "bfloat16":
        graph.require_opset(13, "bfloat16")
    return graph.node("Cast", x, to=schemas.element_type(DTYPES[to].storage))


@STANDARD.builder("cast", name="float8", dtypes=CASTABLE, node="Cast", since=19, only={"to": FLOAT8S})
def cast_to_float8(graph: Graph, x: Value, to: str, saturate: bool) -> Value:
    """ONNX's saturate applies to these types alone."""
    return graph.node("Cast", x, to=schemas.element_type(DTYPES[to].storage), saturate=int(saturate))
