"""From disturbed runs of a computation to what is expected of each output."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array, widen
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.statistics.gain import SHARED_ROUNDINGS

Run: TypeAlias = Callable[[Noise], Sequence[Array]]

RUNS = 12
PROBE_PAIRS = 3  # and as many again, twice over, if they find a jump
PROBE_STRENGTH = 5.0

# All in standard deviations.
ELEMENT_LIMIT = 12.0
RMS_LIMIT = 0.8  # where the errors are independent; a rounding's own is 0.4
_GAIN_LIMIT = 3.0
_LEANS = 2.0  # an error of the literal run that random roundings do not reach
_JUMP = 40.0  # a probe of a smooth function moves it by about PROBE_STRENGTH

_SHARED_WEIGHT = 12  # takes the RMS limit to about 3 where all elements have one error
_BEYOND_THE_PROBES = 1.25
_BEYOND_A_JUMP = 3.0  # a tie may have more sides than the probes have seen
_NO_JUMP = 1e-200  # a move this small is nothing in any type
_SAMPLE = 1024  # elements, for what is measured of an output as a whole


def derive(run: Run, precision: Precision, seed: int = 0, *, indices: bool = True) -> list[Expected]:
    """What is right for each output of `run(noise)`, which computes in float64 and lets `noise` disturb each step.

    Ordinary runs measure each element's standard deviation. Probes then disturb the steps far more, each in two
    opposite ways, so that an element near a tie, a cut-off or an overflow is seen on both sides of it.

    An integer on which the runs disagree is unchecked if integers may be `indices`. Otherwise it is a count or a
    rounded number, and must lie as near as the runs do.
    """
    with np.errstate(all="ignore"):
        spreads = [_Spread(widen(np.array(output))) for output in run(Noise(precision))]

        def observe(number: int, strength: float, literal: bool = False) -> None:
            noise = Noise(precision, seed * 1000 + number, strength, literal=literal)
            for spread, output in zip(spreads, run(noise), strict=True):
                spread.add(np.asarray(output), noise)

        def probe(numbers: range) -> None:
            for number in numbers:
                observe(RUNS + number, PROBE_STRENGTH)
                observe(RUNS + number, -PROBE_STRENGTH)

        for number in range(RUNS):
            observe(number, 1.0)
        observe(0, 1.0, literal=True)
        probe(range(PROBE_PAIRS))
        if any(spread.jumps().any() for spread in spreads):
            probe(range(PROBE_PAIRS, 3 * PROBE_PAIRS))
        return [spread.expected(precision) if spread.is_real else spread.integers(indices) for spread in spreads]


class _Spread:
    """Running totals of how far one output's disturbed runs fall from its exact value."""

    def __init__(self, value: Array) -> None:
        self.shape, self.value = value.shape, value.reshape(-1)
        self.is_real = value.dtype.kind == "f"
        self.unsettled = np.zeros(value.size, bool)  # some run gave another infinity or NaN
        self.squares = np.zeros(value.size)
        self.farthest = np.zeros(value.size)
        self.literal = np.zeros(value.size)
        usable = np.flatnonzero(np.isfinite(self.value) & (self.value != 0))
        self.sample = usable[:: max(len(usable) // _SAMPLE, 1) | 1]
        self.sampled_moves: list[Array] = []  # of each ordinary run

    def add(self, output: Array, noise: Noise) -> None:
        if output.shape != self.shape:  # as where a count of selected elements hangs on a tie
            self.unsettled[:] = True
            return
        output = output.reshape(-1)
        if not self.is_real:
            distance = np.abs(output.astype(np.float64) - self.value)
            np.maximum(self.farthest, np.maximum(distance, output != self.value), out=self.farthest)
            return
        moved = output - self.value
        if not math.isfinite(moved.sum()):
            special = ~np.isfinite(moved)
            agrees = (output == self.value) | (np.isnan(output) & np.isnan(self.value))
            self.unsettled |= special & ~agrees
            moved[special] = 0
        if noise.probing:
            np.maximum(self.farthest, np.abs(moved, out=moved), out=self.farthest)
        elif noise.literal:
            self.literal = moved
        else:
            self.sampled_moves.append(moved[self.sample])
            moved *= moved
            self.squares += moved

    def _deviation(self) -> Array:
        return np.maximum(np.sqrt(self.squares / RUNS), np.abs(self.literal))

    def jumps(self) -> Array:
        """The elements that do not move in proportion to the noise."""
        return self.farthest > _JUMP * self._deviation() + _NO_JUMP

    def integers(self, indices: bool) -> Expected:
        value, farthest = self.value.reshape(self.shape), self.farthest.reshape(self.shape)
        found = Expected(value).without(farthest > 0) if indices or value.dtype == bool else Expected(value, farthest)
        return found.without(self.unsettled.reshape(self.shape))

    def expected(self, precision: Precision) -> Expected:
        # A few runs may by chance all fall near the value. The probes are a second opinion.
        deviation = np.maximum(self._deviation(), self.farthest / (2 * PROBE_STRENGTH))
        error = np.maximum(ELEMENT_LIMIT * deviation, _BEYOND_THE_PROBES * self.farthest)
        jumps = self.jumps()
        error[jumps] = _BEYOND_A_JUMP * self.farthest[jumps]
        not_random = jumps | (self.literal**2 > _LEANS**2 * self.squares / RUNS)
        return Expected(
            self.value.reshape(self.shape),
            error.reshape(self.shape),
            noise=(self._rms_limit() * deviation).reshape(self.shape),
            bias=np.where(not_random, error, 0.0).reshape(self.shape),
            shared=max(_GAIN_LIMIT * self._gain() - (SHARED_ROUNDINGS - 1) * precision.dtype.u, 0.0)
            if precision.dtype.kind == "float"
            else 0.0,
        ).without(self.unsettled.reshape(self.shape))

    def _rms_limit(self) -> float:
        """Errors that the elements share, as a row shares that of its mean, do not average out. They show in how much
        the mean square differs from run to run, and a kernel's may differ as much."""
        squares = np.square(self.sampled_moves)
        if not squares.any():
            return RMS_LIMIT
        squares = squares[:, squares.any(0)]
        variance = float(np.nan_to_num((squares / squares.mean(0)).mean(1).var()))
        by_chance = 2 / squares.shape[1]  # the RMS check allows for that itself
        return RMS_LIMIT * math.sqrt(1 + _SHARED_WEIGHT * math.sqrt(max(variance - by_chance, 0)))

    def _gain(self) -> float:
        """The standard deviation of the relative error that most elements have alike."""
        if not self.sample.size or not self.sampled_moves:
            return 0.0
        relative = np.array([self.literal[self.sample], *self.sampled_moves]) / self.value[self.sample]
        literal, *ordinary = np.sort(relative)[:, self.sample.size // 2]
        return max(math.sqrt(np.mean(np.square(ordinary))), abs(float(literal)))
