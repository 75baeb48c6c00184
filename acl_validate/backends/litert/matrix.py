"""Matrix products."""

from typing import Any

from acl_validate.backends.litert.adapter import ACTIVATIONS, FUSED, kernel, needs_rank
from acl_validate.backends.litert.layers import STEPS, WEIGHTS, stored, stored_bias
from acl_validate.backends.litert.model import Tensor, Type, options, run


@kernel("matmul", ("float32", "qasymm8_signed"), only={"rank": [2, 3, 4, 5]})
@kernel("matmul", ["qsymm16"], only={"rank": [2, 3, 4, 5]}, ulps=STEPS["qsymm16"])
def matmul(a: Tensor, b: Tensor, result: Type) -> Any:
    return run("BATCH_MATMUL", [a, needs_rank(b, 5, least=2)], result, options("BatchMatMul"))


@kernel("gemm", ["float32"])
def gemm(a: Tensor, b: Tensor, result: Type, transpose_a: bool, transpose_b: bool) -> Any:
    return run("BATCH_MATMUL", [a, b], result, options("BatchMatMul", adjX=transpose_a, adjY=transpose_b))


def fully_connected(x: Tensor, weights: Tensor, bias: Tensor | None, result: Type, axis: int, activation: str) -> Any:
    """The operator keeps all the leading axes of x, or else makes it a matrix."""
    settings = options("FullyConnected", fusedActivationFunction=ACTIVATIONS[activation], keepNumDims=axis == -1)
    return run(
        "FULLY_CONNECTED", [x, stored(weights), stored_bias(bias, x, weights, weights.shape[0])], result, settings
    )


for _dtype, _weights in WEIGHTS.items():
    _only = FUSED | {"axis": [-1, 1], "weights_dtype": _weights}
    kernel("fully_connected", [_dtype], only=_only, ulps=STEPS[_dtype])(fully_connected)
