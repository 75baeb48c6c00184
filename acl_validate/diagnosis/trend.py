"""What all of an output's errors have in common: a gain, or a rounding mode."""

from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array, DType
from acl_validate.tolerance.compare import Comparison
from acl_validate.tolerance.statistics.gain import SHARED_ROUNDINGS, describe_gain

GAIN, ROUNDING_MODE = "a gain", "a rounding mode"

_LARGEST_GAIN = 0.5
_SHARE = 0.9  # of the elements, which must follow the trend


class Trend(NamedTuple):
    cause: str
    note: str | None  # None if the message has said it


def trend(comparison: Comparison, actual: Array, value: Array, dtype: DType, least: int) -> Trend | None:
    """`value` is the reference's unrounded result. A trend needs `least` elements that could have shown another."""
    if comparison.trend is not None:
        return Trend(ROUNDING_MODE if comparison.gain is None else GAIN, None)
    if dtype.kind != "float" or value.dtype.kind != "f":
        return None
    got = actual.astype(np.float64)
    ordinary = np.isfinite(got) & (np.abs(value) > dtype.tiny) & (np.abs(value) < dtype.max)
    got, value = got[ordinary], value[ordinary]
    if got.size < least or not ordinary[comparison.wrong].any():
        return None
    spacing = dtype.spacing(value)
    not_nearest = np.abs(got - value) > spacing / 2
    truncated = got == np.trunc(value / spacing) * spacing
    if not_nearest.sum() >= least and min(truncated.mean(), truncated[not_nearest].mean()) >= _SHARE:
        return Trend(ROUNDING_MODE, "the output rounds toward zero")
    slopes = got / value - 1
    slope = float(np.median(slopes))
    is_steady = np.mean(np.abs(slopes - slope) <= abs(slope) / 4) >= _SHARE
    if is_steady and SHARED_ROUNDINGS * dtype.u < abs(slope) < _LARGEST_GAIN:
        return Trend(GAIN, f"the output is {describe_gain(slope)}")
    return None
