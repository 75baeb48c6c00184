"""Convolution."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import one_sided, quantized
from acl_validate.backends.torch.fused import activate
from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_kernel = partial(implements, layouts=LAYOUTS, strided=True)
# Quantised layers take unsigned inputs and signed weights, and fuse only relu.
_QUANTIZED_LAYER = {"weights_dtype": ["qsymm8", "qsymm8_per_channel", "qasymm8_signed"], "activation": ["none", "relu"]}


# cuDNN has FFT and Winograd engines (CUDNN_NUMERICAL_NOTE_FFT in cudnn_graph.h). torch leaves them among those that it
# may pick (aten/src/ATen/native/cudnn/Conv_v8.cpp), and does not say which one ran.
@_kernel("conv", dtypes=FLOATS, cuda={"algorithm": "fft"}, uses=["cudnn"])
def conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    activation: str,
    activation_args: tuple[float, ...],
    auto_pad: str,
) -> Tensor:
    padding = "same" if auto_pad == "same_upper" and max(stride) == 1 else one_sided(pads)
    function = getattr(functional, f"conv{len(stride)}d")
    y = function(x, weights, bias, stride, padding, dilation, groups)
    return activate(y, activation, activation_args)


# The CPU kernel stores each tap's products in the tensor's own type, and adds the taps up in that type (col2im in
# ATen/native/im2col.h, and col2vol in vol2col.h).
@_kernel("conv_transpose", dtypes=["float32", "float64"], uses=["cudnn"])
@_kernel("conv_transpose", dtypes=["float16"], accumulate="float16")
@_kernel("conv_transpose", dtypes=["bfloat16"], accumulate="bfloat16")
def conv_transpose(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
    activation: str,
    activation_args: tuple[float, ...],
) -> Tensor:
    function = getattr(functional, f"conv_transpose{len(stride)}d")
    window = (stride, one_sided(pads), output_padding, groups, dilation)
    y = function(x, weights, bias, *window)
    return activate(y, activation, activation_args)


def quantized_parameters(
    weights: Tensor, bias: Tensor | None, x_scale: float, scale: Any, zero_point: int
) -> tuple[Any, Any]:
    """A quantised layer's weights, and its bias as the real values that torch takes."""
    scales = torch.tensor(scale, dtype=torch.float64)
    if scales.ndim:
        zero_points = torch.zeros(len(scales), dtype=torch.int64)
        found = torch._make_per_channel_quantized_tensor(weights, scales, zero_points, 0)
    else:
        found = quantized(weights, scale, zero_point)
    return found, None if bias is None else (bias * (x_scale * scales.reshape(-1))).float()


def quantized_layer(op: str, ranks: Shape, **options: Any) -> Callable[[Callable[..., Tensor]], None]:
    """Registers a kernel once for each of torch's two families of quantised engines that this build has."""

    def register(function: Callable[..., Tensor]) -> None:
        for engine in ("x86", "qnnpack"):
            if engine in torch.backends.quantized.supported_engines:
                only = {**_QUANTIZED_LAYER, "rank": ranks}
                implements(op, name=engine, dtypes=["qasymm8"], only=only, **options)(_on(engine, function))

    return register


def _on(engine: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    @wraps(function)
    def kernel(**arguments: Any) -> Tensor:
        usual, torch.backends.quantized.engine = torch.backends.quantized.engine, engine
        try:
            return function(**arguments)
        finally:
            torch.backends.quantized.engine = usual

    return kernel


@quantized_layer("conv", (3, 4, 5), layouts=LAYOUTS)
def quantized_conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    activation: str,
    weights_dtype: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Tensor:
    name, codes = f"conv{len(stride)}d", quantized(x, x_scale, x_zero_point)
    parameters = quantized_parameters(weights, bias, x_scale, weights_scale, weights_zero_point)
    packed = getattr(torch.ops.quantized, f"{name}_prepack")(*parameters, stride, one_sided(pads), dilation, groups)
    function = getattr(torch.ops.quantized, f"{name}_relu" if activation == "relu" else name)
    return function(codes, packed, out_scale, out_zero_point)
