"""Matrix products. The runtime has no float8 product on the CPU, and no output stage or folding as an operator."""

from typing import Any

import numpy as np

from acl_validate.backends.onnxruntime.adapter import SINGLE, Graph, backend, encoding, run
from acl_validate.backends.onnxruntime.fused import activate
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

_QUANTIZED = ("qasymm8", "qasymm8_signed")
_SIGNED = ["same", "qsymm8_per_channel", "qsymm8", "qasymm8_signed"]


@backend.kernel("matmul", dtypes=(*SINGLE, "float64"))
def matmul(a: Array, b: Array) -> Array:
    return run("MatMul", a, b)


@backend.kernel("matmul", name="QLinearMatMul", dtypes=_QUANTIZED, only={"b_dtype": _SIGNED})
def quantized_matmul(
    a: Array,
    b: Array,
    b_dtype: str,
    a_scale: float,
    a_zero_point: int,
    b_scale: Any,
    b_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Array:
    if b.ndim > 2 and np.ndim(b_scale):  # each batch needs its own row of scales
        b_scale = np.broadcast_to(b_scale, (*b.shape[:-2], 1, b.shape[-1])).copy()
    left, right = (a, *encoding(a, a_scale, a_zero_point)), (b, *encoding(b, b_scale, b_zero_point))
    return run("QLinearMatMul", *left, *right, *encoding(a, out_scale, out_zero_point))


@backend.kernel("gemm", dtypes=SINGLE)
@backend.kernel("gemm", dtypes=["float64"], only={"activation": ["none"]})
def gemm(
    a: Array,
    b: Array,
    c: Array | None,
    alpha: float,
    beta: float,
    transpose_a: bool,
    transpose_b: bool,
    activation: str,
    activation_args: tuple[float, ...],
    dtype: str,
) -> Array:
    if dtype == "float64" and any(float(np.float32(factor)) != factor for factor in (alpha, beta)):
        raise Unsupported("ONNX holds alpha and beta in float32")
    graph = Graph()
    y = graph.node("Gemm", a, b, c, alpha=alpha, beta=beta, transA=int(transpose_a), transB=int(transpose_b))
    return graph.run(activate(graph, y, activation, activation_args, dtype))


@backend.kernel("fully_connected", dtypes=SINGLE)
def fully_connected(
    x: Array,
    weights: Array,
    bias: Array | None,
    axis: int,
    activation: str,
    activation_args: tuple[float, ...],
    dtype: str,
) -> Array:
    graph = Graph()
    y = graph.node("Gemm", graph.node("Flatten", x, axis=axis), weights, bias, transB=1)
    y = graph.node("Reshape", y, np.array([*x.shape[:axis], -1]))
    return graph.run(activate(graph, y, activation, activation_args, dtype))


@backend.kernel("fully_connected", name="QGemm", dtypes=_QUANTIZED, only={"rank": [2], "weights_dtype": _SIGNED})
def quantized_fully_connected(
    x: Array,
    weights: Array,
    bias: Array | None,
    weights_dtype: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Array:
    return run(
        "QGemm",
        x,
        *encoding(x, x_scale, x_zero_point),
        weights,
        *encoding(weights, weights_scale, weights_zero_point),
        bias,
        *encoding(x, out_scale, out_zero_point),
        domain="com.microsoft",
        transB=1,
    )


@backend.kernel("integer_gemm", dtypes=["uint8", "int8"])
def integer_gemm(a: Array, b: Array, a_zero_point: int, b_zero_point: int, b_dtype: str) -> Array:
    return run("MatMulInteger", a, b, np.asarray(a_zero_point, a.dtype), np.asarray(b_zero_point, b.dtype))
