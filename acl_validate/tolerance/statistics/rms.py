"""The RMS check: on signed random data, errors are far smaller than their worst case."""

import math
from dataclasses import dataclass

import numpy as np

from acl_validate.tolerance.elements import Judged, Output, Positions
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.statistics import LOG_FALSE_ALARM

LEAST_SAMPLES = 16


def rms_allowance(samples: float) -> float:
    """How far the RMS of that many independent sub-Gaussian errors of unit scale may exceed 1.

    The sum of their squares exceeds N + 2 sqrt(N t) + 2 t with probability at most exp(-t).
    """
    share = LOG_FALSE_ALARM / samples
    return math.sqrt(1 + 2 * math.sqrt(share) + 2 * share)


@dataclass
class Scores:
    """Errors in standard deviations, less the output's rounding and all else that is not random."""

    squares: float = 0.0
    samples: int = 0

    def add(self, output: Output, expected: Expected, where: Positions, judged: Judged) -> None:
        rounding = judged.check.allowed - output.part(expected.error, where)
        not_random = rounding + output.part(expected.bias, where)
        scores = np.maximum(judged.check.distance - not_random, 0) / output.part(expected.noise, where)
        scores = scores[judged.right & np.isfinite(scores)]
        self.squares += float(np.square(scores).sum())
        self.samples += scores.size

    def over_limit(self) -> float:
        """The RMS as a multiple of its limit; 0 if there are too few to tell."""
        if self.samples < LEAST_SAMPLES:
            return 0.0
        return math.sqrt(self.squares / self.samples) / rms_allowance(self.samples)
