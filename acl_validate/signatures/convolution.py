"""Convolution and its transpose, over 1 to 3 spatial axes. The window is the weights' spatial shape."""

import math
from typing import Any

from acl_validate.core.dtypes import FLOATS, QUANTIZED
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Int, Pads, PerAxis
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.activations import FUSED, check_activation
from acl_validate.signatures.rules.requirements import require_held, require_spatial, require_vectors
from acl_validate.signatures.rules.weights import BIAS, PRODUCTS_PER_ELEMENT, WEIGHTS_DTYPE, check_weights_dtype
from acl_validate.signatures.rules.windows import AUTO_PAD, PadPairs, extent, resolve_pads, split_pads, window_counts
from acl_validate.signatures.signature import Input, Output, Signature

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
    require_vectors(weights[0], bias=bias)
    return (x[0], weights[0], *window_counts(x[2:], weights[2:], stride, pads, dilation))


def _work(x: Shape, weights: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> int:
    return (
        x[0]
        * math.prod(weights)
        * math.prod(window_counts(x[2:], weights[2:], stride, pads, dilation))
        // PRODUCTS_PER_ELEMENT
    )


def spread_sizes(sizes: Shape, kernel: Shape, stride: Shape, dilation: Shape, output_padding: Shape) -> Shape:
    """The spatial sizes of a transposed convolution before `pads` are cut off."""
    axes = zip(sizes, kernel, stride, dilation, output_padding)
    return tuple((size - 1) * s + extent(k, d) + extra for size, k, s, d, extra in axes)


def _resolve_transposed(
    x: Shape, weights: Shape, stride: Shape, dilation: Shape, pads: PadPairs, auto_pad: str, **rest: Any
) -> dict[str, Any]:
    """The "same" modes cut the output down to size * stride."""
    _check(x, weights, rest["activation"], rest["activation_args"], rest["weights_dtype"], rest["dtype"])
    if auto_pad == "none":
        return {}
    spread = spread_sizes(x[2:], weights[2:], stride, dilation, rest["output_padding"])
    return split_pads([full - size * s for size, s, full in zip(x[2:], stride, spread)], pads, auto_pad)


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
    require_vectors(weights[1] * groups, bias=bias)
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
        work=lambda x, weights: math.prod(x) * math.prod(weights[1:]) // PRODUCTS_PER_ELEMENT,
    )
)


def _resolve_integer(
    x: Shape, weights: Shape, stride: Shape, dilation: Shape, pads: PadPairs, auto_pad: str
) -> dict[str, Any]:
    require_spatial(x)
    require(len(weights) == len(x), f"weights must have the rank of x, {len(x)}, not {shape_text(weights)}")
    return resolve_pads(x, weights[2:], stride, dilation, pads, auto_pad)


def _integer_sums(x: Shape, weights: Shape, weights_dtype: str, dtype: str, **rest: Any) -> Output:
    require(weights_dtype != dtype, f"write weights_dtype=same for {dtype}")
    require_held("x_zero_point", rest["x_zero_point"], dtype)
    require_held("weights_zero_point", rest["weights_zero_point"], dtype if weights_dtype == "same" else weights_dtype)
    window = (rest[name] for name in ("stride", "pads", "dilation", "groups"))
    return Output(_convolved(x, weights, None, *window), "int32")


# The sums of `conv` over x - x_zero_point and weights - weights_zero_point, as int32: ONNX's ConvInteger.
define(
    Signature(
        "integer_conv",
        [Input("x", moves=True), Input("weights", moves=True)],
        {
            **{name: _ATTRIBUTES[name] for name in ("stride", "pads", "dilation", "groups", "auto_pad")},
            "x_zero_point": Int(0),
            "weights_zero_point": Int(0),
            "weights_dtype": Choice("same", values=("same", "int8", "uint8")),
        },
        dtypes=("uint8", "int8"),
        output=_integer_sums,
        resolve=_resolve_integer,
        work=_work,
    )
)
