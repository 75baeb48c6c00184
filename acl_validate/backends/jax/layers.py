"""Windows, products, reductions and the other operators that combine many elements."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax, nn

from acl_validate.backends.jax.adapter import traced
from acl_validate.core.errors import Unsupported


def _window(x: Any, start: float, combine: Any, kernel: Any, stride: Any, pads: Any, dilation: Any) -> Any:
    padding = ((0, 0), (0, 0), *pads)
    return lax.reduce_window(x, start, combine, (1, 1, *kernel), (1, 1, *stride), padding, None, (1, 1, *dilation))


@traced("max_pool")
def max_pool(x: Any, kernel: Any, stride: Any, pads: Any, dilation: Any) -> Any:
    return _window(x, -jnp.inf, lax.max, kernel, stride, pads, dilation)


@traced("conv")
def conv(x: Any, weights: Any, stride: Any, pads: Any, dilation: Any, groups: int) -> Any:
    return lax.conv_general_dilated(x, weights, stride, pads, rhs_dilation=dilation, feature_group_count=groups)


@traced("conv_transpose")
def conv_transpose(x: Any, weights: Any, stride: Any, pads: Any, dilation: Any, output_padding: Any) -> Any:
    """JAX takes the padding of the convolution that does the work, not that of the one being transposed."""
    reaches = ((size - 1) * step for size, step in zip(weights.shape[2:], dilation))
    padding = [(r - before, r - after + more) for r, (before, after), more in zip(reaches, pads, output_padding)]
    spatial = "DHW"[5 - x.ndim :]
    numbers = (f"NC{spatial}", f"OI{spatial}", f"NC{spatial}")
    return lax.conv_transpose(x, weights, stride, padding, dilation, numbers, transpose_kernel=True)


traced("matmul")(lambda a, b: jnp.matmul(a, b))
traced("softmax")(lambda x, axis: nn.softmax(x, axis))
traced("log_softmax")(lambda x, axis: nn.log_softmax(x, axis))
traced("mean_stddev_norm")(lambda x, axes, epsilon: nn.standardize(x, axes, epsilon=epsilon, algorithm="stable"))


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


for _name in ("sum", "mean", "max", "min", "prod"):
    traced(f"reduce_{_name}")(_reduction(getattr(jnp, _name)))
traced("argmax")(lambda x, axis, keepdims: jnp.argmax(x, axis, keepdims=keepdims))
traced("argmin")(lambda x, axis, keepdims: jnp.argmin(x, axis, keepdims=keepdims))


@traced("top_k")
def top_k(x: Any, k: int, axis: int) -> Any:
    values, indices = lax.top_k(jnp.moveaxis(x, axis, -1), k)
    return jnp.moveaxis(values, -1, axis), jnp.moveaxis(indices, -1, axis).astype("int64")


@traced("resize", only={"mode": ["nearest", "linear"], "nearest": ["round_prefer_ceil"]})
def resize(x: Any, output_size: Any, mode: str) -> Any:
    return jax.image.resize(x, (*x.shape[:2], *output_size), mode, antialias=False)


@traced("fft")
def fft(x: Any, axes: Any, inverse: bool, onesided: bool) -> Any:
    values = x[..., 0] if x.shape[-1] == 1 else lax.complex(x[..., 0], x[..., 1])
    transform = jnp.fft.ifftn if inverse else jnp.fft.rfftn if onesided else jnp.fft.fftn
    result = transform(values, axes=[axis % x.ndim for axis in axes])
    return jnp.stack((result.real, result.imag), -1)


@traced("attention", only={"causal": ["none", "top_left"]})
def attention(q: Any, k: Any, v: Any, scale: float, causal: str) -> Any:
    if v.shape != k.shape:
        raise Unsupported("dot_product_attention needs keys and values of one shape")
    by_position = (tensor.swapaxes(1, 2) for tensor in (q, k, v))
    return nn.dot_product_attention(*by_position, scale=scale or None, is_causal=causal != "none").swapaxes(1, 2)
