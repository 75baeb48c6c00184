"""Matrix products."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.activations import activate
from acl_validate.backends.onnx.arguments import SIGNED_WEIGHTS, encoding, require_float32
from acl_validate.backends.onnx.graph import Graph, Value, like
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, Array


@STANDARD.builder("matmul", dtypes=FLOATS, node="MatMul")
def matmul(graph: Graph, a: Value, b: Value) -> Value:
    return graph.node("MatMul", a, b)


@STANDARD.builder(
    "matmul",
    name="QLinearMatMul",
    dtypes=["qasymm8", "qasymm8_signed"],
    node="QLinearMatMul",
    only={"b_dtype": SIGNED_WEIGHTS},
)
def quantized_matmul(
    graph: Graph,
    a: Value,
    b: Value,
    b_dtype: str,
    a_scale: float,
    a_zero_point: int,
    b_scale: Any,
    b_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Value:
    if b.ndim > 2 and np.ndim(b_scale):  # each batch needs its own row of scales
        b_scale = np.broadcast_to(b_scale, (*b.shape[:-2], 1, b.shape[-1]))
    left, right = (a, *encoding(a, a_scale, a_zero_point)), (b, *encoding(b, b_scale, b_zero_point))
    return graph.node("QLinearMatMul", *left, *right, *encoding(a, out_scale, out_zero_point))


def _addend(graph: Graph, c: Value | None, a: Value) -> Value | Array | None:
    """Gemm's third input is optional only from opset 11."""
    return like(a, [0]) if c is None and graph.opset < 11 else c


@STANDARD.builder("gemm", dtypes=FLOATS, node="Gemm")
def gemm(
    graph: Graph,
    a: Value,
    b: Value,
    c: Value | None,
    alpha: float,
    beta: float,
    transpose_a: bool,
    transpose_b: bool,
    activation: str,
    activation_args: tuple[float, ...],
) -> Value:
    require_float32(a, alpha=alpha, beta=beta)
    transposed: dict[str, Any] = {"transA": int(transpose_a), "transB": int(transpose_b)}
    y = graph.node("Gemm", a, b, _addend(graph, c, a), alpha=float(alpha), beta=float(beta), **transposed)
    return activate(graph, y, activation, activation_args)


@STANDARD.builder("fully_connected", dtypes=FLOATS, node="Gemm")
def fully_connected(
    graph: Graph,
    x: Value,
    weights: Value,
    bias: Value | None,
    axis: int,
    activation: str,
    activation_args: tuple[float, ...],
) -> Value:
    is_matrix = x.ndim == 2 and axis % 2 == 1
    rows = x if is_matrix else graph.node("Flatten", x, axis=graph.axis(axis, x.ndim))
    y = graph.node("Gemm", rows, weights, _addend(graph, bias, x), transB=1)
    if not is_matrix:
        y = graph.reshape(y, (*x.shape[:axis], weights.shape[0]))
    return activate(graph, y, activation, activation_args)


@STANDARD.builder("integer_gemm", dtypes=["uint8", "int8"], node="MatMulInteger")
def integer_gemm(graph: Graph, a: Value, b: Value, a_zero_point: int, b_zero_point: int, b_dtype: str) -> Value:
    return graph.node("MatMulInteger", a, b, like(a, a_zero_point), like(b, b_zero_point))
