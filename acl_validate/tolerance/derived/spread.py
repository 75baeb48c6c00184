"""From disturbed runs of a computation to what is expected of each output."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array, widen
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

Run: TypeAlias = Callable[[Noise], Sequence[Array]]

RUNS = 12
PROBE_PAIRS = 3  # and as many again, twice over, if they find a jump
PROBE_STRENGTH = 5.0

ELEMENT_LIMIT = 12.0  # in standard deviations
RMS_LIMIT = 2.0
_GAIN_LIMIT = 3.0
_BEYOND_THE_PROBES = 1.25
_JUMP = 40.0  # standard deviations: a probe of a smooth function moves it by about PROBE_STRENGTH
_GAIN_SAMPLE = 1024


def derive(run: Run, precision: Precision, seed: int = 0) -> list[Expected]:
    """What is right for each output of `run(noise)`, which computes in float64 and lets `noise` disturb each step.

    Ordinary runs measure each element's standard deviation. Probes then disturb the steps far more, each in two
    opposite ways, so that an element near a tie, a cut-off or an overflow is seen on both sides of it.
    """
    with np.errstate(all="ignore"):
        spreads = [_Spread(widen(np.array(output))) for output in run(Noise(precision))]

        def observe(number: int, strength: float) -> None:
            noise = Noise(precision, seed * 1000 + number, strength)
            for spread, output in zip(spreads, run(noise), strict=True):
                spread.add(np.asarray(output), noise)

        def probe(numbers: range) -> None:
            for number in numbers:
                observe(RUNS + number, PROBE_STRENGTH)
                observe(RUNS + number, -PROBE_STRENGTH)

        for number in range(RUNS):
            observe(number, 1.0)
        probe(range(PROBE_PAIRS))
        if any(spread.jumps().any() for spread in spreads):
            probe(range(PROBE_PAIRS, 3 * PROBE_PAIRS))
        return [spread.expected() for spread in spreads]


def require_repeatable(run: Run, precision: Precision, expected: Sequence[Expected]) -> None:
    """Refuse a computation whose exact run no longer gives what it gave for `expected`."""
    with np.errstate(all="ignore"):
        for output, first in zip(run(Noise(precision)), expected, strict=True):
            again, value = widen(np.asarray(output)), first.value
            if again.shape == value.shape and np.array_equal(again, value, equal_nan=True):
                continue
            if again.shape != value.shape or not np.allclose(again, value, 1e-12, first.error / 1000, equal_nan=True):
                raise UsageError(
                    "the reference gave two different results for the same inputs: it must not draw random numbers "
                    "or keep state between calls. Pass a random mask or a state as an input"
                )


class _Spread:
    """Running totals of how far one output's disturbed runs fall from its exact value."""

    def __init__(self, value: Array) -> None:
        self.shape, self.value = value.shape, value.reshape(-1)
        self.is_real = value.dtype.kind == "f"
        self.unsettled = np.zeros(value.size, bool)  # some run gave another integer, infinity or NaN
        self.squares = np.zeros(value.size)
        self.farthest = np.zeros(value.size)
        self.gain_squares = 0.0
        usable = np.flatnonzero(np.isfinite(self.value) & (self.value != 0))
        self.sample = usable[:: max(len(usable) // _GAIN_SAMPLE, 1) | 1]

    def add(self, output: Array, noise: Noise) -> None:
        if output.shape != self.shape:  # as where a count of selected elements hangs on a tie
            self.unsettled[:] = True
            return
        output = output.reshape(-1)
        if not self.is_real:
            self.unsettled |= output != self.value
            return
        moved = output - self.value
        if not math.isfinite(moved.sum()):
            special = ~np.isfinite(moved)
            agrees = (output == self.value) | (np.isnan(output) & np.isnan(self.value))
            self.unsettled |= special & ~agrees
            moved[special] = 0
        if noise.probing:
            np.maximum(self.farthest, np.abs(moved, out=moved), out=self.farthest)
            return
        if len(self.sample):
            gains = np.sort(moved[self.sample] / self.value[self.sample])
            self.gain_squares += gains[len(gains) // 2] ** 2
        moved *= moved
        self.squares += moved

    def _deviation(self) -> Array:
        return np.sqrt(self.squares / RUNS)

    def jumps(self) -> Array:
        """The elements that do not move in proportion to the noise."""
        if not self.is_real:
            return self.unsettled
        return self.farthest > _JUMP * self._deviation()

    def expected(self) -> Expected:
        value, unsettled = self.value.reshape(self.shape), self.unsettled.reshape(self.shape)
        if not self.is_real:
            return Expected(value).without(unsettled)
        # A few runs may by chance all fall near the value. The probes are a second opinion.
        deviation = np.maximum(self._deviation(), self.farthest / (2 * PROBE_STRENGTH))
        error = np.maximum(ELEMENT_LIMIT * deviation, _BEYOND_THE_PROBES * self.farthest)
        return Expected(
            value,
            error.reshape(self.shape),
            noise=(RMS_LIMIT * deviation).reshape(self.shape),
            bias=np.where(self.jumps(), error, 0.0).reshape(self.shape),
            shared=_GAIN_LIMIT * math.sqrt(self.gain_squares / RUNS),
        ).without(unsettled)
