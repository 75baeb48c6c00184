"""Compressed weights, written as NNCF writes them. The plug-in fuses their decompression into the node that follows."""

from typing import Any

import numpy as np
import openvino
import openvino.opset15 as ops
from openvino import Node, Type

from acl_validate.backends.openvino.nodes import ints, shape_of
from acl_validate.backends.openvino.table import THROUGHOUT, builder
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

_CODES = {"uint4": Type.u4, "int4": Type.i4, "uint8": Type.u8, "int8": Type.i8, "nf4": Type.nf4}
_USUAL_ZERO = {"uint4": 8, "uint8": 128}
_FORMATS = {"format": [*_CODES, "mxfp4_split"], "block_size": [0, 32, 64, 128]}
_INTEGERS = _FORMATS | {"format": ["uint4", "int4", "uint8", "int8"]}
_FLOATS = _FORMATS | {"format": ["nf4", "mxfp4_split"]}
_HELD: dict[str, Any] = {"weights": ["weights", "scales", "zero_points"]}


def _values_of(node: Node) -> Array:
    if node.get_type_name() != "Constant":
        raise Unsupported("compressed weights must be constants")
    return np.asarray(node.data)


def _floats_of(packed: Array, kind: Type, shape: tuple[int, ...]) -> Node:
    tensor = openvino.Tensor(kind, openvino.Shape(list(shape)))
    tensor.data.view(np.uint8).ravel()[:] = packed.view(np.uint8).ravel()
    return ops.convert(openvino.op.Constant(tensor), Type.f32)


def _decompressed(weights: Node, scales: Node, zero_points: Node | None, format: str) -> Node:
    """(N, K). One scale for a row needs no axis of groups."""
    kind, packed, (rows, groups) = _CODES.get(format, Type.f4e2m1), _values_of(weights), shape_of(scales)
    outer, depth = (rows, groups) if groups > 1 else (rows,), packed.shape[1] * 8 // kind.bitwidth
    values = _floats_of(packed, kind, (*outer, depth // groups))
    if zero_points is not None:
        values = ops.subtract(values, ops.convert(ops.constant(_values_of(zero_points).reshape(*outer, 1)), Type.f32))
    elif format in _USUAL_ZERO:
        values = ops.subtract(values, ops.convert(ops.constant(np.array([_USUAL_ZERO[format]], np.uint8)), Type.f32))
    if format == "mxfp4_split":
        values = ops.multiply(values, _floats_of(_values_of(scales), Type.f8e8m0, (*outer, 1)))
    else:
        values = ops.multiply(values, ops.constant(_values_of(scales).reshape(*outer, 1)))
    return ops.reshape(values, ints([rows, depth]), False) if groups > 1 else values


# For integer weights the plug-in quantises the activations in groups of 32, unless it is told not to.
@builder("block_matmul", name="integers", lowers=("outputs",), only=_INTEGERS, input_precision="int8/32", **_HELD)
@builder("block_matmul", name="floats", lowers=THROUGHOUT, only=_FLOATS, **_HELD)
def block_matmul(a: Node, weights: Node, scales: Node, zero_points: Node | None, format: str, block_size: int) -> Node:
    return ops.matmul(a, _decompressed(weights, scales, zero_points, format), False, True)


@builder("block_gather", only=_FORMATS, **_HELD)
def block_gather(
    weights: Node, indices: Node, scales: Node, zero_points: Node | None, format: str, block_size: int
) -> Node:
    return ops.gather(_decompressed(weights, scales, zero_points, format), indices, 0)
