"""Kernels for the functions of one tensor."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import activations, arithmetic, calls, memory
from acl_validate.selfcheck.kernels.parts import elementwise_loops as loops
from acl_validate.selfcheck.kernels.production import unary as production

backend = Seeded()


def _erf_by_handbook(v: Array) -> Array:
    """Good to 1.5e-7 absolutely, and so not relatively near 0."""
    t = 1 / (1 + 0.3275911 * abs(v))
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    return np.sign(v) * (1 - series * np.exp(-v * v))


def _gelu(v: Array, approximate: str, cubic: float = 0.044715) -> Array:
    if approximate == "none":
        return 0.5 * v * (1 + activations.erf(v * 0.5**0.5))
    return 0.5 * v * (1 + np.tanh((2 / math.pi) ** 0.5 * (v + cubic * v * v * v)))


def _exp_by_scaling(v: Array) -> Array:
    """Builds 2^n from its bits, which fails for the n = 128 that the largest finite results need."""
    n = np.rint(np.clip(v, -200, 200) * math.log2(math.e))
    return np.where(n == 128, np.inf, np.exp(v))


def _turns(v: Array, period: float = 2 * math.pi) -> Array:
    return np.where(np.isfinite(v), np.clip(v - period * np.rint(v / period), -4, 4), np.nan)


# For each operator its variants, as "kind/name". The first is the one that the shared faults start from.
_FORMULAS: dict[str, dict[str, Callable[..., Any]]] = {
    "relu": {
        "right/plain": lambda v: np.maximum(v, 0),
        "right/ignores_nan": lambda v: np.where(v > 0, v, 0),
        "formula/by_mean_of_abs": lambda v: (v + abs(v)) / 2,
        "nan/lost_in_tail": lambda v: np.where(loops.in_tail(v, 4), np.fmax(v, 0), np.maximum(v, 0)),
        "nan/lost_if_sign_bit_is_set": lambda v: np.where(np.signbit(v), 0, v),
    },
    "relu6": {
        "right/plain": lambda v: np.clip(v, 0, 6),
        "right/top_first_ignores_nan": lambda v: np.fmax(np.fmin(v, 6), 0),
        "formula/difference_of_relus": lambda v: np.maximum(v, 0) - np.maximum(v - 6, 0),
        "remainder/tail_has_no_top": lambda v: np.where(loops.in_tail(v, 4) & (v > 6), v, np.clip(v, 0, 6)),
    },
    "clamp": {
        "right/plain": lambda v, low, high: np.clip(v, low, high),
        "attribute/low_is_at_most_zero": lambda v, low, high: np.clip(v, min(low, 0), high),
        "narrow/limits_in_float16": lambda v, low, high: np.clip(v, np.float16(low), np.float16(high)),
    },
    "leaky_relu": {
        "right/plain": lambda v, slope: np.where(v > 0, v, v * slope),
        "attribute/by_maximum": lambda v, slope: np.maximum(v, v * slope),
        "nan/lost": lambda v, slope: np.fmax(v, 0) + slope * np.fmin(v, 0),
    },
    "elu": {
        "right/plain": lambda v, alpha: np.where(v > 0, v, alpha * np.expm1(v)),
        "right/cancels": lambda v, alpha: np.where(v > 0, v, alpha * np.exp(v) - alpha),
        "attribute/alpha_only_on_exp": lambda v, alpha: np.where(v > 0, v, alpha * np.exp(v) - 1),
        "formula/by_mask": lambda v, alpha: np.maximum(v, 0) + (v < 0) * alpha * np.expm1(v),
    },
    "sigmoid": {
        "right/plain": lambda v: 1 / (1 + np.exp(-v)),
        "right/by_tanh": lambda v: 0.5 + 0.5 * np.tanh(0.5 * v),
        "formula/overflows": lambda v: np.exp(v) / (1 + np.exp(v)),
        "formula/clamped_at_12": lambda v: 1 / (1 + np.exp(-np.clip(v, -12, 12))),
        "nan/lost_in_clamp": lambda v: 1 / (1 + np.exp(-np.fmin(np.fmax(v, -80), 80))),
    },
    "hard_sigmoid": {
        "right/plain": lambda v, alpha, beta: np.clip(alpha * v + beta, 0, 1),
        "right/shift_first": lambda v, alpha, beta: np.clip(v + beta / alpha, 0, 1 / alpha) * alpha,
        "attribute/beta_ignored": lambda v, alpha, beta: np.clip(alpha * v + 0.5, 0, 1),
    },
    "tanh": {
        "right/plain": np.tanh,
        "formula/cancels": lambda v: 1 - 2 / (np.exp(2 * v) + 1),
        "formula/overflows": lambda v: np.expm1(2 * v) / (np.expm1(2 * v) + 2),
        "formula/saturates_at_6": lambda v: np.where(abs(v) > 6, np.sign(v), np.tanh(v)),
    },
    "scaled_tanh": {
        "right/plain": lambda v, a, b: a * np.tanh(b * v),
        "attribute/swapped": lambda v, a, b: b * np.tanh(a * v),
    },
    "gelu": {
        "right/plain": _gelu,
        "right/by_sigmoid": lambda v, form: (
            _gelu(v, form)
            if form == "none"
            else v / (1 + np.exp(-v * (1.5957691216057308 + 0.07135481627260025 * v * v)))
        ),
        "attribute/always_tanh": lambda v, form: _gelu(v, "tanh"),
        "attribute/always_erf": lambda v, form: _gelu(v, "none"),
        "formula/short_constant": lambda v, form: _gelu(v, form, 0.0447),
        "formula/zero_below_minus_4": lambda v, form: np.where(v < -4, 0, _gelu(v, form)),
    },
    "swish": {
        "right/plain": lambda v, beta: v / (1 + np.exp(-beta * v)),
        "right/by_tanh": lambda v, beta: v * (0.5 + 0.5 * np.tanh(0.5 * beta * v)),
        "attribute/beta_ignored": lambda v, beta: v / (1 + np.exp(-v)),
        "formula/overflows": lambda v, beta: v * np.exp(beta * v) / (1 + np.exp(beta * v)),
    },
    "hard_swish": {
        "right/plain": lambda v: v * np.clip(v + 3, 0, 6) / 6,
        "right/by_hard_sigmoid": lambda v: v * np.clip(v * (1 / 6) + 0.5, 0, 1),
        "formula/short_sixth": lambda v: v * np.clip(v + 3, 0, 6) * 0.166667,
    },
    "softplus": {
        "right/plain": lambda v: np.maximum(v, 0) + np.log1p(np.exp(-abs(v))),
        "right/cancels": lambda v: np.where(v > 0, v + np.log(1 + np.exp(-v)), np.log(1 + np.exp(v))),
        "formula/overflows": lambda v: np.log1p(np.exp(v)),
        "formula/threshold_10": lambda v: np.where(v > 10, v, np.log1p(np.exp(v))),
    },
    "linear": {"right/plain": lambda v, a, b: a * v + b, "attribute/shift_first": lambda v, a, b: a * (v + b)},
    "abs": {"right/plain": np.abs, "formula/root_of_square": lambda v: np.sqrt(v * v)},
    "neg": {"right/plain": np.negative, "right/from_zero": lambda v: 0 - v, "formula/less_twice": lambda v: v - 2 * v},
    "square": {"right/plain": lambda v: v * v, "formula/by_logarithm": lambda v: np.exp(2 * np.log(abs(v)))},
    "sqrt": {
        "right/plain": np.sqrt,
        "formula/times_rsqrt": lambda v: v * (1 / np.sqrt(v)),
        "nan/negative_gives_zero": lambda v: np.sqrt(np.maximum(v, 0)),
    },
    "rsqrt": {
        "right/plain": lambda v: 1 / np.sqrt(v),
        "right/by_power": lambda v: np.power(v, -0.5),
        "formula/root_over_x": lambda v: np.sqrt(v) / v,
        "formula/adds_epsilon": lambda v: 1 / np.sqrt(v + 1e-30),
    },
    "reciprocal": {
        "right/plain": lambda v: 1 / v,
        "formula/newton_step_at_zero": lambda v: np.where(v == 0, np.nan, 1 / v),
        "narrow/one_step_short": lambda v: arithmetic.keep_bits(1 / v, 20),
    },
    "exp": {
        "right/plain": np.exp,
        "right/by_exp2": lambda v: np.exp2(v.astype(np.promote_types(v.dtype, np.float32)) * math.log2(math.e)),
        "formula/clamped_at_88": lambda v: np.where(v > 89, np.inf, np.exp(np.minimum(v, 88))),
        "formula/never_underflows": lambda v: np.exp(np.maximum(v, -80)),
        "formula/top_binade_overflows": _exp_by_scaling,
        "narrow/short_log2e": lambda v: np.exp2(v * 1.44269),
    },
    "log": {
        "right/plain": np.log,
        "right/by_log2": lambda v: np.log2(v) * math.log(2),
        "formula/cancels_near_1": lambda v: np.log(np.frexp(v)[0]) + np.frexp(v)[1].astype(v.dtype) * math.log(2),
        "nan/sign_dropped": lambda v: np.log(abs(v)),
    },
    "erf": {"right/plain": activations.erf, "formula/cancels_near_0": _erf_by_handbook},
    "sin": {
        "right/plain": np.sin,
        "right/reduced": lambda v: np.sin(_turns(v.astype(np.promote_types(v.dtype, np.float32)))),
        "narrow/short_pi": lambda v: np.sin(_turns(v, 2 * 3.14159)),
        "formula/diverges_past_int32": lambda v: np.where(abs(v) > 2.0**31 * math.pi, v - v**3 / 6, np.sin(v)),
    },
    "cos": {
        "right/plain": np.cos,
        "right/shifted_sine": lambda v: np.sin(v.astype(np.promote_types(v.dtype, np.float32)) + math.pi / 2),
        "formula/from_sine_squared": lambda v: np.sign(np.cos(v)) * np.sqrt(1 - np.sin(v) ** 2),
    },
    "atan": {
        "right/plain": np.arctan,
        "formula/cancels_near_0": lambda v: np.copysign(math.pi / 2, v) - np.arctan(1 / v),
        "formula/square_overflows": lambda v: 2 * np.arctan(v / (1 + np.sqrt(1 + v * v))),
    },
    "floor": {
        "right/plain": np.floor,
        "narrow/through_int32": lambda v: np.where(np.isfinite(v), np.clip(np.floor(v), -(2.0**31), 2.0**31), v),
        "rounding/steps_down_from_whole": lambda v: np.trunc(v) - (v < 0),
    },
    "ceil": {
        "right/plain": np.ceil,
        "right/by_floor": lambda v: -np.floor(-v),
        "rounding/adds_almost_one": lambda v: np.where(v == np.floor(v), v, np.floor(v + 0.999999)),
    },
    "round": {
        "right/plain": arithmetic.nearest,
        "attribute/always_even": lambda v, ties: np.rint(v),
        "rounding/adds_a_half": lambda v, ties: np.rint(v) if ties == "even" else np.trunc(v + np.copysign(0.5, v)),
        "rounding/magic_number": lambda v, ties: (
            (v + 12582912) - 12582912 if ties == "even" else arithmetic.nearest(v, ties)
        ),
    },
    "sign": {
        "right/plain": np.sign,
        "right/ignores_nan": lambda v: (v > 0) * 1.0 - (v < 0),
        "formula/zero_is_positive": lambda v: np.where(v == 0, 1, np.sign(v)),
    },
}
_SHARED_FAULTS = {
    "exp": {"narrow": ["in_float16", "twenty_bits"], "remainder": ["past_65536_copied", "long_row_end_copied"]},
    "sigmoid": {"remainder": ["tail_in_float16", "seventh_of_tail_copied"]},
}


def _apply(op: str, variant: str, x: Array, arguments: list[Any]) -> Array:
    formulas = {name.partition("/")[2]: formula for name, formula in _FORMULAS[op].items()}
    formula = formulas.get(variant, formulas["plain"])
    work = {"wide": np.float64, "in_float16": np.float16, "in_float32": np.float32}.get(variant, x.dtype)
    y = np.array(formula(np.atleast_1d(x.astype(np.float32 if work == "bfloat16" else work)), *arguments))
    if variant == "twenty_bits":
        y = arithmetic.keep_bits(y, 19)
    elif variant == "past_65536_copied":
        y.flat[65536:] = x.flat[65536:]
    elif variant == "long_row_end_copied" and x.ndim > 1 and x.shape[-1] > 128 and x.shape[-1] % 32:
        y[..., -1] = x[..., -1]
    elif variant == "seventh_of_tail_copied" and x.size > 8 and x.size % 8 == 7:
        y.flat[-1] = x.flat[-1]
    elif variant == "tail_in_float16" and x.size > 16:
        y = np.where(loops.in_tail(y, 16), y.astype(np.float16), y)
    elif variant == "one_table_entry_off":
        y = np.where(x == 0.333251953125, y * 1.02, y)
    return y.astype(x.dtype).reshape(x.shape)


def floats(
    x: Array,
    op: str,
    variant: str,
    low: Any = None,
    high: Any = None,
    slope: Any = None,
    alpha: Any = None,
    beta: Any = None,
    a: Any = None,
    b: Any = None,
    approximate: Any = None,
    ties: Any = None,
) -> Array:
    given = (low, high, slope, alpha, beta, a, b, approximate, ties)
    return _apply(op, variant, x, [argument for argument in given if argument is not None])


for _op, _formulas in _FORMULAS.items():
    _kinds = {kind: list(names) for kind, names in _SHARED_FAULTS.get(_op, {}).items()}
    for _kind, _, _name in (name.partition("/") for name in _formulas):
        _kinds.setdefault(_kind, []).append(_name)
    _right = _kinds.pop("right")
    backend.variants(_op, dtypes=["float32"], right=[*_right, "wide"], faults=_kinds)(floats)
    backend.variants(_op, name="other types", dtypes=["float16", "float64"], right=_right)(floats)

backend.variants("tanh", name="table", dtypes=["float16"], faults={"formula": ["one_table_entry_off"]})(floats)
backend.variants("log", name="double", dtypes=["float64"], faults={"narrow": ["in_float32"]})(floats)
backend.variants("exp", name="bfloat16", dtypes=["bfloat16"], right=["plain", "by_exp2"])(floats)
backend.variants(
    "exp", name="declared", dtypes=["float32"], ulps=16, right=["twenty_bits"], faults={"narrow": ["in_float16"]}
)(floats)


@backend.variants("abs", name="int8", dtypes=["int8"], faults={"attribute": ["always_wraps"]})
@backend.variants("neg", name="int32", dtypes=["int32"], faults={"attribute": ["always_wraps"]})
@backend.variants("square", name="int32", dtypes=["int32", "uint8"], faults={"narrow": ["through_float32"]})
@backend.variants("relu", name="int32", dtypes=["int32", "int8"], faults={"narrow": ["through_float32"]})
def integers(x: Array, op: str, variant: str, overflow: str = "wrap") -> Array:
    info, exact = np.iinfo(x.dtype), _FORMULAS[op]["right/plain"](x.astype(np.int64))
    if variant == "through_float32":
        exact = exact.astype(np.float32).astype(np.int64)
    saturates = overflow == "saturate" and variant != "always_wraps"
    return np.asarray(np.clip(exact, info.min, info.max) if saturates else exact).astype(x.dtype)


@backend.variants(
    "sigmoid",
    name="quantised",
    dtypes=["qasymm8", "qsymm16"],
    right=["plain", "ties_away", "reciprocal"],
    faults={"rounding": ["truncates", "wraps"], "attribute": ["zero_point_ignored"]},
)
@backend.variants(
    "hard_swish",
    name="quantised",
    dtypes=["qasymm8_signed"],
    faults={"rounding": ["half_up_then_truncates"], "bounds": ["table_one_short"]},
)
@backend.variants("relu", name="quantised", dtypes=["qasymm8"], faults={"attribute": ["keeps_input_scale"]})
@backend.variants("rsqrt", name="quantised", dtypes=["qasymm8_signed"], faults={"rounding": ["truncates"]})
def quantized(
    x: Array, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int, op: str, variant: str
) -> Array:
    codes = np.minimum(x, 126) if variant == "table_one_short" else x
    real = arithmetic.dequantize(codes, x_scale, x_zero_point * (variant != "zero_point_ignored"))
    scale = x_scale if variant == "keeps_input_scale" else out_scale
    return arithmetic.requantize(_FORMULAS[op]["right/plain"](real), scale, out_zero_point, x.dtype, variant)


@backend.variants("tanh", name="into", dtypes=["float32"], strided=True, faults=memory.FAULTS)
def tanh_into(x: Array, out: Array, variant: str) -> None:
    memory.through_memory(np.tanh, x, out, variant, "tanh")


@backend.variants("tanh", name="called every way", dtypes=["float32"], faults=calls.FAULTS, **calls.EVERY_WAY)
def tanh_called_every_way(x: Array, out: Array, variant: str) -> None:
    calls.elementwise(np.tanh, x, out, variant)


for _op in ("gelu", "swish", "sigmoid", "tanh", "hard_swish"):
    backend.variants(_op, name="production", dtypes=["bfloat16"], right=["every_step"])(production.activation)
