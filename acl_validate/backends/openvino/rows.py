"""Products, reductions, normalisation and the Fourier transform."""

from typing import Any

import openvino.opset15 as ops

from acl_validate.backends.openvino.adapter import Builder, graph, ints, rank_of, real, shape_of
from acl_validate.core.errors import Unsupported

graph("matmul", dynamic=True)(lambda a, b: ops.matmul(a, b, False, False))
graph("gemm", dynamic=True)(lambda a, b, transpose_a, transpose_b: ops.matmul(a, b, transpose_a, transpose_b))
graph("softmax", dynamic=True)(lambda x, axis: ops.softmax(x, axis))
graph("log_softmax", dynamic=True)(lambda x, axis: ops.log_softmax(x, axis))
graph("mean_stddev_norm", dynamic=True)(
    lambda x, axes, epsilon, epsilon_mode: ops.mvn(x, ints(axes), True, epsilon, f"{epsilon_mode}_sqrt")
)
graph("layer_norm", dynamic=True)(
    lambda x, axis, epsilon: ops.mvn(x, ints(range(rank_of(x))[axis:]), True, epsilon, "inside_sqrt")
)


@graph("l2_normalize", only={"epsilon_mode": ["max_sum", "add"]}, dynamic=True)
def l2_normalize(x: Any, axis: int, epsilon: float, epsilon_mode: str) -> Any:
    return ops.normalize_l2(x, ints([axis]), epsilon, epsilon_mode.removesuffix("_sum"))


@graph("group_norm")
def group_norm(x: Any, scale: Any, bias: Any, groups: int, epsilon: float) -> Any:
    channels = shape_of(x)[1]
    return ops.group_normalization(x, scale or real([1] * channels), bias or real([0] * channels), groups, epsilon)


def _reduction(op: str) -> Builder:
    return lambda x, axes, keepdims: getattr(ops, op)(x, ints(axes), keepdims)


for _name in ("sum", "mean", "max", "min", "prod"):
    graph(f"reduce_{_name}", dynamic=True)(_reduction(f"reduce_{_name}"))


@graph("top_k")
def top_k(x: Any, k: int, axis: int, largest: bool, ordered: bool) -> Any:
    return ops.topk(x, ints(k), axis, "max" if largest else "min", "value" if ordered else "none", "i64")


def _position_of(mode: str) -> Builder:
    def position(x: Any, axis: int, keepdims: bool) -> Any:
        found = ops.topk(x, ints(1), axis, mode, "value", "i64", stable=True).output(1)
        return [found] if keepdims else ops.squeeze(found, ints([axis]))

    return position


for _name in ("max", "min"):
    graph(f"arg{_name}", dynamic=True)(_position_of(_name))


@graph("fft")
def fft(x: Any, axes: Any, inverse: bool, onesided: bool) -> Any:
    *sizes, parts = shape_of(x)
    along = ints([axis % (len(sizes) + 1) for axis in axes])
    if onesided:
        return ops.rdft(ops.reshape(x, ints(sizes), False), along)
    if parts == 1:
        x = ops.pad(x, ints([0] * (len(sizes) + 1)), ints([0] * len(sizes) + [1]), "constant")
    return (ops.idft if inverse else ops.dft)(x, along)


@graph("attention", only={"causal": ["none", "top_left"]})
def attention(q: Any, k: Any, v: Any, causal: str) -> Any:
    if shape_of(k)[1] not in (1, shape_of(q)[1]):
        raise Unsupported("ScaledDotProductAttention broadcasts heads, but does not group them")
    return ops.scaled_dot_product_attention(q, k, v, causal=causal != "none")
