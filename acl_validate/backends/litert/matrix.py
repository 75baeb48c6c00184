"""Matrix products."""

from typing import Any

from acl_validate.backends.litert.layers import STEPS, WEIGHTS, layer_bias
from acl_validate.backends.litert.nodes import Tensor, Type, node, options, plain, type_code
from acl_validate.backends.litert.table import ACTIVATIONS, FUSED, kernel
from acl_validate.core.errors import Unsupported


@kernel("matmul", ("float32", "qasymm8_signed"), only={"rank": [2, 3, 4, 5]})
@kernel("matmul", ["qsymm16"], only={"rank": [2, 3, 4, 5]}, ulps=STEPS["qsymm16"])
def matmul(a: Tensor, b: Tensor, result: Type) -> Any:
    if not 2 <= len(b.shape) <= 5:
        raise Unsupported("BATCH_MATMUL takes ranks from 2 to 5")
    return node("BATCH_MATMUL", [a, b], result, options("BatchMatMul"))


@kernel("integer_gemm", ["int8"], only={"rank": [2, 3, 4, 5]})
def integer_gemm(a: Tensor, b: Tensor) -> Any:
    """With an int32 output the operator gives the sums of the codes' products, and has no zero points."""
    return matmul(a, b, plain("int32"))


@kernel("gemm", ["float32"])
def gemm(a: Tensor, b: Tensor, result: Type, transpose_a: bool, transpose_b: bool) -> Any:
    return node("BATCH_MATMUL", [a, b], result, options("BatchMatMul", adjX=transpose_a, adjY=transpose_b))


def fully_connected(x: Tensor, weights: Tensor, bias: Tensor | None, result: Type, axis: int, activation: str) -> Any:
    """The operator keeps all the leading axes of x, or else makes it a matrix."""
    settings = options("FullyConnected", fusedActivationFunction=ACTIVATIONS[activation], keepNumDims=axis == -1)
    if x.type.storage == "int16":
        settings.quantizedBiasType = type_code("int64")  # without a bias it would otherwise sum in 32 bits
    return node("FULLY_CONNECTED", [x, weights, layer_bias(bias, x, weights)], result, settings)


for _dtype, _weights in WEIGHTS.items():
    _only = FUSED | {"axis": [-1, 1], "weights_dtype": _weights}
    kernel("fully_connected", [_dtype], only=_only, ulps=STEPS[_dtype])(fully_connected)
