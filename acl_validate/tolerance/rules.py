"""Element by element: is this output among those that an `Expected` allows?

Each rule takes flat arrays of actual values, reference values and errors, and returns a `Check`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, Array, DType
from acl_validate.core.policies import Absolute, Exact, Policy, Relative, Ulp
from acl_validate.tolerance.precision import Precision

_FLOAT32_U = DTYPES["float32"].u


class Check(NamedTuple):
    ok: Array
    expected: Array  # in the output's own units
    distance: Array
    allowed: Array


@dataclass(frozen=True)
class Encoding:
    """How an output holds its values. `reach` is the sum of the real ranges of the case's quantised tensors."""

    dtype: DType
    scale: float = 1.0
    zero_point: int = 0
    reach: float = 0.0

    def encode(self, value: Array) -> Array:
        """The reference's result as this output would best hold it."""
        if self.dtype.kind == "float":
            return self.dtype.round(value.astype(np.float64))
        if value.dtype.kind == "f":
            codes = np.rint(np.nan_to_num(value) / self.scale) + self.zero_point
            value = np.clip(codes, self.dtype.min, self.dtype.max)
        return np.asarray(value).astype(self.dtype.storage)


def encoding_of(case: Case, position: int) -> Encoding:
    dtype = case.outputs[position].dtype
    if dtype.kind != "quantized":
        return Encoding(dtype)
    alike = {name: tensor.dtype for name, tensor in case.inputs.items() if tensor.dtype.name == case.dtype}
    scales = ((case.attrs.get(f"{name}_scale", 0), kind) for name, kind in (alike | {"out": dtype}).items())
    reach = sum(float(np.max(scale)) * (kind.max - kind.min) for scale, kind in scales)
    return Encoding(dtype, case.attrs["out_scale"], case.attrs["out_zero_point"], reach)


def derived(
    actual: Array, value: Array, error: Array, step: Array | None, encoding: Encoding, precision: Precision
) -> Check:
    if encoding.dtype.kind == "float":
        return _floats(
            actual.astype(np.float64), value.astype(np.float64, copy=False), error, encoding.dtype, precision
        )
    steps = precision.ulps if encoding.dtype.kind == "quantized" else 0
    if value.dtype.kind == "f":
        return _rounded_to_integers(actual, value, error, step, steps, encoding, precision)
    distance = _integer_distance(actual, value)
    allowed = error + steps
    return Check(distance <= allowed, value, distance, allowed + np.zeros(value.shape))


def _floats(got: Array, value: Array, error: Array, dtype: DType, precision: Precision) -> Check:
    """Rounding is monotonic, so the right outputs run from round(value - error) to round(value + error)."""
    spacing = dtype.spacing(value)
    if precision.ulps:
        error = error + precision.ulps * spacing
    low = dtype.round(value - error).astype(np.float64)
    high = dtype.round(value + error).astype(np.float64) if error.ndim or error else low
    ok = (low <= got) & (got <= high)
    distance = np.abs(got - value)
    if not ok.all():
        ok |= (got == value) | (np.isnan(got) & np.isnan(value))
        if dtype.name == "float8_e4m3fn":  # it has no infinity, and overflows to NaN
            ok |= np.isnan(got) & np.isnan(low + high) & ~np.isnan(error)
            ends = ((low, value - error), (high, value + error))
            least, most = (np.where(np.isnan(end), exact * np.inf, end) for end, exact in ends)
            ok |= np.isfinite(value) & (least <= got) & (got <= most)
        if precision.flushes(dtype):
            flushed = (got == 0) & (np.abs(value) - error < dtype.tiny)
            ok |= flushed
            distance[flushed] = 0
        # A message then names the infinity or NaN that is wanted, not a number that the type cannot hold.
        value = np.where(~ok & np.isfinite(value + error) & ~np.isfinite(low) & ~np.isfinite(high), low, value)
    return Check(ok, value, distance, error + spacing / 2)


def _rounded_to_integers(
    actual: Array,
    value: Array,
    error: Array,
    step: Array | None,
    steps: float,
    encoding: Encoding,
    precision: Precision,
) -> Check:
    """The same for a quantised output; an exact tie may go either way.

    Requantising in float32 dequantises each input, divides by the scale and adds the zero point: at most 8
    roundings of numbers within the tensors' ranges. A fixed-point multiplier M = m 2^-s, with m in [1/2, 1), first
    rounds the product with m to a whole number and then rounds the shift. The first rounding moves the result by
    at most 2^-s / 2, which is at most M, and at most 1/4 when there is a shift at all.
    """
    dtype = encoding.dtype
    exact = value / encoding.scale
    slack = error / encoding.scale + steps
    if dtype.kind == "quantized":
        slack = slack + 8 * _FLOAT32_U * (np.abs(exact) + encoding.reach / encoding.scale)
        if precision.requantize == "fixed_point":
            slack = slack + (0.25 if step is None else np.minimum(step / encoding.scale, 0.25))
    slack = np.where(np.isfinite(exact), slack, 0.0) + 0.5
    exact = exact + encoding.zero_point
    got = actual.astype(np.float64)
    low, high = np.clip(exact - slack, dtype.min, dtype.max), np.clip(exact + slack, dtype.min, dtype.max)
    exact = np.clip(exact, dtype.min, dtype.max)
    return Check((low <= got) & (got <= high), exact, np.abs(got - exact), slack)


def _integer_distance(actual: Array, value: Array) -> Array:
    """Without passing the values through float64, which cannot hold every 64-bit integer."""
    if actual.dtype.kind == "b":  # any byte but 0 and 1 is a broken bool
        actual, value = actual.view(np.uint8), value.astype(np.uint8)
    value = value.astype(actual.dtype, copy=False)
    gap = np.maximum(actual, value) - np.minimum(actual, value)
    return gap.view(f"u{gap.itemsize}").astype(np.float64)


def explicit(actual: Array, value: Array, encoding: Encoding, policy: Policy) -> Check:
    dtype, rounded = encoding.dtype, encoding.encode(value)
    if dtype.kind == "float":
        got, value = actual.astype(np.float64), rounded.astype(np.float64)
        distance, same = np.abs(got - value), (got == value) | (np.isnan(got) & np.isnan(value))
        if isinstance(policy, Ulp):
            apart = _integer_distance(_ordinals(actual), _ordinals(rounded))
            ulp = np.where((apart > 0) & np.isfinite(distance), distance / apart, dtype.spacing(value))
            return Check(same | (np.isfinite(distance) & (apart <= policy.limit)), value, distance, policy.limit * ulp)
    else:
        value, distance = rounded, _integer_distance(actual, rounded)
        same = distance == 0
    allowed = np.zeros(value.shape)
    if isinstance(policy, Relative):
        allowed += np.maximum(policy.limit * np.abs(value.astype(np.float64)), policy.absolute)
    elif isinstance(policy, Absolute | Ulp):
        allowed += policy.limit
    else:
        assert isinstance(policy, Exact)
    return Check(same | (np.isfinite(distance) & (distance <= allowed)), value, distance, allowed)


def _ordinals(floats: Array) -> Array:
    """Each float's position among the values of its type, with both zeros at 0."""
    bits = floats.view(f"i{floats.itemsize}").astype(np.int64)
    return np.where(bits < 0, -(bits & np.iinfo(f"i{floats.itemsize}").max), bits)
