"""Reshaping, joining, cutting, padding and indexing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.importers.layers import compaction
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.shaping import concatenation, expansion, padding, slicing
from acl_validate.importers.layers.values import Value, derived, joined
from acl_validate.importers.torch.nodes import Node, maps

_PAD_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@maps("alias", "clone", "detach", "lift_fresh_copy")
def _same(node: Node, x: Value) -> Value:
    return x


@maps("copy")
def _copy(node: Node, x: Value, src: Value) -> Value:
    return node.operand(src).broadcast(*x.shape)


@maps("view", "_unsafe_view")
def _view(node: Node, x: Value, size: Sequence[int]) -> Layer:
    return Layer("reshape", {"x": x}, {"shape": size})


@maps("permute")
def _permute(node: Node, x: Value, dims: Sequence[int]) -> Layer:
    return Layer("permute", {"x": x}, {"perm": [axis % x.rank for axis in dims]})


@maps("unsqueeze")
def _unsqueeze(node: Node, x: Value, dim: int) -> Layer:
    return Layer("unsqueeze", {"x": x}, {"axes": [dim]})


@maps("squeeze")
def _squeeze(node: Node, x: Value, **rest: Any) -> Layer | Value:
    """torch passes over an axis that is not of size 1."""
    axes = [int(axis) for axis in np.ravel(rest.get("dim", range(x.rank))) if x.rank and x.shape[axis] == 1]
    return Layer("squeeze", {"x": x}, {"axes": axes}) if axes else x


@maps("expand")
def _expand(node: Node, x: Value, size: Sequence[int]) -> Layer:
    return expansion(x, [1 if length == -1 else length for length in size])


@maps("repeat")
def _repeat(node: Node, x: Value, repeats: Sequence[int]) -> Layer:
    return Layer("tile", {"x": x.reshaped(*(1,) * (len(repeats) - x.rank), *x.shape)}, {"repeats": repeats})


@maps("flip")
def _flip(node: Node, x: Value, dims: Sequence[int]) -> Layer:
    return Layer("reverse", {"x": x}, {"axes": dims})


@maps("cat")
def _cat(node: Node, tensors: Sequence[Value], dim: int) -> Layer | Value:
    return concatenation(node.call, [node.operand(part) for part in tensors if 0 not in part.shape], dim)


@maps("split_with_sizes")
def _split(node: Node, x: Value, split_sizes: Sequence[int], dim: int) -> Layer:
    need(0 not in split_sizes, "a tensor is empty")
    return Layer("split", {"x": x}, {"sizes": split_sizes, "axis": dim})


@maps("slice")
def _slice(node: Node, x: Value, dim: int, start: int | None, end: int | None, step: int) -> Layer:
    return slicing(x, {dim: slice(start, end, step)})


@maps("select")
def _select(node: Node, x: Value, dim: int, index: int) -> Layer:
    axis, start = dim % x.rank, index % x.shape[dim]
    layer = slicing(x, {axis: slice(start, start + 1)})
    return replace(layer, then=lambda y: y.reshaped(*x.shape[:axis], *x.shape[axis + 1 :]))


@maps("slice_scatter", "select_scatter")
def _write_part(node: Node, x: Value, src: Value, dim: int, **rest: Any) -> Layer:
    """What is left of an assignment to a part of a tensor."""
    axis, every = dim % x.rank, np.arange(x.shape[dim])
    places = every[[rest["index"]]] if "index" in rest else every[rest["start"] : rest["end"] : rest["step"]]
    updates = node.operand(src).reshaped(*x.shape[:axis], len(places), *x.shape[axis + 1 :])
    indices = np.broadcast_to(places.reshape(-1, *(1,) * (x.rank - axis - 1)), updates.shape)
    inputs = {"x": x, "indices": Value("int64", indices.shape, indices, constant=True), "updates": updates}
    return Layer("scatter_elements", inputs, {"axis": axis})


@maps("pad", "constant_pad_nd")
def _pad(node: Node, x: Value, pad: Sequence[int], value: float | None, **rest: Any) -> Layer | Value:
    """torch lists the pads from the last axis."""
    pairs = [*zip(pad[::2], pad[1::2]), *[(0, 0)] * (x.rank - len(pad) // 2)]
    return padding(node.call, x, pairs[::-1], _PAD_MODES[rest.get("mode", "constant")], value or 0)


@maps("triu", "tril")
def _triangle(node: Node, x: Value, diagonal: int) -> Layer:
    return Layer("trilu", {"x": x}, {"upper": node.type == "triu", "diagonal": diagonal})


def _has_negative(indices: Value) -> dict[str, Any]:
    return {"negative_indices": indices.data is not None and bool((indices.data < 0).any())}


@maps("index_select", "gather")
def _gather(node: Node, x: Value, dim: int, index: Value) -> Layer:
    return Layer(
        "gather" if node.type == "index_select" else "gather_elements", {"x": x, "indices": index}, {"axis": dim}
    )


@maps("scatter", "scatter_add")
def _scatter(node: Node, x: Value, dim: int, index: Value, **rest: Any) -> Layer:
    need(not rest.get("reduce"), "no operator has its attribute reduce")
    source = rest.get("src") or node.operand(rest["value"]).broadcast(*index.shape)
    updates = derived(index.shape, lambda data: data[tuple(map(slice, index.shape))], source)
    attrs = {"axis": dim, "reduction": "add" if node.type == "scatter_add" else "none"}
    return Layer("scatter_elements", {"x": x, "indices": index, "updates": updates}, attrs)


def _coordinates(node: Node, indices: Sequence[Value | None]) -> Value:
    """Index tensors for the first axes, as one tensor whose last axis holds coordinates."""
    given = [index for index in indices if index is not None]
    need(len(given) == len(indices), "its indices are not for the first axes")
    if len(given) == 1 and given[0].dtype == "bool":
        found = compaction.nonzero(node.call, given[0])
        assert found is not None
        return found
    need(all(index.dtype != "bool" for index in given), "it has a mask among other indices")
    shape = np.broadcast_shapes(*(index.shape for index in given))
    return joined([index.cast("int64").broadcast(*shape).reshaped(*shape, 1) for index in given], -1)


@maps("index")
def _index(node: Node, x: Value, indices: Sequence[Value | None]) -> Layer:
    given = {axis: index for axis, index in enumerate(indices) if index is not None}
    first, index = next(iter(given.items()))
    if len(given) == 1 and index.dtype != "bool":
        return Layer("gather", {"x": x, "indices": index}, {"axis": first, **_has_negative(index)})
    # The axes before the first index go last, and come back to the front of the result.
    coordinates = _coordinates(node, indices[first:])
    inputs = {"x": x.transposed(*range(first, x.rank), *range(first)), "indices": coordinates}
    layer = Layer("gather_nd", inputs, _has_negative(coordinates))
    return replace(layer, then=lambda y: y.transposed(*range(y.rank - first, y.rank), *range(y.rank - first)))


@maps("index_put")
def _index_put(node: Node, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool) -> Layer | Value:
    coordinates = _coordinates(node, indices)
    updates = node.operand(values).broadcast(*coordinates.shape[:-1], *x.shape[coordinates.shape[-1] :])
    attrs = {"reduction": "add" if accumulate else "none", **_has_negative(coordinates)}
    return x if 0 in updates.shape else Layer("scatter", {"x": x, "indices": coordinates, "updates": updates}, attrs)


@maps("nonzero")
def _nonzero(node: Node, x: Value) -> list[Value | None]:
    return [compaction.nonzero(node.call, x)]
