"""Reshaping, joining, cutting, repeating and padding."""

from functools import partial

import numpy as np

from acl_validate.backends.onnx.arguments import flat_pads, require_float32
from acl_validate.backends.onnx.graph import Graph, Value, int64s, like
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.windows import PadPairs

Part = Value | None

_builder = partial(STANDARD.builder, dtypes=MOVABLE)
_BEFORE_THE_START = np.iinfo(np.int64).min


@_builder("reshape", node="Reshape")
def reshape(graph: Graph, x: Value, shape: Shape) -> Value:
    return graph.reshape(x, shape)


@_builder("flatten", node="Flatten", only={"axis": [1], "rank": [2, 3, 4, 5, 6]})
def flatten(graph: Graph, x: Value) -> Value:
    return graph.node("Flatten", x, axis=1)


@_builder("squeeze", node="Squeeze")
def squeeze(graph: Graph, x: Value, axes: Shape) -> Value:
    return graph.node("Squeeze", x, axes=[graph.axis(axis, x.ndim) for axis in axes] or None)


@_builder("unsqueeze", node="Unsqueeze")
def unsqueeze(graph: Graph, x: Value, axes: Shape) -> Value:
    return graph.node("Unsqueeze", x, axes=[graph.axis(axis, x.ndim + len(axes)) for axis in axes])


@_builder("permute", node="Transpose")
def permute(graph: Graph, x: Value, perm: Shape) -> Value:
    return graph.transpose(x, perm)


@_builder("concat", node="Concat")
def concat(
    graph: Graph, x0: Value, x1: Value, x2: Part, x3: Part, x4: Part, x5: Part, x6: Part, x7: Part, axis: int
) -> Value:
    return graph.node("Concat", x0, x1, x2, x3, x4, x5, x6, x7, axis=graph.axis(axis, x0.ndim))


@_builder("stack", node="Concat")
def stack(
    graph: Graph, x0: Value, x1: Value, x2: Part, x3: Part, x4: Part, x5: Part, x6: Part, x7: Part, axis: int
) -> Value:
    parts = [unsqueeze(graph, x, (axis,)) for x in (x0, x1, x2, x3, x4, x5, x6, x7) if x is not None]
    return graph.node("Concat", *parts, axis=graph.axis(axis, x0.ndim + 1))


@_builder("split", node="Split")
def split(graph: Graph, x: Value, sizes: Shape, axis: int) -> tuple[Value, ...]:
    return graph.nodes("Split", x, split=sizes, axis=graph.axis(axis, x.ndim), outputs=len(sizes))


@_builder("unstack", node="Split")
def unstack(graph: Graph, x: Value, axis: int) -> tuple[Value, ...]:
    return tuple(squeeze(graph, part, (axis,)) for part in split(graph, x, (1,) * x.shape[axis], axis))


@_builder("slice", node="Slice")
def strided_slice(graph: Graph, x: Value, start: Shape, stop: Shape, step: Shape) -> Value:
    steps = None if graph.opset < 10 and set(step) == {1} else step
    return graph.node("Slice", x, starts=start, ends=stop, axes=list(range(x.ndim)), steps=steps)


@_builder("reverse", node="Slice", since=10)
def reverse(graph: Graph, x: Value, axes: Shape) -> Value:
    backwards, ends = [-1] * len(axes), [_BEFORE_THE_START] * len(axes)
    listed = [graph.axis(axis, x.ndim) for axis in axes]
    return graph.node("Slice", x, starts=backwards, ends=ends, axes=listed, steps=backwards)


@_builder("tile", node="Tile")
def tile(graph: Graph, x: Value, repeats: Shape) -> Value:
    return graph.node("Tile", x, int64s(repeats))


@_builder("pad", node="Pad", only={"mode": ["constant", "reflect", "edge", "wrap"]})
def pad(graph: Graph, x: Value, pads: PadPairs, mode: str, value: float) -> Value:
    if mode == "wrap":
        graph.require_opset(19, "mode=wrap")
    if graph.opset < 11:
        require_float32(x, value=value)
        return graph.node("Pad", x, pads=flat_pads(pads), mode=mode, value=float(value))
    return graph.node("Pad", x, int64s(flat_pads(pads)), like(x, value) if mode == "constant" else None, mode=mode)
