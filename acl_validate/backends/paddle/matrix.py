"""Matrix products."""

from typing import Any

import paddle
from paddle import _legacy_C_ops

from acl_validate.backends.paddle.table import BOTH, Tensor, kernel
from acl_validate.core.errors import Unsupported


@kernel("matmul", "matmul_v2", paths=BOTH)
def matmul(a: Tensor, b: Tensor) -> Any:
    return paddle.matmul(a, b)


@kernel("gemm", "matmul_v2", name="matmul", paths=BOTH)
def transposed_matmul(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Any:
    return paddle.matmul(a, b, transpose_a, transpose_b)


@kernel("gemm", "addmm", name="addmm", single=["alpha", "beta"])
def addmm(a: Tensor, b: Tensor, c: Tensor, alpha: float, beta: float) -> Any:
    if c is None or c.ndim == 0:
        raise Unsupported("addmm needs a c with one or two axes")
    return paddle.addmm(c, a, b, beta=beta, alpha=alpha)


@kernel("fully_connected", "fc", only={"activation": ["none", "relu"], "rank": [2, 3, 4, 5]})
def fully_connected(x: Tensor, weights: Tensor, bias: Tensor, axis: int, activation: str) -> Any:
    """The fused operator that inference graphs use. Its weights are (K, M)."""
    if axis % x.ndim == 0 or (activation == "relu" and bias is None):
        raise Unsupported("fc needs a leading axis, and a bias to go with relu")
    settings = ("in_num_col_dims", axis % x.ndim, "activation_type", "" if activation == "none" else activation)
    return _legacy_C_ops.fc(x, weights.t().contiguous(), bias, *settings)
