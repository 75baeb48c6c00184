"""Convolution and its transpose, over 1 to 3 spatial axes. The window is the weights' spatial shape."""

import math
from typing import Any

from acl_validate.core.dtypes import FLOATS, QUANTIZED
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.activations import FUSED, check_activation
from acl_validate.signatures.attributes import Attribute, Int, Pads, PerAxis
from acl_validate.signatures.registry import define
from acl_validate.signatures.signature import Input, Signature
from acl_validate.signatures.weights import BIAS, WEIGHTS_DTYPE, check_weights_dtype, require_vector
from acl_validate.signatures.windows import AUTO_PAD, PadPairs, extent, require_spatial, resolve_pads, window_counts

_ATTRIBUTES: dict[str, Attribute] = {
    "stride": PerAxis(1, minimum=1),
    "pads": Pads(0),
    "dilation": PerAxis(1, minimum=1),
    "groups": Int(1, minimum=1),  # depthwise is groups = C, with M / C outputs for each input channel
    **FUSED,
    "auto_pad": AUTO_PAD,
    "weights_dtype": WEIGHTS_DTYPE,
}


def _check(x: Shape, weights: Shape, activation: str, activation_args: Any, weights_dtype: str, dtype: str) -> None:
    require_spatial(x)
    require(len(weights) == len(x), f"weights must have the rank of x, {len(x)}, not {shape_text(weights)}")
    check_activation(activation, activation_args, dtype)
    check_weights_dtype("weights_dtype", weights_dtype, dtype)


def _resolve(
    x: Shape, weights: Shape, stride: Shape, dilation: Shape, pads: PadPairs, auto_pad: str, **rest: Any
) -> dict[str, Any]:
    _check(x, weights, rest["activation"], rest["activation_args"], rest["weights_dtype"], rest["dtype"])
    return resolve_pads(x, weights[2:], stride, dilation, pads, auto_pad)


def _convolved(
    x: Shape, weights: Shape, bias: Shape | None, stride: Shape, pads: PadPairs, dilation: Shape, groups: int
) -> Shape:
    require(
        x[1] == weights[1] * groups and weights[0] % groups == 0,
        f"weights must be (M, C/groups, kernel...) with groups={groups} dividing M and C={x[1]}, "
        f"not {shape_text(weights)}",
    )
    require_vector("bias", bias, weights[0])
    return (x[0], weights[0], *window_counts(x[2:], weights[2:], stride, pads, dilation))


def _work(x: Shape, weights: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> int:
    # A matrix product does some 16 multiply-adds in the time that other operators spend on an element.
    return x[0] * math.prod(weights) * math.prod(window_counts(x[2:], weights[2:], stride, pads, dilation)) // 16


def spread_sizes(sizes: Shape, kernel: Shape, stride: Shape, dilation: Shape, output_padding: Shape) -> Shape:
    """The spatial sizes of a transposed convolution before `pads` are cut off."""
    axes = zip(sizes, kernel, stride, dilation, output_padding)
    return tuple((size - 1) * s + extent(k, d) + extra for size, k, s, d, extra in axes)


def _resolve_transposed(
    x: Shape, weights: Shape, stride: Shape, dilation: Shape, pads: PadPairs, auto_pad: str, **rest: Any
) -> dict[str, Any]:
    """The "same" modes cut the output down to size * stride; an odd pad goes last (upper) or first."""
    _check(x, weights, rest["activation"], rest["activation_args"], rest["weights_dtype"], rest["dtype"])
    if auto_pad == "none":
        return {}
    resolved = []
    for size, s, full in zip(x[2:], stride, spread_sizes(x[2:], weights[2:], stride, dilation, rest["output_padding"])):
        total = 0 if auto_pad == "valid" else full - size * s
        require(total >= 0, f"auto_pad={auto_pad} needs a window that is as long as the stride")
        before = total // 2 if auto_pad == "same_upper" else total - total // 2
        resolved.append((before, total - before))
    agreed = pads == tuple(resolved) or not any(map(any, pads))
    require(agreed, f"auto_pad={auto_pad} gives pads {tuple(resolved)}, which contradicts pads={pads}")
    return {"pads": tuple(resolved)}


def _transposed(
    x: Shape,
    weights: Shape,
    bias: Shape | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
    weights_dtype: str,
) -> Shape:
    require(
        x[1] == weights[0] and x[1] % groups == 0,
        f"weights must be (C, M/groups, kernel...) with groups={groups} dividing C={x[1]}, not {shape_text(weights)}",
    )
    require(groups == 1 or weights_dtype != "qsymm8_per_channel", "per-channel weights need groups=1")
    fits = all(extra < max(s, d) for extra, s, d in zip(output_padding, stride, dilation))
    require(fits, "output_padding must be less than the stride or the dilation")
    require_vector("bias", bias, weights[1] * groups)
    sizes = spread_sizes(x[2:], weights[2:], stride, dilation, output_padding)
    return (x[0], weights[1] * groups, *(size - sum(pair) for size, pair in zip(sizes, pads)))


# weights: (M, C/groups, kernel...), and (M, kernel..., C/groups) in NHWC.
define(
    Signature(
        "conv",
        [Input("x", moves=True), Input("weights", moves=True), BIAS],
        _ATTRIBUTES,
        dtypes=FLOATS + QUANTIZED,
        output=_convolved,
        resolve=_resolve,
        work=_work,
    )
)

# weights: (C, M/groups, kernel...) as in ONNX and torch, and (C, kernel..., M/groups) in NHWC. `pads` are cut off
# the output, and `output_padding` lengthens its far end: (size - 1) stride + extent + output_padding - pads.
define(
    Signature(
        "conv_transpose",
        [Input("x", moves=True), Input("weights", moves=True, channel_axis=1), BIAS],
        {**_ATTRIBUTES, "output_padding": PerAxis(0, minimum=0)},
        dtypes=FLOATS + QUANTIZED,
        output=_transposed,
        resolve=_resolve_transposed,
        work=lambda x, weights: math.prod(x) * math.prod(weights[1:]) // 16,
    )
)
