"""Matrix products. Each is a MatMul, which the plug-in turns into FullyConnected where b is a constant."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.fused import FUSED, activate, affine
from acl_validate.backends.openvino.nodes import ints, real, shape_of
from acl_validate.backends.openvino.table import FACTORS, builder

builder("matmul", lowers=FACTORS)(lambda a, b: ops.matmul(a, b, False, False))


def _times(x: Node, factor: float) -> Node:
    return affine(x, None if factor == 1 else real(factor), None)


@builder("gemm", lowers=FACTORS)
def gemm(a: Node, b: Node, c: Node | None, alpha: float, beta: float, transpose_a: bool, transpose_b: bool) -> Node:
    product = _times(ops.matmul(a, b, transpose_a, transpose_b), alpha)
    return product if c is None or beta == 0 else ops.add(product, _times(c, beta))


@builder("fully_connected", lowers=FACTORS, weights=["weights", "bias"], only=FUSED)
def fully_connected(
    x: Node, weights: Node, bias: Node | None, axis: int, activation: str, activation_args: tuple[float, ...]
) -> Node:
    rows = ops.reshape(x, ints([*shape_of(x)[:axis], -1]), False)
    return activate(affine(ops.matmul(rows, weights, False, True), None, bias), activation, activation_args)
