"""Matrix products, the output stages of integer ones, and the folding of batch norm."""

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.shapes import Shape
from acl_validate.reference.arithmetic.activations import activate
from acl_validate.reference.arithmetic.weighted_sums import project


def matmul(a: Array, b: Array) -> Array:
    """y[..., i, j] = sum over k of a[..., i, k] b[..., k, j], by NumPy's rule.

    Leading axes broadcast. A vector is a row of a or a column of b, and that axis is left out of the result.
    `out_dtype` gives a float result a wider type. Under a quantised type `b_dtype` may give b another one:
    `qsymm8_per_channel` has a scale for each column.
    """
    return np.asarray(a @ b)


def gemm(
    a: Array,
    b: Array,
    c: Array | None,
    alpha: float,
    beta: float,
    transpose_a: bool,
    transpose_b: bool,
    activation: str,
    activation_args: tuple[float, ...],
    nan: str,
) -> Array:
    """y = activation(alpha a b + beta c), for a (M, K) and b (K, N), either of which may be stored transposed.

    c broadcasts to (M, N). If beta is 0 then c is not read, so NaN in it has no effect.
    """
    y = alpha * ((a.T if transpose_a else a) @ (b.T if transpose_b else b))
    return activate(y if c is None or beta == 0 else y + beta * c, activation, activation_args, nan)


def fully_connected(
    x: Array,
    weights: Array,
    bias: Array | None,
    axis: int,
    activation: str,
    activation_args: tuple[float, ...],
    nan: str,
) -> Array:
    """y[..., m] = activation(bias[m] + sum over k of x[..., k] weights[m, k]).

    The axes of x from `axis` on are flattened into k. Under a quantised type the bias is int32 in units of
    x_scale weights_scale, and `weights_dtype` may give the weights another type: `qsymm8_per_channel` has a scale
    for each m.
    """
    y = project(x, weights, axis)
    return activate(y if bias is None else y + bias, activation, activation_args, nan)


def integer_gemm(a: Array, b: Array, a_zero_point: int, b_zero_point: int) -> Array:
    """y = (a - a_zero_point) (b - b_zero_point) as int32, with the shapes of `matmul`.

    `b_dtype` gives b the other signedness. A sum that int32 cannot hold keeps its low bits.
    """
    # Integer products have no BLAS. These are below 2^18, so float64 sums up to 2^35 of them exactly.
    sums = (a - float(a_zero_point)) @ (b - float(b_zero_point))
    return np.asarray(sums).astype(np.int64).astype(np.int32)


def gemm_output_stage(
    x: Array, bias: Array | None, multiplier: int, shift: int, to: str, offset: int, stage: str, limits: Shape
) -> Array:
    """With s = x + bias along the last axis, the result is one of these, clamped to `limits` or else to `to`:

    - `stage="fixed_point"`: round(round(s multiplier / 2^31) / 2^shift) + offset. The inner tie goes up and the outer
      one away from zero, as in gemmlowp. A negative shift multiplies s by 2^-shift first instead.
    - `stage="integer"`: floor((s + offset) multiplier / 2^shift).
    """
    low, high = limits or (DTYPES[to].min, DTYPES[to].max)
    return np.clip(stage_steps(x, bias, multiplier, shift, offset, stage)[-1], low, high).astype(DTYPES[to].storage)


def stage_steps(x: Array, bias: Array | None, multiplier: int, shift: int, offset: int, stage: str) -> list[Array]:
    """The intermediate values of `gemm_output_stage` in int64, the unclamped result last."""
    total = x.astype(np.int64) + (0 if bias is None else bias)
    if stage == "integer":
        product = np.clip(total + offset, -(2**32), 2**32) * multiplier
        return [total, total + offset, product, product >> shift]
    raised, shift = total << max(-shift, 0), max(shift, 0)
    high = (np.clip(raised, -(2**32), 2**32) * multiplier + 2**30) >> 31
    return [total, raised, np.sign(high) * ((abs(high) + (1 << shift >> 1)) >> shift) + offset]


def fold_batch_norm(
    weights: Array,
    mean: Array,
    variance: Array,
    bias: Array | None,
    gamma: Array | None,
    beta: Array | None,
    epsilon: float,
) -> tuple[Array, Array]:
    """With f = gamma / sqrt(variance + epsilon), the results are weights[m, ...] f[m] and (bias - mean) f + beta.

    An absent bias or beta is 0, and an absent gamma is 1.
    """
    factor = (1.0 if gamma is None else gamma) / np.sqrt(variance + epsilon)
    shifted = ((0.0 if bias is None else bias) - mean) * factor
    return weights * factor.reshape(-1, *(1,) * (weights.ndim - 1)), shifted if beta is None else shifted + beta
