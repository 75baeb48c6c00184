"""The verdict on what a backend gave for the ends of a cut."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import UsageError
from acl_validate.diagnosis.blame.network import Cut
from acl_validate.diagnosis.blame.trace import Trace
from acl_validate.graphs.leeway import without_poles
from acl_validate.runner.targets import Reply
from acl_validate.tolerance.compare import compare
from acl_validate.tolerance.derived import Noise, derive
from acl_validate.tolerance.derived.spread import ELEMENT_LIMIT, RMS_LIMIT
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.rules import Encoding

_GLANCES = 5  # disturbed runs before the bound is derived in full
_CLEARLY_RIGHT = 0.75  # of the allowed error, as a glance estimates it


class Verdict(NamedTuple):
    status: str  # as of a case
    margin: float = 0.0  # the error over the allowed error
    message: str = ""


def judge(trace: Trace, cut: Cut, reply: Reply, *, at_a_glance: bool = False) -> Verdict:
    """The derived bound takes some twenty runs of the reference. Most cuts are clearly right after two or fewer.

    `at_a_glance` settles for that estimate where they are not.
    """
    if reply.status is not None:
        return Verdict(reply.status, math.inf, reply.message)
    precision = Precision(DTYPES["float32"])

    def run(noise: Noise) -> list[Array]:
        try:
            return trace.disturbed(cut, noise)
        except UsageError:  # an index that hangs on a tie has left its range
            return [np.zeros(0)] * len(cut.ends)

    with np.errstate(all="ignore"):
        ends = cut.ends.items()
        glances = [_Glance(got, held.data, trace.own_deviation(name)) for got, (name, held) in zip(reply.outputs, ends)]
        for seed in range(_GLANCES + 1):
            if (margin := max(glance.margin() for glance in glances)) <= _CLEARLY_RIGHT:
                return Verdict("unchecked" if all(glance.too_wide() for glance in glances) else "pass", margin)
            if seed < _GLANCES:
                for glance, output in zip(glances, run(Noise(precision, seed, 1.0))):
                    glance.add(output)
        if at_a_glance:
            return Verdict("fail" if margin > 1 else "pass", margin)
        return _in_full(cut, reply.outputs, list(map(without_poles, derive(run, precision))))


def _in_full(cut: Cut, outputs: Sequence[Array], expected: Sequence[Expected]) -> Verdict:
    margin, checked = 0.0, 0
    for position, (name, held) in enumerate(cut.ends.items()):
        dtype = DTYPES[held.dtype]
        found = compare(outputs, position, expected[position], Encoding(dtype), Precision(dtype), statistical=True)
        if not found.passed:
            return Verdict("fail", found.margin, f"{name}: {found.describe()}")
        margin, checked = max(margin, found.margin), checked + held.data.size - found.unchecked
    return Verdict("pass" if checked else "unchecked", margin)


class _Glance:
    """One end's errors beside a rough standard deviation: that of a few disturbed runs, or of its own node alone."""

    def __init__(self, got: Array, value: Array, own: Array | None) -> None:
        self._value, self._is_real = value.astype(np.float64), value.dtype.kind not in "iub"
        self._errors = self._distance(got) if self._is_real else np.where(got == value, 0.0, np.inf)
        self._least = own if own is not None and own.shape == value.shape else 0.0
        self._squares, self._runs = np.zeros(value.shape), 0

    def _distance(self, other: Array) -> Array:
        other = other.astype(np.float64)
        same = (other == self._value) | (np.isnan(other) & np.isnan(self._value))
        return np.where(same, 0.0, np.nan_to_num(np.abs(other - self._value), nan=np.inf, posinf=np.inf))

    def add(self, output: Array) -> None:
        if output.shape == self._value.shape:
            self._squares += np.nan_to_num(self._distance(output), posinf=0.0) ** 2
            self._runs += 1

    def _deviation(self) -> Array:
        """A few runs may by chance all fall near the value, so no element counts as steadier than the median one."""
        found = np.sqrt(self._squares / max(self._runs, 1))
        return np.fmax(np.maximum(found, np.median(found) if self._runs else 0.0), self._least)

    def margin(self) -> float:
        if not self._errors.any():
            return 0.0
        scores = np.nan_to_num(np.where(self._errors > 0, self._errors / self._deviation(), 0.0), nan=np.inf)
        return max(float(scores.max()) / ELEMENT_LIMIT, math.sqrt(np.mean(scores**2)) / RMS_LIMIT)

    def too_wide(self) -> bool:
        """Whether most errors might have been as large as the values."""
        if not self._is_real or not self._errors.any():
            return False
        return bool(RMS_LIMIT * np.median(self._deviation()) >= np.mean(np.abs(self._value)))
