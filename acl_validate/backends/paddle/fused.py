"""Layers with an activation after them, which Paddle Inference fuses into one call of oneDNN."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle.nn import functional

from acl_validate.backends.paddle.convolution import conv
from acl_validate.backends.paddle.table import INFERENCE, Tensor, kernel
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

# leaky_relu is left out: fusing it into a convolution crashes, and each such case would cost a new process.
_ACTIVATIONS: dict[str, Callable[..., Tensor]] = {
    "none": lambda x: x,
    "relu": functional.relu,
    "relu6": functional.relu6,
    "sigmoid": functional.sigmoid,
    "tanh": paddle.tanh,
    "gelu": functional.gelu,
    "hard_swish": functional.hardswish,
    "clamp": paddle.clip,
}
_FUSED = {"activation": list(_ACTIVATIONS)}


@kernel("conv", "conv2d", paths=INFERENCE, only=_FUSED)
def activated_conv(
    x: Tensor,
    weights: Tensor,
    bias: Tensor,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    auto_pad: str,
    activation: str,
    activation_args: tuple[float, ...],
) -> Any:
    y = conv(x, weights, bias, "NCHW", stride, pads, dilation, groups, auto_pad)
    return _ACTIVATIONS[activation](y, *activation_args)


@kernel("fully_connected", "fc", paths=INFERENCE, only=_FUSED | {"axis": [-1]})
def activated_linear(
    x: Tensor, weights: Tensor, bias: Tensor, activation: str, activation_args: tuple[float, ...]
) -> Any:
    """Paddle's weights are (K, M)."""
    return _ACTIVATIONS[activation](functional.linear(x, weights.transpose([1, 0]), bias), *activation_args)


def _arithmetic(op: str, native: str, function: Callable[..., Tensor]) -> None:
    @kernel(op, native, paths=INFERENCE, only={"activation": ["none", "relu", "relu6", "sigmoid"]})
    def activated(x: Tensor, y: Tensor, activation: str) -> Any:
        return _ACTIVATIONS[activation](function(x, y))


_arithmetic("add", "elementwise_add", paddle.add)
_arithmetic("mul", "elementwise_mul", paddle.multiply)
