"""ONNX's integer tensors with a scale and a zero point, as our quantised types."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from acl_validate.importers.layers.layer import Unmapped, need
from acl_validate.importers.layers.values import Quantization, Value, joined
from acl_validate.importers.onnx.nodes import Node

_TYPES = {"uint8": "qasymm8", "int8": "qasymm8_signed", "uint16": "qasymm16", "int16": "qsymm16"}


def quantization_at(node: Node, position: int, storage: str, axis: int = 0) -> Quantization:
    """From the scale at that input and the optional zero point after it."""
    scale, zero_point = node.constant(position), node.constant(position + 1)
    if scale is None:
        raise Unmapped("its result is not quantised")
    storage = storage if zero_point is None else zero_point.dtype.name
    points = {0} if zero_point is None else set(zero_point.ravel().tolist())
    need(storage in _TYPES, f"no quantised type is stored as {storage}")
    scales = tuple(np.ravel(scale).astype(np.float64).tolist())
    if len(scales) > 1:
        need(storage == "int8" and points == {0}, "scales for each channel need int8 with zero points of 0")
        return Quantization("qsymm8_per_channel", scales, 0, axis)
    return Quantization(_TYPES[storage], scales, points.pop(), axis)


def quantized_input(node: Node, position: int, axis: int = 0) -> Value:
    """The input at that position, with the scale and zero point that follow it."""
    value = node[position]
    return replace(value, quantization=quantization_at(node, position + 1, value.dtype, axis))


def by_zero_point(
    sums: Callable[[Value, int], Value], weights: Value, zero_point: Value | None, axis: int, result_axis: int
) -> Value:
    """`sums(weights, zero point)`. Where each channel has its own, the channels that share one are summed together."""
    points = None if zero_point is None else zero_point.data
    if points is None or points.shape != (weights.shape[axis],) or points.min() == points.max():
        return sums(weights, zero_point_of(zero_point))
    parts = [sums(weights.taken(np.flatnonzero(points == point), axis), int(point)) for point in np.unique(points)]
    return joined(parts, result_axis).taken(np.argsort(np.argsort(points, kind="stable")), result_axis)


def zero_point_of(value: Value | None) -> int:
    """The one zero point of an integer product's operand."""
    if value is None:
        return 0
    if value.data is None:
        need(not value.constant, "its zero point is in a missing file, or cannot be folded")
        need(math.prod(value.shape) == 1, "it has a zero point for each row or column")
        # Dynamic quantisation picks it as the model runs, so any is one that the layer meets.
        return 121 if value.dtype == "uint8" else -7
    points = set(value.data.ravel().tolist())
    need(len(points) == 1, "it has a zero point for each row or column")
    return points.pop()
