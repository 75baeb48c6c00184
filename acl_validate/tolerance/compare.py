"""Comparing one whole output with what is expected of it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.policies import Policy
from acl_validate.tolerance import rules
from acl_validate.tolerance.elements import Output, mean_size, spelt_out
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.statistics import sample
from acl_validate.tolerance.statistics.direction import direction
from acl_validate.tolerance.statistics.gain import describe_gain, gain
from acl_validate.tolerance.statistics.rms import LEAST_SAMPLES, Scores

_CHUNK = 1 << 15  # keeps the temporaries in the cache, and their memory small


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
    trend: str | None = None  # what the errors have in common, such as "is 3.0% high throughout"
    gain: float | None = None  # the slope of output on reference, less 1, if that is the trend
    passed: bool = True

    def describe(self) -> str:
        """What is wrong, for a comparison that did not pass."""
        if not self.wrong.any() and self.trend is not None:
            return f"each element is within its own bound, but the output {self.trend}"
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
    gain_shows: bool = False,
    more: Iterable[Expected] = (),
) -> Comparison:
    """Judge `outputs[position]`. `more` are further readings of the case, which any element may match.

    `statistical` says that the data is signed and random enough for the RMS check, and `gain_shows` that it
    also varies enough from row to row for the gain check.
    """
    actual = outputs[position]
    output = Output(actual.reshape(-1), actual.shape, encoding, precision, policy)
    if actual.size > _CHUNK:
        expected = spelt_out(expected)
    has_rms = statistical and policy is None and expected.noise is not None and encoding.dtype.kind == "float"
    result = _compare_elements(output, expected, has_rms)
    if any_was_wrong := np.count_nonzero(result.wrong):  # far quicker than any(), on a small array
        _try_other_readings(result, output, expected, more, outputs)
    if any_was_wrong and result.wrong.any():
        _record_worst(result, output, expected)
        mismatches_allowed = getattr(policy, "mismatches", 0.0) * (actual.size - result.unchecked)
        result.passed = int(result.wrong.sum()) <= mismatches_allowed
    if result.passed:
        result.passed = result.rms <= 1
        result.margin = max(result.margin, result.rms)
    if result.passed and _has_room_for_a_trend(output, expected):
        _record_trend(result, output, expected, gain_shows)
    result.wrong = result.wrong.reshape(actual.shape)
    return result


def _has_room_for_a_trend(output: Output, expected: Expected) -> bool:
    """Bounds are wide in floats of 16 bits or fewer. The shortcuts that a kernel may declare do lean one way."""
    dtype, precision = output.encoding.dtype, output.precision
    if dtype.kind != "float" or dtype.storage.itemsize > 2 or expected.value.dtype.kind != "f":
        return False
    narrow_sums = precision.accumulator.storage.itemsize <= 2
    declared = output.policy or precision.algorithm or narrow_sums
    return not declared and bool(np.any(expected.error))


def _record_trend(result: Comparison, output: Output, expected: Expected, gain_shows: bool) -> None:
    dtype, ulps = output.encoding.dtype, output.precision.ulps
    elements = sample.elements(output, expected)
    if gain_shows:
        rows = elements if expected.rows is None else sample.rows(output, expected, expected.rows)
        result.gain = gain(rows, dtype, ulps)
    if result.gain is not None:
        result.trend = f"is {describe_gain(result.gain)}"
    elif not ulps:
        result.trend = direction(elements, dtype)
    if result.trend is not None:
        result.passed, result.margin = False, math.inf


def _compare_elements(output: Output, expected: Expected, has_rms: bool) -> Comparison:
    """Each element against its own bound. The margin is that of the right ones."""
    result, scores = Comparison(np.zeros(output.flat.size, bool)), Scores()
    mean = mean_size(expected.value, output.encoding) if output.policy is None else 0.0
    has_rms = has_rms and output.flat.size >= LEAST_SAMPLES
    for start in range(0, output.flat.size, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        judged = output.judge(expected, chunk)
        result.wrong[chunk] = judged.wrong
        unchecked = judged.unchecked
        if mean and np.count_nonzero(too_wide := output.too_wide(expected, chunk, mean, has_rms)):
            unchecked = unchecked | (too_wide & judged.check.ok)
        if np.count_nonzero(unchecked):
            result.unchecked += int(np.count_nonzero(np.broadcast_to(unchecked, judged.check.ok.shape)))
        if judged.check.distance.any():
            largest_ratio = float(np.fmax.reduce(judged.ratios(), where=judged.right, initial=0.0))
            result.margin = max(result.margin, min(largest_ratio, 1.0))
            if has_rms:
                scores.add(output, expected, chunk, judged)
    result.rms = scores.over_limit()
    return result


def _try_other_readings(
    result: Comparison, output: Output, expected: Expected, more: Iterable[Expected], outputs: Sequence[Array]
) -> None:
    """Clear the wrong elements that another reading allows. Readings are costly, so each is made only if needed."""
    for reading in _readings(expected, more):
        if reading is not expected:
            left = np.flatnonzero(result.wrong)
            result.wrong[left] = output.judge(reading, left).wrong
        if reading.accepts is not None:
            result.wrong &= ~output.part(reading.accepts(outputs), slice(None))
        if not result.wrong.any():
            return


def _readings(expected: Expected, more: Iterable[Expected] = ()) -> Iterator[Expected]:
    yield expected
    for other in expected.others() if expected.others is not None else ():
        yield from _readings(other)
    for other in more:
        yield from _readings(other)


def _record_worst(result: Comparison, output: Output, expected: Expected) -> None:
    positions = np.flatnonzero(result.wrong)
    judged = output.judge(expected, positions)
    ratios = np.nan_to_num(judged.ratios(), nan=np.inf, posinf=np.inf)
    worst = int(ratios.argmax())
    result.worst = int(positions[worst])
    result.margin = max(float(ratios[worst]), math.nextafter(1, 2))
    result.got, result.expected = output.flat[result.worst], judged.check.expected[worst]
    if np.isfinite(result.expected):
        result.allowed = float(np.nan_to_num(judged.check.allowed[worst], posinf=0.0))
