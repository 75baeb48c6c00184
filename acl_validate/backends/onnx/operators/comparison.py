"""The comparisons, and select."""

import numpy as np

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS
from acl_validate.signatures.rules.data_movement import MOVABLE

_NUMBERS = FLOATS + INTEGERS


@STANDARD.builder("equal", dtypes=MOVABLE, node="Equal")
def equal(graph: Graph, x: Value, y: Value) -> Value:
    return graph.node("Equal", x, y)


@STANDARD.builder("not_equal", dtypes=MOVABLE, node="Equal")
def not_equal(graph: Graph, x: Value, y: Value) -> Value:
    """ONNX has no node for it; this pair is what exporters write."""
    return graph.node("Not", graph.node("Equal", x, y))


def _define_order(op: str, node: str) -> None:
    @STANDARD.builder(op, dtypes=_NUMBERS, node=node)
    def strictly(graph: Graph, x: Value, y: Value) -> Value:
        return graph.node(node, x, y)

    @STANDARD.builder(f"{op}_equal", dtypes=_NUMBERS, node=node, since=11)
    def or_equal(graph: Graph, x: Value, y: Value) -> Value:
        if graph.has(f"{node}OrEqual"):
            # In opsets 12 to 15 it is a function, whose shape ONNX does not infer.
            return graph.node(f"{node}OrEqual", x, y).known_as(np.broadcast_shapes(x.shape, y.shape), np.bool_)
        return graph.node("Or", graph.node(node, x, y), graph.node("Equal", x, y))


_define_order("less", "Less")
_define_order("greater", "Greater")


@STANDARD.builder("select", dtypes=MOVABLE, node="Where")
def select(graph: Graph, x: Value, y: Value, condition: Value) -> Value:
    return graph.node("Where", condition, x, y)
