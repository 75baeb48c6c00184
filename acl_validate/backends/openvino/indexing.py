"""Gathering, scattering and top-k."""

from functools import partial

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints, shape_of
from acl_validate.backends.openvino.table import builder

_builder = partial(builder, only={"indices_dtype": ["int64", "int32"]})
_REDUCTIONS = {"add": "sum", "mul": "prod"}

_builder("gather", ["float32", "uint8"])(
    lambda x, indices, axis, negative_indices, indices_dtype: ops.gather(x, indices, ints(axis))
)
_builder("gather_nd")(lambda x, indices, negative_indices, indices_dtype: ops.gather_nd(x, indices))


@_builder("gather_elements")
def gather_elements(x: Node, indices: Node, axis: int, negative_indices: bool, indices_dtype: str) -> Node:
    """The operator needs x and the indices alike on the other axes."""
    sizes = list(shape_of(indices))
    sizes[axis] = shape_of(x)[axis]
    return ops.gather_elements(ops.slice(x, ints([0] * len(sizes)), ints(sizes), ints([1] * len(sizes))), indices, axis)


@_builder("scatter", ["float32", "int32"], dynamic=True)
def scatter(x: Node, indices: Node, updates: Node, reduction: str, negative_indices: bool, indices_dtype: str) -> Node:
    return ops.scatter_nd_update(x, indices, updates, _REDUCTIONS.get(reduction, reduction))


@builder(
    "scatter_elements", ["float32", "int32"], only={"reduction": ["none", "add", "mul", "max", "min"]}, dynamic=True
)
def scatter_elements(x: Node, indices: Node, updates: Node, axis: int, reduction: str, negative_indices: bool) -> Node:
    return ops.scatter_elements_update(x, indices, updates, ints(axis), _REDUCTIONS.get(reduction, reduction))


@builder("top_k", ["float32", "int32"])
def top_k(x: Node, k: int, axis: int, largest: bool, ordered: bool) -> Node:
    return ops.topk(x, ints(k), axis, "max" if largest else "min", "value" if ordered else "none", "i64")
