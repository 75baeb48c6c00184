"""Comparing one whole output with what is expected of it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.policies import Policy
from acl_validate.tolerance import rules
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

_CHUNK = 1 << 15  # keeps the temporaries in the cache, and their memory small
RMS_MIN_OUTPUTS = 16
_LOG_FALSE_ALARM = 22.0  # exp(-22) is below 1e-9 even for three outputs of one case


@dataclass
class Comparison:
    wrong: Array  # True for each wrong element
    unchecked: int = 0
    margin: float = 0.0  # infinite where an error has no size, as when NaN stands for a number
    worst: int = 0  # the flat position that gave the margin, with the three figures below
    got: Any = 0
    expected: Any = 0
    allowed: float = 0.0
    rms: float = 0.0  # the RMS error over its limit, where that check applies
    passed: bool = True

    def describe(self) -> str:
        """What is wrong, for a comparison that did not pass."""
        if not self.wrong.any():
            return f"each element is within its worst-case bound, but the RMS error is {self.rms:.3g} times its limit"
        place = ",".join(map(str, np.unravel_index(self.worst, self.wrong.shape)))
        got, expected = _distinct_texts(self.got, self.expected)
        return (
            f"{self.wrong.sum()} of {self.wrong.size} elements wrong; "
            f"worst at [{place}]: got {got}, expected {expected}, allowed {self.allowed:.2g}"
        )


def _distinct_texts(got: Any, expected: Any) -> tuple[str, str]:
    """With just enough digits to tell the two apart."""
    for digits in (6, 9, 17):
        texts = [str(int(v)) if v.dtype.kind in "iub" else f"{float(v):.{digits}g}" for v in (got, expected)]
        if texts[0] != texts[1]:
            break
    return texts[0], texts[1]


def compare(
    outputs: Sequence[Array],
    position: int,
    expected: Expected,
    encoding: rules.Encoding,
    precision: Precision,
    *,
    policy: Policy | None = None,
    statistical: bool = False,
    more: Iterable[Expected] = (),
) -> Comparison:
    """Judge `outputs[position]`. `more` are further readings of the case, which any element may match."""
    shape, actual = outputs[position].shape, outputs[position].reshape(-1)

    def check(candidate: Expected, where: slice | Array) -> tuple[rules.Check, Array]:
        value, error = _part(candidate.value, shape, where, True), _part(candidate.error, shape, where)
        if policy is None:
            step = None if candidate.step is None else _part(candidate.step, shape, where)
            found = rules.derived(actual[where], value, error, step, encoding, precision)
        else:
            found = rules.explicit(actual[where], value, encoding, policy)
        skip = _part(False if candidate.unchecked is None else candidate.unchecked, shape, where)
        if value.dtype.kind == "f":
            if policy is None and not error.max() < np.inf:
                skip = skip | (np.isfinite(value) & ~np.isfinite(error))
            if encoding.dtype.kind != "float":
                skip = skip | np.isnan(value)
        return found, skip

    expected = _contiguous(expected)
    result = Comparison(np.zeros(actual.size, bool))
    squares, samples = 0.0, 0
    statistical = statistical and policy is None and expected.noise is not None and encoding.dtype.kind == "float"
    for start in range(0, actual.size, _CHUNK):
        where = slice(start, start + _CHUNK)
        found, skip = check(expected, where)
        right = found.ok
        if skip.any():
            right = right & ~skip
            result.unchecked += int(np.count_nonzero(np.broadcast_to(skip, right.shape)))
        result.wrong[where] = ~(found.ok | skip)
        if found.distance.any():
            result.margin = max(result.margin, float(np.fmax.reduce(_ratios(found), where=right, initial=0.0)))
            if statistical:
                scores = _scores(found, expected, shape, where, right)
                squares, samples = squares + float(scores @ scores), samples + scores.size
    result.margin = min(result.margin, 1.0)

    if result.wrong.any():
        for candidate in _candidates(expected, more):
            left = np.flatnonzero(result.wrong)
            if candidate is not expected:
                found, skip = check(candidate, left)
                result.wrong[left] = ~(found.ok | skip)
            if candidate.accepts is not None:
                result.wrong &= ~_part(candidate.accepts(outputs), shape, slice(None))
            if not result.wrong.any():
                break
        else:
            left = np.flatnonzero(result.wrong)
            _record_worst(result, check(expected, left)[0], left, actual)
            result.passed = left.size <= getattr(policy, "mismatches", 0.0) * (actual.size - result.unchecked)
    if samples >= RMS_MIN_OUTPUTS:
        result.rms = math.sqrt(squares / samples) / rms_allowance(samples)
        if result.passed:
            result.passed, result.margin = result.rms <= 1, max(result.margin, result.rms)
    result.wrong = result.wrong.reshape(shape)
    return result


def rms_allowance(samples: int) -> float:
    """How far the RMS of that many independent sub-Gaussian errors of unit scale may exceed 1.

    The sum of their squares exceeds N + 2 sqrt(N t) + 2 t with probability at most exp(-t).
    """
    share = _LOG_FALSE_ALARM / samples
    return math.sqrt(1 + 2 * math.sqrt(share) + 2 * share)


def _scores(found: rules.Check, expected: Expected, shape: tuple[int, ...], where: slice, right: Array) -> Array:
    """Errors in standard deviations, less the output's rounding and all else that is not random."""
    assert expected.noise is not None
    rounding = found.allowed - _part(expected.error, shape, where)
    scores = np.maximum(found.distance - rounding - _part(expected.bias, shape, where), 0)
    scores /= _part(expected.noise, shape, where)
    return scores[right & np.isfinite(scores)]


def _ratios(found: rules.Check) -> Array:
    """Error over allowed error. Where none is allowed, the distance counts in halves of a step."""
    if found.allowed.all():
        return found.distance / found.allowed
    unit = 0.5 if found.expected.dtype.kind != "f" else np.abs(found.expected) * 2.0**-53
    return found.distance / np.where(found.allowed > 0, found.allowed, unit)


def _record_worst(result: Comparison, found: rules.Check, positions: Array, actual: Array) -> None:
    ratios = np.nan_to_num(_ratios(found), nan=np.inf, posinf=np.inf)
    worst = int(ratios.argmax())
    result.worst, result.margin = int(positions[worst]), max(float(ratios[worst]), math.nextafter(1, 2))
    result.got, result.expected = actual[result.worst], found.expected[worst]
    result.allowed = float(np.nan_to_num(found.allowed[worst], posinf=0.0)) if np.isfinite(result.expected) else 0.0


def _candidates(expected: Expected, more: Iterable[Expected]) -> Iterator[Expected]:
    yield expected
    for other in expected.others() if expected.others is not None else ():
        yield from _candidates(other, ())
    for other in more:
        yield from _candidates(other, ())


def _contiguous(expected: Expected) -> Expected:
    """Spell out broadcast arrays once, where there are several chunks to take from them."""
    if expected.value.size <= _CHUNK:
        return expected
    shape = expected.value.shape
    arrays = {name: v for name, v in vars(expected).items() if isinstance(v, np.ndarray) and v.ndim}
    full: dict[str, Any] = {name: np.ascontiguousarray(np.broadcast_to(v, shape)) for name, v in arrays.items()}
    return replace(expected, **full)


def _part(values: Any, shape: tuple[int, ...], where: slice | Array, spelt_out: bool = False) -> Array:
    """Some of the flattened elements. A single number stays one, unless it must be `spelt_out`."""
    array = np.asarray(values)
    if not array.ndim and not spelt_out:
        return array
    return (array if array.shape == shape else np.broadcast_to(array, shape)).reshape(-1)[where]
