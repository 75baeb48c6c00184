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
from acl_validate.tolerance.derived.spread import RMS_LIMIT
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision, precision_of
from acl_validate.tolerance.rules import encoding_of

_WORST_CASE = RMS_LIMIT  # a node's bound in standard deviations, so that no check asks more than that bound does
_MOST_READINGS = 8  # of a node's other discrete choices
_DIVIDING = ("div", "reciprocal", "rsqrt", "pow")


class Leeway(NamedTuple):
    """Of one output."""

    deviation: Array | None  # of each element's error; None if the node is exact
    unsettled: Array | None  # the elements that right kernels need not agree on, if there are any
    nan: Array | None  # those that are NaN in the reference, likewise
    narrowed: DType | None = None  # a narrower type that the runtime may hold its float32 tensors in


def _precision(node: Case, kernel: Declaration | None) -> Precision:
    """Inner values are varied enough for the roundings of a sum to average out, and hold no NaN that counts."""
    declared = precision_of(kernel, node.dtype) if kernel else Precision(DTYPES[node.dtype])
    return replace(declared, random_terms=True, nan="propagate")


def measure(
    node: Case, inputs: Mapping[str, Array], kernel: Declaration | None, graph: Declaration | None
) -> tuple[list[Array], list[Leeway]]:
    """The node's outputs as a model would hold them, and the leeway of each.

    `kernel` is the backend's for that node. If its kernel for a `graph` declares input_precision="bfloat16", any
    float32 tensor may be held in that type.
    """
    precision, narrowed = _precision(node, kernel), None
    if graph is not None and graph.input_precision == "bfloat16" and node.dtype == "float32":
        narrowed = DTYPES["bfloat16"]
        precision = replace(precision, dtype=narrowed, compute=None)
    found = find_fixture(node.op).expect(*with_neutral_term(node, inputs), precision)
    encodings = [encoding_of(node, position) for position in range(len(found))]
    outputs = [encoding.encode(np.asarray(expected.value)) for encoding, expected in zip(encodings, found)]
    leeways = []
    for position, (expected, encoding) in enumerate(zip(found, encodings)):
        if np.asarray(expected.value).dtype.kind == "f":
            stored_in = narrowed if narrowed and encoding.dtype.name == "float32" else encoding.dtype
            deviation = _of_reals(expected, stored_in, encoding.scale, precision)
        else:
            deviation = _of_codes(expected, outputs, position)
        unsettled = _unsettled(expected, _may_meet_a_pole(node, inputs))
        nan = np.asarray(np.isnan(expected.value))
        leeways.append(Leeway(deviation, unsettled, nan if nan.any() else None, narrowed))
    return outputs, leeways


def _of_codes(expected: Expected, outputs: Sequence[Array], position: int) -> Array | None:
    """Half a step where a neighbouring code is right too, as at a tie. Wider integers are exact."""
    codes = outputs[position]
    if codes.dtype.kind == "b" or codes.itemsize > 2:
        return None
    steps = np.broadcast_to(expected.error, codes.shape).astype(np.float64)
    if expected.accepts is not None:
        for side in (-1, 1):
            neighbours = (codes.astype(np.int64) + side).astype(codes.dtype)
            steps = np.maximum(steps, expected.accepts([*outputs[:position], neighbours, *outputs[position + 1 :]]))
    return np.asarray(steps / 2) if steps.any() else None


def _of_reals(expected: Expected, dtype: DType, scale: float, precision: Precision) -> Array | None:
    value = np.asarray(expected.value)
    deviation = expected.error / _WORST_CASE
    if expected.noise is not None:
        deviation = np.fmin(deviation, (expected.noise + expected.bias) / _WORST_CASE)
    deviation = np.broadcast_to(deviation, value.shape)
    if dtype.kind != "float":
        deviation = deviation + precision.ulps * scale / _WORST_CASE
        return np.asarray(deviation) if np.any(deviation) else None
    if (
        not np.any(deviation)
        and not precision.ulps
        and np.array_equal(widen(dtype.round(value)), value, equal_nan=True)
    ):
        return None
    rounding = dtype.u * (1 + 2 * precision.ulps / _WORST_CASE) * np.abs(value)
    return np.asarray(deviation + np.maximum(rounding, precision.underflow(dtype) * (value != 0)))


def _may_meet_a_pole(node: Case, inputs: Mapping[str, Array]) -> bool:
    """Whether an infinity in the result comes of a zero. It has that zero's sign, on which kernels differ."""
    return node.op in _DIVIDING and not any(np.isinf(widen(operand)).any() for operand in inputs.values())


def _unsettled(expected: Expected, has_poles: bool) -> Array | None:
    value = np.asarray(expected.value)
    unsettled = np.isfinite(value) & ~np.isfinite(expected.error)
    if has_poles:
        unsettled = unsettled | np.isinf(value)
    if expected.unchecked is not None:
        unsettled = unsettled | expected.unchecked
    for other in itertools.islice(expected.others() if expected.others else (), _MOST_READINGS):
        unsettled = unsettled | (np.abs(other.value - value.astype(np.float64)) > expected.error)
    return np.asarray(unsettled) if unsettled.any() else None


def disturbed(node: Case, inputs: Mapping[str, Array], leeways: Sequence[Leeway], noise: Noise) -> list[Array]:
    """The node's outputs in one run: floats in float64, and the others in their own types."""
    fixture = find_fixture(node.op)
    if regroups(node, leeways):
        inputs = {name: _rounded(node, name, array, leeways[0].narrowed, noise) for name, array in inputs.items()}
    return with_errors(node, fixture.evaluate(fixture.arguments(*with_neutral_term(node, inputs))), leeways, noise)


def regroups(node: Case, leeways: Sequence[Leeway]) -> bool:
    """Whether it matters that an optimiser may fold an operand into another first, and round that.

    It does where operands may cancel in a sum, and in 16 bits, whose bounds count on a wider accumulator.
    """
    dtype = node.outputs[0].dtype
    if leeways[0].narrowed:
        return True
    if dtype.kind != "float" or leeways[0].deviation is None:
        return False
    return node.op in ("add", "sub") or dtype.storage.itemsize <= 2


def _rounded(node: Case, name: str, operand: Array, narrowed: DType | None, noise: Noise) -> Array:
    dtype = node.inputs[name].dtype
    if dtype.kind != "float":
        return operand
    if narrowed:
        return noise.converted(widen(operand), narrowed, narrowed)
    # Only whole exponents are defined on negative numbers.
    return operand if node.op == "pow" else noise.stored(widen(operand), dtype)


def with_errors(node: Case, values: Sequence[Array], leeways: Sequence[Leeway], noise: Noise) -> list[Array]:
    """The same, from the results of the node's reference."""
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

    An optimiser may reorder steps as if all values were finite, so NaN and infinities are among those. A NaN that only
    the probe has goes on as it is, since a kernel may have it too.
    """
    if dtype.kind == "float" and not np.isfinite(value).all():
        value = np.nan_to_num(value, nan=np.nan, posinf=dtype.max, neginf=dtype.min)
        if leeway.nan is not None and leeway.nan.shape == value.shape:
            value = np.where(leeway.nan & np.isnan(value), noise.strength, value)
    if leeway.unsettled is None or leeway.unsettled.shape != value.shape:
        return value
    if dtype.kind == "float":
        return np.where(leeway.unsettled, np.nan if noise.strength > 0 else -value - 1, value)
    return np.where(leeway.unsettled, ~value if noise.strength > 0 else value ^ True, value)


def without_poles(expected: Expected) -> Expected:
    """Leaves unchecked what may be wrong by more than its size and most others': a divisor may have come out as 0."""
    if expected.value.dtype.kind != "f":
        return expected
    sizes = np.abs(expected.value)
    ordinary = sizes[np.isfinite(sizes) & (sizes > 0)]
    return expected.without((expected.error > sizes) & (sizes >= np.median(ordinary))) if ordinary.size else expected
