"""Nodes whose outputs have a length that depends on the data. Further nodes fill them up to the length that we want."""

import math

import numpy as np

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import Array
from acl_validate.signatures.rules.data_movement import MOVABLE


def _filled(graph: Graph, found: Value, filling: Array, axis: int = 0) -> Value:
    """`found`, and then as much of `filling` as brings it to that array's shape."""
    joined = graph.node("Concat", found, filling, axis=axis)
    cut = graph.node("Slice", joined, int64s([0]), int64s([filling.shape[axis]]), int64s([axis]))
    return cut.known_as(filling.shape, filling.dtype)


@STANDARD.builder("nonzero", dtypes=MOVABLE, node="NonZero", since=10)
def nonzero(graph: Graph, x: Value) -> Value:
    by_axis = _filled(graph, graph.node("NonZero", x), np.full((x.ndim, math.prod(x.shape)), -1, np.int64), 1)
    return graph.transpose(by_axis, (1, 0))


@STANDARD.builder("compress", dtypes=MOVABLE, node="Compress", since=10)
def compress(graph: Graph, x: Value, condition: Value, axis: int) -> tuple[Value, Value]:
    axis = graph.axis(axis, x.ndim)
    kept = graph.node("Compress", x, condition, axis=axis)
    count = graph.node("Gather", graph.node("Shape", kept), int64s(axis))
    return _filled(graph, kept, np.zeros(x.shape, x.dtype), axis), count.known_as((), np.int64)


@STANDARD.builder("unique", node="Unique")
def unique(graph: Graph, x: Value, order: str, return_first: bool) -> tuple[Value, ...]:
    size = math.prod(x.shape)
    values, first, inverse, counts = graph.nodes("Unique", x, outputs=4, sorted=int(order == "sorted"))
    outputs = (
        _filled(graph, values, np.zeros(size, x.dtype)),
        graph.reshape(inverse, x.shape).known_as(x.shape, np.int64),
        _filled(graph, counts, np.zeros(size, np.int64)),
    )
    return (*outputs, _filled(graph, first, np.full(size, -1, np.int64))) if return_first else outputs
