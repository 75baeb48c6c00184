"""The tensors of a .tflite file as values."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import UsageError
from acl_validate.core.limits import Limits
from acl_validate.importers.layers.values import Quantization, Value

_TYPES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
_QUANTIZED = {"uint8": "qasymm8", "int8": "qasymm8_signed", "int16": "qsymm16"}


def text_of(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")


def listed(numbers: Sequence[int] | None) -> list[int]:
    return [] if numbers is None else [int(number) for number in numbers]


def described(tensor: Any) -> Value:
    """Its type, shape and quantisation, without values."""
    shape = tuple(listed(tensor.shape))
    if any(size < 0 for size in shape):
        raise UsageError(f"it is damaged: tensor {text_of(tensor.name)!r} has a negative size")
    return with_quantization(Value(_TYPES.get(tensor.type, f"type {tensor.type}"), shape), tensor)


def with_quantization(value: Value, tensor: Any) -> Value:
    """A bias is plain, since its unit follows from the other scales."""
    given = tensor.quantization
    if value.dtype not in _QUANTIZED or given is None or given.scale is None or not len(given.scale):
        return replace(value, quantization=None)
    scales, zero_points = tuple(map(float, given.scale)), listed(given.zeroPoint) or [0]
    dtype = _QUANTIZED[value.dtype]
    if value.dtype == "int8" and not any(zero_points) and len(scales) > 1:
        dtype = "qsymm8_per_channel"
    return replace(value, quantization=Quantization(dtype, scales, zero_points[0], given.quantizedDimension))


def constant(tensor: Any, buffers: Sequence[Any], content: bytes, limits: Limits) -> Value | None:
    """The tensor with the values that the file holds for it. None if it holds none."""
    buffer, value = buffers[tensor.buffer], described(tensor)
    # In a model of over 2 GiB the values lie after the tables.
    raw = memoryview(content)[buffer.offset : buffer.offset + buffer.size] if buffer.offset > 1 else buffer.data
    if raw is None or not len(raw):
        return None
    size, name = math.prod(value.shape), text_of(tensor.name)
    limits.check("max_elements", size, f"tensor {name!r} has {size:,} elements")
    if value.dtype == "int4":  # two in a byte, the low half first
        halves = np.frombuffer(raw, np.int8)[:, None] << np.array([4, 0], np.int8)
        data, value = (halves >> 4).ravel()[:size], with_quantization(replace(value, dtype="int8"), tensor)
    elif value.dtype in DTYPES:
        data = np.frombuffer(raw, DTYPES[value.dtype].storage)
    else:
        return replace(value, constant=True)
    data = data if tensor.sparsity is None else _dense(data, tensor.sparsity, value.shape)
    return replace(value, data=data.reshape(value.shape), constant=True)


def _dense(values: Array, sparsity: Any, shape: Sequence[int]) -> Array:
    """A sparse tensor is stored level by level. Each level is an axis, or the inside of an axis's blocks, and either
    has every index or lists its own as compressed rows do."""
    levels: list[Array] = []  # for each entry so far, its index on each level
    for level in sparsity.dimMetadata:
        entries = len(levels[0]) if levels else 1
        if level.format == schema.DimensionType.DENSE:
            counts, indices = np.full(entries, level.denseSize), np.tile(np.arange(level.denseSize), entries)
        else:
            counts, indices = np.diff(listed(level.arraySegments.values)), np.array(listed(level.arrayIndices.values))
        levels = [*(np.repeat(earlier, counts) for earlier in levels), indices.astype(np.int64)]
    order = listed(sparsity.traversalOrder)
    coordinates = [levels[order.index(axis)] for axis in range(len(shape))]
    for block, axis in enumerate(listed(sparsity.blockMap)):
        inner = order.index(len(shape) + block)
        coordinates[axis] = coordinates[axis] * sparsity.dimMetadata[inner].denseSize + levels[inner]
    dense = np.zeros(shape, values.dtype)
    dense[tuple(coordinates)] = values
    return dense
