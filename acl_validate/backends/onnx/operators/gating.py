"""Gated activations: one node from opset 28 or 29, and before that the nodes that exporters write."""

from acl_validate.backends.onnx import activations
from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value, int64s, like
from acl_validate.backends.onnx.operators import STANDARD


def _gate_and_up(graph: Graph, gate: Value, up: Value | None, split: str) -> tuple[Value, Value]:
    if up is not None:
        return gate, up
    width, half = gate.shape[-1], gate.shape[-1] // 2
    ranges = [(0, width, 2), (1, width, 2)] if split == "interleaved" else [(0, half, 1), (half, width, 1)]
    first, second = (
        graph.node("Slice", gate, *(int64s([number]) for number in (start, stop, gate.ndim - 1, step)))
        for start, stop, step in ranges
    )
    return (second, first) if split == "up_first" else (first, second)


@STANDARD.builder("swiglu", dtypes=NARROW_FLOATS, node="Sigmoid", since=12)
def swiglu(
    graph: Graph, gate: Value, up: Value | None, split: str, alpha: float, limit: float, up_offset: float
) -> Value:
    gate, up = _gate_and_up(graph, gate, up, split)
    if limit:
        gate, up = graph.node("Min", gate, like(gate, limit)), activations.clamp(graph, up, -limit, limit)
    if up_offset:
        up = graph.node("Add", up, like(up, up_offset))
    if graph.has("SwiGLU"):
        return graph.node("SwiGLU", gate, up, alpha=float(alpha))
    return graph.node("Mul", activations.swish(graph, gate, alpha), up)


@STANDARD.builder("geglu", dtypes=NARROW_FLOATS, node="Erf", since=12)
def geglu(graph: Graph, gate: Value, up: Value | None, split: str, approximate: str) -> Value:
    gate, up = _gate_and_up(graph, gate, up, split)
    if graph.has("GeGLU"):
        return graph.node("GeGLU", gate, up, approximate=approximate)
    return graph.node("Mul", activations.gelu(graph, gate, approximate), up)


@STANDARD.builder("reglu", dtypes=NARROW_FLOATS, node="Relu", since=12)
def reglu(graph: Graph, gate: Value, up: Value | None, split: str) -> Value:
    gate, up = _gate_and_up(graph, gate, up, split)
    return graph.node("Mul", graph.node("Relu", gate), up)
