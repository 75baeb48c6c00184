"""Layers as exporters spell them out, which optimisers put back together: norms, gelu, softmax, attention."""

from collections.abc import Iterator
from dataclasses import replace

from acl_validate.core.shapes import Shape
from acl_validate.graphs.patterns.pattern import Pattern, Shapes


def _rows(shape: Shape) -> Shapes:
    return {"x0": shape, "x1": shape, **dict.fromkeys(("w0", "w1", "w2"), shape[-1:])}


def _heads(batch: int, heads: int, queries: int, keys: int, size: int) -> Shapes:
    """x3 is a mask."""
    cache = (batch, heads, keys, size)
    return {"x0": (batch, heads, queries, size), "x1": cache, "x2": cache, "x3": (batch, 1, queries, keys)}


_SIZES = [_rows((6, 6, 6)), _rows((2, 3, 131)), _rows((5, 384))]
_HEADS = [_heads(1, 4, 4, 4, 4), _heads(2, 2, 7, 19, 16), _heads(1, 3, 1, 67, 32)]
_MEAN = "axes=-1, keepdims=True"


def patterns() -> Iterator[Pattern]:
    # Far from zero a variance cancels, and near it the epsilon shows.
    yield from (replace(pattern, data=("offset", "small")) for pattern in _norms())
    yield from (replace(pattern, data=("small",)) for pattern in _activations())
    yield from _attention()


def _norms() -> Iterator[Pattern]:
    centred = f"d = x0 - reduce_mean(x0, {_MEAN})"
    normed = f"d / sqrt(reduce_mean(d ** 2, {_MEAN}) + 1e-5)"
    yield Pattern("layer norm", f"{centred}; {normed} * w0 + w1", _SIZES)
    yield Pattern("layer norm without a scale", f"{centred}; {normed}", _SIZES, has_near_misses=False)
    yield Pattern("layer norm by rsqrt", f"{centred}; d * rsqrt(reduce_mean(d * d, {_MEAN}) + 0.25) * w0 + w1", _SIZES)
    yield Pattern(
        "epsilon after the root", f"{centred}; d / (sqrt(reduce_mean(d ** 2, {_MEAN})) + 0.25) * w0 + w1", _SIZES
    )
    both = "axes=(-2, -1), keepdims=True"
    over_planes = f"d = x0 - reduce_mean(x0, {both}); d / sqrt(reduce_mean(d ** 2, {both}) + 1e-5) * w0 + w1"
    yield Pattern("layer norm over two axes", over_planes, _SIZES[:2], has_near_misses=False)
    yield Pattern("RMS norm", f"x0 / sqrt(reduce_mean(x0 ** 2, {_MEAN}) + 1e-5) * w0", _SIZES)
    yield Pattern("RMS norm by a reciprocal", f"w0 * (x0 * (1 / sqrt(reduce_mean(x0 ** 2, {_MEAN}) + 0.25)))", _SIZES)
    yield Pattern(
        "RMS norm of another tensor",
        f"x1 / sqrt(reduce_mean(x0 ** 2, {_MEAN}) + 1e-5) * w0",
        _SIZES[:1],
        has_near_misses=False,
    )
    in_single = f"y = cast(x0, to=float32); y = y / sqrt(reduce_mean(y ** 2, {_MEAN}) + 1e-5); cast(y, to=float16) * w0"
    yield Pattern("RMS norm in float32", in_single, _SIZES, dtypes=["float16"])
    yield Pattern("L2 norm", "x0 / maximum(sqrt(reduce_sum(x0 ** 2, axes=-1, keepdims=True)), 0.001)", _SIZES)
    yield Pattern("layer norm of a residual", "layer_norm(x0 + x1, w0, w1, axis=-1)", _SIZES)
    yield Pattern("layer norm of a residual and a bias", "layer_norm(x0 + w2 + x1, w0, w1, axis=-1)", _SIZES)
    planes = [{**_rows((6, 6, 6)), "w0": (6, 6), "w1": (6, 6)}]
    yield Pattern("layer norm of a residual over two axes", "layer_norm(x0 + x1, w0, w1, axis=1)", planes)
    groups = "y = instance_norm(reshape(x0, shape=(1, 2, 32))); reshape(y, shape=(1, 4, 4, 4)) * w0 + w1"
    yield Pattern("group norm", groups, [{"x0": (1, 4, 4, 4), "w0": (4, 1, 1), "w1": (4, 1, 1)}])


def _activations() -> Iterator[Pattern]:
    gate = "(erf(y / 1.4142135) + 1)"
    yield Pattern("gelu", f"y = x0; y * {gate} * 0.5", _SIZES)
    yield Pattern("gelu, halved first", f"y = x0; y * 0.5 * {gate}", _SIZES[:2])
    yield Pattern("gelu with a bias", f"y = x0 + w0; y * {gate} * 0.5", _SIZES, has_near_misses=False)
    yield Pattern("a gelu gate on another tensor", f"y = x0; x1 * {gate} * 0.5", _SIZES[:1], has_near_misses=False)
    yield Pattern("gelu by tanh", "x0 * 0.5 * (tanh((x0 + x0 ** 3 * 0.044715) * 0.7978846) + 1)", _SIZES)
    yield Pattern(
        "gelu by tanh, factored", "x0 * 0.5 * (tanh((x0 * 0.044715 * x0 + 1) * (x0 * 0.7978846)) + 1)", _SIZES[:2]
    )
    yield Pattern("quick gelu", "x0 * sigmoid(x0 * 1.702)", _SIZES)
    yield Pattern("a sigmoid gate on another tensor", "x1 * sigmoid(x0 * 1.702)", _SIZES[:1], has_near_misses=False)
    yield Pattern("swish by exp", "x0 / (exp(-x0) + 1)", _SIZES[:2])
    yield Pattern("hard swish", "x0 * clamp(x0 + 3, low=0, high=6) / 6", _SIZES[:2])
    yield Pattern("hard sigmoid", "minimum(relu(x0 + 3), 6) * 0.16666667", _SIZES[:2])
    yield Pattern("mish", "x0 * tanh(log(exp(x0) + 1))", _SIZES[:2])
    yield Pattern("leaky relu by a maximum", "maximum(x0, x0 * 0.25)", _SIZES[:2])
    yield Pattern("a maximum that is no leaky relu", "maximum(x0, x0 * 2)", _SIZES[:1], has_near_misses=False)
    yield Pattern("prelu", "relu(x0) - relu(-x0) * w0", _SIZES[:2])
    yield Pattern("softmax", f"e = exp(x0 - reduce_max(x0, {_MEAN})); e / reduce_sum(e, {_MEAN})", _SIZES)
    yield Pattern("log of softmax", "log(softmax(x0 * 0.25, axis=-1))", _SIZES[:2])
    yield Pattern("softmax with a bias", "softmax(x0 + w0, axis=-1)", _SIZES[:2])


def _attention() -> Iterator[Pattern]:
    scores = "x0 @ permute(x1, perm=(0, 1, 3, 2))"
    yield Pattern("attention", f"softmax({scores} * 0.03125, axis=-1) @ x2", _HEADS)
    yield Pattern("attention with a mask", f"softmax({scores} / 24 + x3, axis=-1) @ x2", _HEADS)
    yield Pattern(
        "attention with the mask before the scale",
        f"softmax(({scores} + x3) / 24, axis=-1) @ x2",
        _HEADS[:2],
        has_near_misses=False,
    )
    chosen = f"softmax(select({scores} / 24, -10000, x3), axis=-1) @ x2"
    yield Pattern("attention with a boolean mask", chosen, _HEADS, types={"x3": "bool"}, has_near_misses=False)
    both_scaled = "softmax((x0 * 0.125) @ (permute(x1, perm=(0, 1, 3, 2)) * 0.25), axis=-1) @ x2"
    yield Pattern("attention with scaled operands", both_scaled, _HEADS)
    capped = f"softmax(tanh({scores} / 96) * 4, axis=-1) @ x2"
    yield Pattern("attention with a soft cap", capped, _HEADS[:2], has_near_misses=False)
    split = "shape=(1, 6, 2, 8)"
    block = f"""
        h = layer_norm(x0, w8, w9, axis=-1)
        q = permute(reshape(h @ w0 + w1, {split}), perm=(0, 2, 1, 3))
        k = permute(reshape(h @ w2 + w3, {split}), perm=(0, 2, 3, 1))
        v = permute(reshape(h @ w4 + w5, {split}), perm=(0, 2, 1, 3))
        y = permute(softmax(q @ k / 128 + x1, axis=-1) @ v, perm=(0, 2, 1, 3))
        reshape(y, shape=(1, 6, 16)) @ w6 + w7 + h
    """
    weights = {f"w{number}": (16,) if number % 2 or number > 7 else (16, 16) for number in range(10)}
    yield Pattern(
        "an attention block", block, [{"x0": (1, 6, 16), "x1": (1, 1, 1, 6), **weights}], has_near_misses=False
    )
    rotated = "a, b = split(x0, sizes=(2, 2), axis=-1); x0 * x1 + concat(-b, a, axis=-1) * x2"
    yield Pattern("rotary embedding", rotated, [{"x0": (1, 4, 4, 4), "x1": (1, 1, 4, 4), "x2": (1, 1, 4, 4)}])
