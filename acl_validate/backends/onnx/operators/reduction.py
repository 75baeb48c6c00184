"""Reductions."""

from acl_validate.backends.onnx.arguments import UNORDERED_NAN
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS
from acl_validate.core.shapes import Shape

_NUMBERS = FLOATS + INTEGERS


def _define_reduction(op: str, node: str, nan: str | None = None) -> None:
    @STANDARD.builder(op, dtypes=_NUMBERS, node=node, nan=nan)
    def reduce(graph: Graph, x: Value, axes: Shape, keepdims: bool) -> Value:
        listed = [graph.axis(axis, x.ndim) for axis in axes]
        return graph.node(
            node, x, axes=listed or None, keepdims=int(keepdims), noop_with_empty_axes=None if axes else 1
        )


def _define_position(op: str, node: str) -> None:
    @STANDARD.builder(op, dtypes=_NUMBERS, node=node, nan=UNORDERED_NAN)
    def position(graph: Graph, x: Value, axis: int, keepdims: bool, ties: str) -> Value:
        last = int(ties == "last")
        return graph.node(node, x, axis=graph.axis(axis, x.ndim), keepdims=int(keepdims), select_last_index=last)


_define_reduction("reduce_sum", "ReduceSum")
_define_reduction("reduce_mean", "ReduceMean")
_define_reduction("reduce_prod", "ReduceProd")
_define_reduction("reduce_sum_square", "ReduceSumSquare")
_define_reduction("reduce_max", "ReduceMax", UNORDERED_NAN)
_define_reduction("reduce_min", "ReduceMin", UNORDERED_NAN)
_define_position("argmax", "ArgMax")
_define_position("argmin", "ArgMin")
