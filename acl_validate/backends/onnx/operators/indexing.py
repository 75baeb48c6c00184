"""Gathering, scattering and top-k."""

from typing import Any

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS
from acl_validate.signatures.rules.data_movement import MOVABLE

_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"reduction": ["none", "add", "mul", "max", "min"]}


def _reduction(graph: Graph, reduction: str) -> str:
    if reduction in ("max", "min"):
        graph.require_opset(18, f"reduction={reduction}")
    return reduction


@STANDARD.builder("gather", dtypes=MOVABLE, node="Gather", only=_INDICES)
def gather(graph: Graph, x: Value, indices: Value, axis: int, negative_indices: bool, indices_dtype: str) -> Value:
    if negative_indices:
        graph.require_opset(11, "negative indices")
    return graph.node("Gather", x, indices, axis=axis)


@STANDARD.builder("gather_elements", dtypes=MOVABLE, node="GatherElements", only=_INDICES)
def gather_elements(
    graph: Graph, x: Value, indices: Value, axis: int, negative_indices: bool, indices_dtype: str
) -> Value:
    return graph.node("GatherElements", x, indices, axis=axis)


@STANDARD.builder("gather_nd", dtypes=MOVABLE, node="GatherND")
def gather_nd(graph: Graph, x: Value, indices: Value, negative_indices: bool) -> Value:
    return graph.node("GatherND", x, indices)


@STANDARD.builder("scatter", dtypes=MOVABLE, node="ScatterND", only=_REDUCTIONS)
def scatter(graph: Graph, x: Value, indices: Value, updates: Value, reduction: str, negative_indices: bool) -> Value:
    return graph.node("ScatterND", x, indices, updates, reduction=_reduction(graph, reduction))


@STANDARD.builder("scatter_elements", dtypes=MOVABLE, node="ScatterElements", only={**_REDUCTIONS, **_INDICES})
def scatter_elements(
    graph: Graph,
    x: Value,
    indices: Value,
    updates: Value,
    axis: int,
    reduction: str,
    negative_indices: bool,
    indices_dtype: str,
) -> Value:
    return graph.node("ScatterElements", x, indices, updates, axis=axis, reduction=_reduction(graph, reduction))


@STANDARD.builder("top_k", dtypes=FLOATS + INTEGERS, node="TopK")
def top_k(graph: Graph, x: Value, k: int, axis: int, largest: bool, ordered: bool) -> tuple[Value, ...]:
    count: dict[str, Any] = {"K": [k]} if graph.opset >= 10 else {"k": k}
    return graph.nodes("TopK", x, outputs=2, axis=axis, largest=int(largest), sorted=int(ordered), **count)
