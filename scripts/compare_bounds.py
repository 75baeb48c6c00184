"""The built-in operators' hand-written bounds beside the ones derived from their references. That tests both.

    python scripts/compare_bounds.py [OPERATOR ...] [--cases N]

For some small stock cases of each operator in float32 and bfloat16, it shows how much wider and slower the derived
bound is. It also runs selfcheck's right kernels under the derived bound, which must pass them.
"""

import argparse
import copy
import importlib
import itertools
import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from tabulate import tabulate

from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.runner.trial import Trial, precision_of
from acl_validate.selfcheck.check import kernels_of
from acl_validate.selfcheck.kernels import RIGHT
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import family_of, find_signature, operators

_DTYPES = ("float32", "bfloat16")
_LEAST_ELEMENTS, _MOST_ELEMENTS = 16, 3000


@dataclass
class Figures:
    widths: dict[str, list[float]] = field(default_factory=dict)  # derived over hand-written, by dtype
    seconds: dict[bool, float] = field(default_factory=lambda: {False: 0.0, True: 0.0})  # by whether it is derived
    runs: int = 0
    false_alarms: list[str] = field(default_factory=list)

    def width(self, dtype: str) -> float | None:
        return statistics.median(self.widths[dtype]) if self.widths.get(dtype) else None


def under_derived_bound(case: Case) -> Trial:
    trial = Trial(case)
    trial.fixture = copy.copy(trial.fixture)
    object.__setattr__(trial.fixture, "bound", "derived")
    return trial


def small_cases(kernel: Declaration, dtype: str, count: int) -> Iterator[Case]:
    def is_small(case: Case) -> bool:
        return _LEAST_ELEMENTS <= sum(map(math.prod, case.shapes.values())) <= _MOST_ELEMENTS

    cases = suite(kernel, dtypes=[dtype], layouts=["NCHW"]) if dtype in kernel.dtypes else ()
    return itertools.islice(filter(is_small, cases), 0, 3 * count, 3)


def add_widths(figures: Figures, case: Case) -> None:
    """Each bound is taken with the output's own rounding, which both allow."""
    precision, allowed = precision_of(unrestricted(find_signature(case.op)), case.dtype), {}
    for is_derived, trial in ((False, Trial(case)), (True, under_derived_bound(case))):
        start = time.process_time()
        expected = trial.expected(precision)[0]
        figures.seconds[is_derived] += time.process_time() - start
        allowed[is_derived] = expected.error + precision.dtype.spacing(expected.value.astype(float)) / 2
    ratios = np.ravel(allowed[True] / allowed[False])
    if case.outputs[0].dtype.kind == "float" and np.isfinite(ratios).any():
        figures.widths.setdefault(case.dtype, []).append(float(np.median(ratios[np.isfinite(ratios)])))


def add_right_kernels(figures: Figures, op: str, count: int) -> None:
    backend = importlib.import_module(kernels_of(op).partition(":")[0]).backend
    with open_target(backend, in_process=True) as target:
        kernels, runner = target.manifest.kernels, Runner(target)
        for group in (group for group in backend.groups if kernels[group[0]].op == op):
            right = [position for position in group if kernels[position].name.startswith(f"{RIGHT}/")]
            for case in (case for dtype in _DTYPES for case in small_cases(kernels[group[0]], dtype, count)):
                trial = under_derived_bound(case)
                for position in right:
                    result, name = runner.examine(trial, position).result, kernels[position].name
                    figures.runs += 1
                    if result.failed:
                        figures.false_alarms.append(f"{result.id} {name}: {result.message}")


def compare(op: str, count: int) -> Figures:
    figures = Figures()
    for dtype in _DTYPES:
        for case in small_cases(unrestricted(find_signature(op)), dtype, count):
            add_widths(figures, case)
    add_right_kernels(figures, op, count)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*")
    parser.add_argument("--cases", type=int, default=6, help="for each operator, dtype and group of kernels")
    args = parser.parse_args()
    rows = []
    for op in args.operators or [op for op in operators() if family_of(op) and callable(find_fixture(op).bound)]:
        try:
            with np.errstate(all="ignore"):
                figures = compare(op, args.cases)
        except UsageError as error:
            print(f"{op} was not followed: {error!s:.110}", flush=True)
            continue
        if figures.widths:
            slower = figures.seconds[True] / figures.seconds[False]
            rows.append((op, *map(figures.width, _DTYPES), slower, figures.runs, len(figures.false_alarms)))
        for false_alarm in figures.false_alarms[:2]:
            print(false_alarm, flush=True)
    headers = ("operator", *(f"wider in {dtype}" for dtype in _DTYPES), "slower", "right runs", "false alarms")
    print(tabulate(rows, headers, floatfmt=".1f"))
    for column in (1, 2, 3):
        found = [row[column] for row in rows if row[column] is not None]
        print(f"{headers[column]}: {min(found):.1f} to {max(found):.0f} times, median {statistics.median(found):.1f}")
    print(f"{len(rows)} operators; {sum(row[5] for row in rows)} false alarms in {sum(row[4] for row in rows)} runs")


if __name__ == "__main__":
    main()
