"""Matrix products."""

import math

import numpy as np

from acl_validate.importers.layers.contraction import contracted
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived
from acl_validate.importers.onnx.nodes import Node, maps
from acl_validate.importers.onnx.quantization import by_zero_point, zero_point_of


@maps("MatMul")
def _matmul(node: Node) -> Layer:
    return Layer("matmul", {"a": node[0], "b": node[1]})


@maps("Gemm")
def gemm(node: Node) -> Layer:
    a, b, c = node[0], node[1], node.optional(2)
    node.get("broadcast")  # before opset 7; the shapes say the same
    attrs = {"alpha": node.get("alpha", 1), "beta": node.get("beta", 1)}
    attrs |= {"transpose_a": bool(node.get("transA")), "transpose_b": bool(node.get("transB"))}
    then = None
    if a.rank != 2:  # each vector along its last axis is a row
        a = a.transposed(*range(a.rank - 2), -1, -2) if attrs["transpose_a"] and a.rank > 2 else a
        full = (*a.shape[:-1], b.shape[0 if attrs["transpose_b"] else 1])
        rows, attrs["transpose_a"] = math.prod(full[:-1]), False
        if c is not None and c.rank > 1:
            c = derived((rows, full[-1]), lambda data: np.broadcast_to(data, full).reshape(rows, -1), c)
        a, then = a.reshaped(rows, a.shape[-1]), lambda y: y.reshaped(*full)
    if a.quantization is None or b.quantization is None:
        return Layer("gemm", {"a": a, "b": b, "c": c}, attrs, then=then)
    need(attrs["alpha"] == attrs["beta"] == 1 and not attrs["transpose_a"], "it is quantised, with a factor or transA")
    if not attrs["transpose_b"]:
        b = b.transposed(1, 0)
    bias = c and c.reshaped(math.prod(c.shape))
    return Layer("fully_connected", {"x": a, "weights": b, "bias": bias}, then=then)


@maps("MatMulInteger")
def _matmul_integer(node: Node) -> list[Value]:
    return [integer_product(node, node[0], node[1], node.optional(2), node.optional(3))]


def integer_product(node: Node, a: Value, b: Value, a_zero_point: Value | None, b_zero_point: Value | None) -> Value:
    def product(columns: Value, zero_point: int) -> Value:
        attrs = {"a_zero_point": zero_point_of(a_zero_point), "b_zero_point": zero_point}
        return node.call.one("integer_gemm", attrs, a=a, b=columns)

    return by_zero_point(product, b, b_zero_point, axis=-1, result_axis=-1)


@maps("Einsum")
def _einsum(node: Node) -> list[Value]:
    return [contracted(node.call, node.get("equation"), [node[position] for position in range(len(node.inputs))])]
