"""Reshaping, joining, cutting, repeating and padding."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.nodes import Tensor, Type, constant, node, options
from acl_validate.backends.litert.table import BASIC, MOST, QUANTIZED, kernel, same_encoding
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.windows import PadPairs

_Part = Tensor | None


@kernel("reshape", MOVABLE)
def reshape(x: Tensor, result: Type, shape: Shape) -> Any:
    return node("RESHAPE", [x, constant(shape)], result)


@kernel("squeeze", MOVABLE)
def squeeze(x: Tensor, result: Type, axes: Shape) -> Any:
    return node("SQUEEZE", [x], result, options("Squeeze", squeezeDims=list(axes)))


@kernel("unsqueeze", MOVABLE)
def unsqueeze(x: Tensor, result: Type, axes: Shape) -> Any:
    if len(axes) > 1:
        raise Unsupported("EXPAND_DIMS adds one axis")
    return node("EXPAND_DIMS", [x, constant(axes)], result)


@kernel("permute", MOVABLE)
def permute(x: Tensor, result: Type, perm: Shape) -> Any:
    return node("TRANSPOSE", [x, constant(perm)], result)


@kernel("concat", (*MOST, "uint32", *QUANTIZED), requantize="float")
def concat(
    x0: Tensor, x1: Tensor, x2: _Part, x3: _Part, x4: _Part, x5: _Part, x6: _Part, x7: _Part, result: Type, axis: int
) -> Any:
    parts = list(filter(None, (x0, x1, x2, x3, x4, x5, x6, x7)))
    if result.storage != np.uint8:  # the only kernel that rescales
        same_encoding(result, *parts)
    return node("CONCATENATION", parts, result, options("Concatenation", axis=axis))


@kernel("stack", (*BASIC, "uint32"))
def stack(
    x0: Tensor, x1: Tensor, x2: _Part, x3: _Part, x4: _Part, x5: _Part, x6: _Part, x7: _Part, result: Type, axis: int
) -> Any:
    parts = list(filter(None, (x0, x1, x2, x3, x4, x5, x6, x7)))
    return node("PACK", parts, result, options("Pack", valuesCount=len(parts), axis=axis))


@kernel("split", BASIC)
def split(x: Tensor, result: Type, sizes: Shape, axis: int) -> Any:
    inputs = [x, constant(sizes), constant(axis)]
    return node("SPLIT_V", inputs, [result] * len(sizes), options("SplitV", numSplits=len(sizes)))


@kernel("unstack", [dtype for dtype in MOST if dtype != "int64"])
def unstack(x: Tensor, result: Type, axis: int) -> Any:
    return node("UNPACK", [x], [result] * x.shape[axis], options("Unpack", num=x.shape[axis], axis=axis))


@kernel("slice", MOVABLE)
def strided_slice(x: Tensor, result: Type, start: Shape, stop: Shape, step: Shape) -> Any:
    limits = np.iinfo(np.int32)
    ends = [constant([min(max(end, limits.min), limits.max) for end in ends]) for ends in (start, stop, step)]
    return node("STRIDED_SLICE", [x, *ends], result, options("StridedSlice"))


@kernel("tile", MOVABLE)
def tile(x: Tensor, result: Type, repeats: Shape) -> Any:
    return node("TILE", [x, constant(repeats)], result)


@kernel("reverse", MOST)
def reverse(x: Tensor, result: Type, axes: Shape) -> Any:
    ordered = sorted(axis % len(x.shape) for axis in axes)
    if ordered[-1] - ordered[0] >= len(ordered):
        raise Unsupported("the reversed axes must be neighbours")
    return node("REVERSE_V2", [x, constant(axes)], result)


@kernel("pad", MOST)
def pad(x: Tensor, result: Type, pads: PadPairs, value: float) -> Any:
    filler = constant(np.array(value).astype(result.storage), result.storage)
    return node("PADV2", [x, constant(pads), filler], result)


@kernel("pad", QUANTIZED, requantize="float")
def pad_with_zero_point(x: Tensor, result: Type, pads: PadPairs) -> Any:
    return node("PAD", [x, constant(pads)], same_encoding(result, x))


@kernel("pad", MOVABLE + QUANTIZED, name="mirror_pad", only={"mode": ["reflect", "symmetric"]}, requantize="float")
def mirror_pad(x: Tensor, result: Type, pads: PadPairs, mode: str) -> Any:
    settings = options("MirrorPad", mode=int(mode == "symmetric"))
    return node("MIRROR_PAD", [x, constant(pads)], same_encoding(result, x), settings)
