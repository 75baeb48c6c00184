"""Pooling."""

import openvino.opset15 as ops
from openvino import Node, Output

from acl_validate.backends.openvino.nodes import ends, ints, shape_of, spatial_axes
from acl_validate.backends.openvino.table import UNORDERED_NAN, builder
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_ROUNDING = {"floor": "floor", "ceil": "ceil_torch", "ceil_keep": "ceil"}


@builder("max_pool_with_indices")
def max_pool_with_indices(
    x: Node, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, index: str
) -> Node:
    axis = 2 if index == "plane" else 0
    return ops.max_pool(x, list(stride), list(dilation), *ends(pads), list(kernel), _ROUNDING[rounding], axis=axis)


@builder("max_pool", ["float32", "int8"])
def max_pool(x: Node, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str) -> list[Output]:
    return [max_pool_with_indices(x, kernel, stride, pads, dilation, rounding, "tensor").output(0)]


@builder("avg_pool")
def avg_pool(x: Node, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, divisor: str) -> Node:
    if divisor == "valid" and any(max(pair) >= size for pair, size in zip(pads, kernel)):
        raise Unsupported("AvgPool refuses to exclude a pad as long as the window")
    y = ops.avg_pool(x, list(stride), *ends(pads), list(kernel), divisor == "valid", _ROUNDING[rounding])
    # Without exclude_pad it divides by the whole kernel if there is any padding, and by the real elements if not.
    # The two definitions differ only in a window that hangs over the end.
    own_divisor = "kernel" if any(map(any, pads)) else "padded"
    if divisor not in ("valid", own_divisor) and _hangs_over(x, y, kernel, stride, pads):
        raise Unsupported("AvgPool counts the overhang of ceil rounding if there is padding, and only then")
    return y


def _hangs_over(x: Node, y: Node, kernel: Shape, stride: Shape, pads: PadPairs) -> bool:
    """Whether the last window of some axis ends beyond the padding."""
    reaches = [(windows - 1) * step + taps for windows, step, taps in zip(shape_of(y)[2:], stride, kernel)]
    padded_sizes = [size + sum(pair) for size, pair in zip(shape_of(x)[2:], pads)]
    return any(reach > size for reach, size in zip(reaches, padded_sizes))


builder("adaptive_avg_pool")(lambda x, output_size: ops.adaptive_avg_pool(x, ints(output_size)))
# With int64 indices, the default, the model does not compile unless they are an output.
builder("adaptive_max_pool", **UNORDERED_NAN)(
    lambda x, output_size: ops.adaptive_max_pool(x, ints(output_size), "i32").outputs()[:1]
)
builder("global_avg_pool")(lambda x: ops.reduce_mean(x, spatial_axes(x), True))
builder("global_max_pool", **UNORDERED_NAN)(lambda x: ops.reduce_max(x, spatial_axes(x), True))
