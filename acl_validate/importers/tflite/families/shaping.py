"""Reshaping, joining, cutting, padding and indexing, and tensors made from settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.importers.layers import compaction
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.shaping import expansion, slicing
from acl_validate.importers.layers.values import Value, known
from acl_validate.importers.tflite.nodes import Node, maps
from acl_validate.importers.tflite.tensors import listed
from acl_validate.signatures.shaping import PARTS


def _codes(value: Value) -> Value:
    return replace(value, quantization=None)


@maps("SHAPE", "RANK")
def _shape(node: Node) -> Value:
    return known(np.array(node[0].shape if node.type == "SHAPE" else node[0].rank, node.results[0].dtype))


@maps("DENSIFY")
def _densify(node: Node) -> Value:
    return node[0]  # a sparse tensor is read as a dense one


@maps("RESHAPE")
def _reshape(node: Node) -> Layer:
    given = node.optional(1)
    shape = node.setting(1) if given and given.rank == 1 else listed(node.get("newShape", None))
    return node.layer("reshape", {"shape": shape}, x=node[0])


@maps("SQUEEZE")
def _squeeze(node: Node) -> Layer:
    return node.layer("squeeze", {"axes": listed(node.get("squeezeDims", None))}, x=node[0])


_WITH_ONE_SETTING = {
    "EXPAND_DIMS": ("unsqueeze", "axes"),
    "TILE": ("tile", "repeats"),
    "REVERSE_V2": ("reverse", "axes"),
}


@maps(*_WITH_ONE_SETTING)
def _with_one_setting(node: Node) -> Layer:
    op, name = _WITH_ONE_SETTING[node.type]
    return node.layer(op, {name: node.numbers(1)}, x=node[0])


@maps("TRANSPOSE")
def _transpose(node: Node) -> Layer:
    return node.layer("permute", {"perm": [axis % node[0].rank for axis in node.numbers(1)]}, x=node[0])


@maps("BROADCAST_TO")
def _broadcast_to(node: Node) -> Layer:
    return expansion(_codes(node[0]), node.numbers(1))


@maps("CONCATENATION", "PACK")
def _join(node: Node) -> Layer | Value:
    op, axis, parts = "concat", node.get("axis"), [node[position] for position in range(len(node.inputs))]
    if node.type == "PACK" and 1 < len(parts) <= len(PARTS):
        op = "stack"
    elif node.type == "PACK":
        axis %= parts[0].rank + 1
        parts = [part.reshaped(*part.shape[:axis], 1, *part.shape[axis:]) for part in parts]
    parts = [part for part in parts if 0 not in part.shape]
    while len(parts) > len(PARTS):
        (first,) = node.call(node.layer(op, {"axis": axis}, **dict(zip(PARTS, parts))))
        parts[: len(PARTS)] = [replace(first, quantization=node.results[0].quantization)]
    return parts[0] if len(parts) == 1 else node.activated(node.layer(op, {"axis": axis}, **dict(zip(PARTS, parts))))


@maps("SPLIT", "SPLIT_V")
def _split(node: Node) -> Layer:
    if node.type == "SPLIT":
        x, (axis,), count = node[1], node.numbers(0), len(node.results)
        sizes = [x.shape[axis] // count] * count
    else:
        x, (axis,), given = node[0], node.numbers(2), node.numbers(1)
        sizes = [x.shape[axis] - sum(given) - 1 if size == -1 else size for size in given]
    need(0 not in sizes, "a tensor is empty")
    return node.layer("split", {"sizes": sizes, "axis": axis}, x=x)


@maps("UNPACK")
def _unpack(node: Node) -> Layer:
    return node.layer("unstack", {"axis": node.get("axis")}, x=node[0])


@maps("SLICE")
def _slice(node: Node) -> Layer:
    ranges = enumerate(zip(node.numbers(1), node.numbers(2)))
    return slicing(
        _codes(node[0]), {at: slice(first, None if size < 0 else first + size) for at, (first, size) in ranges}
    )


@maps("STRIDED_SLICE")
def _strided_slice(node: Node) -> Layer:
    """Each entry is a slice, unless a mask makes it an index, a new axis or an ellipsis."""
    x, entries = _codes(node[0]), list(zip(node.numbers(1), node.numbers(2), node.numbers(3)))
    key: list[Any] = []
    slices, axis = {}, 0
    for position, (begin, end, stride) in enumerate(entries):
        masked = {
            name
            for name in ("begin", "end", "ellipsis", "newAxis", "shrinkAxis")
            if node.get(f"{name}Mask") >> position & 1
        }
        if "ellipsis" in masked:
            new_axes_after = (node.get("newAxisMask") >> position + 1).bit_count()
            axis = x.rank - (len(entries) - position - 1 - new_axes_after)
            key.append(...)
        elif "newAxis" in masked:
            key.append(None)
        elif "shrinkAxis" in masked:
            begin = 0 if "begin" in masked else begin % x.shape[axis]
            slices[axis], axis = slice(begin, begin + 1), axis + 1
            key.append(0)
        else:
            end += begin if node.get("offset") else 0
            slices[axis] = slice(None if "begin" in masked else begin, None if "end" in masked else end, stride)
            axis += 1
            key.append(slice(None))
    return replace(slicing(x, slices), then=lambda y: y.reshaped(*np.broadcast_to(0, y.shape)[tuple(key)].shape))


@maps("PAD", "PADV2", "MIRROR_PAD")
def _pad(node: Node) -> Layer:
    attrs = {"pads": node.setting(1)}
    if node.type == "MIRROR_PAD":
        attrs["mode"] = "symmetric" if node.get("mode") else "reflect"
    elif (filler := node.optional(2)) is not None:
        (value,), encoding = node.numbers(2), filler.quantization
        attrs["value"] = (value - encoding.zero_point) * encoding.scale[0] if encoding else float(value)
    return node.layer("pad", attrs, x=node[0])


@maps("GATHER", "EMBEDDING_LOOKUP")
def _gather(node: Node) -> Layer:
    need(not node.get("batchDims"), "gather has no batch axes")
    x, indices = (node[0], node[1]) if node.type == "GATHER" else (node[1], node[0])
    return node.layer("gather", {"axis": node.get("axis")}, x=x, indices=indices)


@maps("GATHER_ND")
def _gather_nd(node: Node) -> Layer:
    return node.layer("gather_nd", x=node[0], indices=node[1])


@maps("SCATTER_ND")
def _scatter_nd(node: Node) -> Layer:
    return node.layer(
        "scatter", {"reduction": "add"}, x=node[1].zeros(*node.numbers(2)), indices=node[0], updates=node[1]
    )


@maps("TOPK_V2")
def _top_k(node: Node) -> list[Value]:
    values, indices = node.call(node.layer("top_k", {"k": node.numbers(1)[0]}, x=node[0]))
    return [values, indices.cast(node.results[1].dtype)]


@maps("WHERE")
def _where(node: Node) -> list[Value | None]:
    return [compaction.nonzero(node.call, node[0])]


@maps("UNIQUE")
def _unique(node: Node) -> list[Value | None]:
    values, inverse, _ = compaction.unique(node.call, _codes(node[0]), "first_seen")
    return [values, inverse and inverse.cast(node.results[1].dtype)]


@maps("FILL", "ZEROS_LIKE")
def _fill(node: Node) -> Layer:
    shape, value = (node.numbers(0), node.numbers(1)[0]) if node.type == "FILL" else (node[0].shape, 0)
    return Layer("fill", {}, {"shape": shape, "value": float(value), "dtype": node.results[0].dtype})


@maps("RANGE")
def _range(node: Node) -> Layer:
    attrs = {name: node.numbers(position)[0] for position, name in enumerate(("start", "stop", "step"))}
    return Layer("range", {}, attrs | {"dtype": node[0].dtype})
