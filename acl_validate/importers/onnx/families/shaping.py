"""Reshaping, joining, cutting, repeating, padding, and tensors made from attributes."""

import math

import numpy as np

from acl_validate.importers.layers.coverage import RANDOM
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.shaping import concatenation, expansion, padding, slicing
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.families.windows import pairs
from acl_validate.importers.onnx.nodes import Node, maps


@maps("Identity")
def _identity(node: Node) -> list[Value]:
    return [node[0]]


@maps("Dropout")
def _dropout(node: Node) -> list[Value]:
    node.get("ratio"), node.get("seed"), node.optional(1)  # these matter only in training
    need(not node.number("training_mode", 2), RANDOM)
    return [node[0]]


@maps("Reshape")
def _reshape(node: Node) -> Layer:
    x, literal = node[0], node.get("allowzero")
    shape = [size if size or literal else x.shape[axis] for axis, size in enumerate(node.setting("shape", 1))]
    return Layer("reshape", {"x": x}, {"shape": shape})


@maps("Flatten")
def _flatten(node: Node) -> Layer:
    x, axis = node[0], node.get("axis")
    if x.rank > 1 and axis in (1, 1 - x.rank):
        return Layer("flatten", {"x": x})
    return Layer("reshape", {"x": x}, {"shape": (math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))})


@maps("Squeeze", "Unsqueeze")
def _squeeze(node: Node) -> Layer:
    return Layer(node.op_type.lower(), {"x": node[0]}, {"axes": node.setting("axes", 1)})


@maps("Transpose")
def _transpose(node: Node) -> Layer:
    return Layer("permute", {"x": node[0]}, {"perm": node.get("perm", tuple(range(node[0].rank))[::-1])})


@maps("Concat")
def _concat(node: Node) -> Layer | Value:
    return concatenation(node.call, [node[position] for position in range(len(node.inputs))], node.get("axis", 1))


@maps("Split")
def _split(node: Node) -> Layer:
    x, axis, count = node[0], node.get("axis", 0), node.get("num_outputs", len(node.outputs))
    need(count == len(node.outputs), "num_outputs is not the count of its outputs")
    each = -(-x.shape[axis] // count)
    sizes = node.setting("split", 1) or [each] * (count - 1) + [x.shape[axis] - each * (count - 1)]
    need(0 not in sizes, "a tensor is empty")
    return Layer("split", {"x": x}, {"sizes": sizes, "axis": axis})


@maps("Slice")
def _slice(node: Node) -> Layer:
    x, starts, ends = node[0], node.setting("starts", 1), node.setting("ends", 2)
    axes, steps = node.setting("axes", 3, range(len(starts))), node.setting("steps", 4, [1] * len(starts))
    # Going backwards, ONNX clamps a start before the axis to 0, where Python gives nothing.
    ranges = zip(axes, starts, ends, steps, strict=True)
    return slicing(x, {axis: slice(max(first, -x.shape[axis]), last, by) for axis, first, last, by in ranges})


@maps("Tile")
def _tile(node: Node) -> Layer:
    return Layer("tile", {"x": node[0]}, {"repeats": node.setting("repeats", 1)})


@maps("Expand")
def _expand(node: Node) -> Layer:
    return expansion(node[0], node.setting("shape", 1))


@maps("Pad")
def _pad(node: Node) -> Layer | Value:
    x, mode, value = node[0], node.get("mode"), node.number("value", 2, 0)
    pads = [(0, 0)] * x.rank
    given = pairs(node.setting("paddings" if node.opset < 2 else "pads", 1)) or []
    for axis, pair in zip(node.setting("axes", 3, range(x.rank)), given, strict=True):
        pads[axis] = pair
    return padding(node.call, x, pads, mode, value)


@maps("Range")
def _range(node: Node) -> Layer:
    attrs = {name: node.number(name, position) for position, name in enumerate(("start", "stop", "step"))}
    return Layer("range", {}, attrs | {"dtype": node[0].dtype})


@maps("ConstantOfShape")
def _fill(node: Node) -> Layer:
    value, shape = node.get("value", np.float32(0)), node.setting("shape", 0)
    need(0 not in shape, "a tensor is empty")
    return Layer("fill", {}, {"shape": shape, "value": float(value.item()), "dtype": value.dtype.name})
