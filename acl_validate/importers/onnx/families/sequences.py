"""Sequences of tensors, which exporters write for lists. Only splitting and joining compute anything."""

from collections.abc import Sequence

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.shaping import concatenated
from acl_validate.importers.layers.values import Value, known
from acl_validate.importers.onnx.nodes import Node, maps


def _sequence(items: Sequence[Value]) -> list[Value]:
    data = np.empty(len(items), object)
    data[:] = items
    return [Value("sequence", data.shape, data)]


def _items(node: Node) -> list[Value]:
    items = node.constant(0)
    need(items is not None and node[0].dtype == "sequence", "its input is no sequence")
    return list(np.asarray(items))


@maps("SequenceEmpty", "SequenceConstruct")
def _construct(node: Node) -> list[Value]:
    node.get("dtype")
    return _sequence([node[position] for position in range(len(node.inputs))])


@maps("SequenceAt")
def _at(node: Node) -> list[Value]:
    return [_items(node)[node.number("position", 1)]]


@maps("SequenceLength")
def _length(node: Node) -> list[Value]:
    return [known(np.asarray(len(_items(node)), np.int64))]


@maps("SequenceInsert")
def _insert(node: Node) -> list[Value]:
    items = _items(node)
    items.insert(node.number("position", 2, len(items)), node[1])
    return _sequence(items)


@maps("SequenceErase")
def _erase(node: Node) -> list[Value]:
    items = _items(node)
    del items[node.number("position", 1, -1)]
    return _sequence(items)


@maps("SplitToSequence")
def _split(node: Node) -> list[Value]:
    x, axis, sizes, keepdims = node[0], node.get("axis"), node.setting("split", 1), node.get("keepdims")
    if sizes is None and not keepdims:
        return _sequence(node.call(Layer("unstack", {"x": x}, {"axis": axis})))
    if not isinstance(sizes, list):
        each = sizes or 1
        sizes = [min(each, x.shape[axis] - start) for start in range(0, x.shape[axis], each)]
    need(0 not in sizes, "a tensor is empty")
    return _sequence(node.call(Layer("split", {"x": x}, {"sizes": sizes, "axis": axis})))


@maps("ConcatFromSequence")
def _concat(node: Node) -> list[Value]:
    items, axis = _items(node), node.get("axis")
    if node.get("new_axis"):
        axis %= items[0].rank + 1
        items = [item.reshaped(*item.shape[:axis], 1, *item.shape[axis:]) for item in items]
    return [concatenated(node.call, items, axis)]
