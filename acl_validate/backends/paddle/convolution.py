"""Convolution and its transpose. Paddle's weights are channel-first in either layout."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.table import BOTH, Tensor, data_format, flat, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs


def _convolve(suffix: str, x: Tensor, weights: Tensor, bias: Tensor, layout: str, **settings: Any) -> Tensor:
    if layout == "NHWC":
        weights = weights.moveaxis(-1, 1).contiguous()
    function = getattr(functional, f"conv{x.ndim - 2}d{suffix}")
    settings = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
    return function(x, weights, bias, data_format=data_format(layout, x.ndim), **settings)


@kernel("conv", "conv2d", layouts=LAYOUTS)
def conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor,
    layout: str,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    auto_pad: str,
) -> Any:
    # Paddle documents that "SAME" sets the dilation to 1.
    padding = "SAME" if auto_pad == "same_upper" and max(dilation) == 1 else flat(pads)
    return _convolve("", x, weights, bias, layout, stride=stride, padding=padding, dilation=dilation, groups=groups)


@kernel("conv_transpose", "conv2d_transpose", layouts=LAYOUTS, paths=BOTH)
def conv_transpose(
    x: Tensor,
    weights: Tensor,
    bias: Tensor,
    layout: str,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
) -> Any:
    if any(extra >= step for extra, step in zip(output_padding, stride)):
        raise Unsupported("output_padding must be less than the stride")
    window = {"stride": stride, "padding": flat(pads), "dilation": dilation, "output_padding": output_padding}
    return _convolve("_transpose", x, weights, bias, layout, groups=groups, **window)
