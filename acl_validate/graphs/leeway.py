"""How far one node may stray, and that node in a disturbed run of its graph.

A node's own bound is worked out once, on the reference's values. Each disturbed run then takes the node's reference
alone, and adds errors of that size.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, Array, DType, widen
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.inputs.empty_sums import with_neutral_term
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision, precision_of
from acl_validate.tolerance.rules import encoding_of

_WORST_CASE = 4  # a node's bound counts as this many standard deviations
_MOST_READINGS = 8  # of a node's other discrete choices


class Leeway(NamedTuple):
    """Of one output."""

    deviation: Array | None  # of each element's error; None if the node is exact
    unsettled: Array | None  # the elements that right kernels need not agree on, if there are any


def precision_for(node: Case, kernel: Declaration | None) -> Precision:
    """Inner values are varied enough for the roundings of a sum to average out, and hold no NaN that counts."""
    declared = precision_of(kernel, node.dtype) if kernel else Precision(DTYPES[node.dtype])
    return replace(declared, random_terms=True, nan="propagate")


def measure(node: Case, inputs: Mapping[str, Array], precision: Precision) -> tuple[list[Array], list[Leeway]]:
    """The node's outputs as a model would hold them, and the leeway of each."""
    outputs, leeways = [], []
    for position, expected in enumerate(find_fixture(node.op).expect(*with_neutral_term(node, inputs), precision)):
        encoding = encoding_of(node, position)
        outputs.append(encoding.encode(np.asarray(expected.value)))
        deviation = _deviation(expected, outputs[-1], encoding.dtype, encoding.scale, precision)
        leeways.append(Leeway(deviation, _unsettled(expected)))
    return outputs, leeways


def _deviation(expected: Expected, held: Array, dtype: DType, scale: float, precision: Precision) -> Array | None:
    value = np.asarray(expected.value)
    if value.dtype.kind != "f":
        return None
    deviation = expected.error / _WORST_CASE
    if expected.noise is not None:
        deviation = np.fmin(deviation, expected.noise + expected.bias / _WORST_CASE)
    deviation = np.broadcast_to(deviation, value.shape)
    if dtype.kind != "float":
        deviation = deviation + precision.ulps * scale / _WORST_CASE
        return np.asarray(deviation) if np.any(deviation) else None
    if not np.any(deviation) and not precision.ulps and np.array_equal(widen(held), value, equal_nan=True):
        return None
    rounding = dtype.u * (1 + precision.ulps / 2) * np.abs(value)
    return np.asarray(deviation + np.maximum(rounding, precision.underflow(dtype) * (value != 0)))


def _unsettled(expected: Expected) -> Array | None:
    value = np.asarray(expected.value)
    unsettled = np.isfinite(value) & ~np.isfinite(expected.error)
    if expected.unchecked is not None:
        unsettled = unsettled | expected.unchecked
    for other in itertools.islice(expected.others() if expected.others else (), _MOST_READINGS):
        unsettled = unsettled | (np.abs(other.value - value.astype(np.float64)) > expected.error)
    return np.asarray(unsettled) if unsettled.any() else None


def disturbed(node: Case, inputs: Mapping[str, Array], leeways: Sequence[Leeway], noise: Noise) -> list[Array]:
    """The node's outputs in one run: floats in float64, and the others in their own types."""
    fixture = find_fixture(node.op)
    values = fixture.evaluate(fixture.arguments(*with_neutral_term(node, inputs)))
    outputs = []
    for position, (value, leeway) in enumerate(zip(values, leeways, strict=True)):
        encoding = encoding_of(node, position)
        if leeway.deviation is not None and leeway.deviation.shape == value.shape:
            value = noise.added(value.astype(np.float64, copy=False), leeway.deviation)
        if encoding.dtype.kind == "float":
            value = noise.within_range(value.astype(np.float64, copy=False), encoding.dtype)
        else:
            value = encoding.encode(value)
        outputs.append(_probed(value, leeway, encoding.dtype, noise) if noise.probing else value)
    return outputs


def _probed(value: Array, leeway: Leeway, dtype: DType, noise: Noise) -> Array:
    """With other values in place of those that nothing can be built on, so that all which depends on them shows.

    An optimiser may reorder steps as if all values were finite, so NaN and infinities are among those.
    """
    if dtype.kind == "float" and not np.isfinite(value).all():
        value = np.nan_to_num(value, nan=noise.strength, posinf=dtype.max, neginf=dtype.min)
    if leeway.unsettled is None or leeway.unsettled.shape != value.shape:
        return value
    if dtype.kind == "float":
        return np.where(leeway.unsettled, np.nan if noise.strength > 0 else -value - 1, value)
    return np.where(leeway.unsettled, ~value if noise.strength > 0 else value ^ True, value)
