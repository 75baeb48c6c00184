"""The derived bound beside the usual ways to judge a kernel, on selfcheck's fused functions.

    python scripts/compare_gates.py [FUNCTION ...] [--seed N]

Prints the table of docs/tolerances.md. Usual inputs are one case of bell-shaped data, with every size 64. Hard inputs
are all the cases of `check`.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from acl_validate.checking.shapes import nearest
from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.fixtures.suite import unrestricted
from acl_validate.runner.trial import Trial, precision_of
from acl_validate.selfcheck.fused import FUSED
from acl_validate.selfcheck.fused.function import DTYPE_NAMES, RIGHT_KERNELS
from acl_validate.selfcheck.fused_check import cases_of, operator_of
from acl_validate.signatures.cases import make_case

_USUAL_SIZE = 64
# Relative and absolute.
_ASSERT_CLOSE = {"float32": (1.3e-6, 1e-5), "float16": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5)}
_KERNELBENCH = (1e-2, 1e-2)


class Run(NamedTuple):
    trial: Trial
    outputs: Sequence[Array]
    eager: Sequence[Array]


def _close_to_eager(run: Run, relative: float, absolute: float) -> bool:
    pairs = zip(run.outputs, run.eager)
    return all(np.allclose(a.astype(float), b.astype(float), relative, absolute, equal_nan=True) for a, b in pairs)


def _within_twice_eagers_error(run: Run) -> bool:
    def error(output: Array, value: Array) -> float:
        return float(np.nan_to_num(np.abs(output.astype(float) - value), nan=np.inf, posinf=np.inf).max())

    kernel = unrestricted(run.trial.fixture.signature)
    values = [expected.value for expected in run.trial.expected(precision_of(kernel, run.trial.case.dtype))]
    return all(error(a, value) <= 2 * error(b, value) for a, b, value in zip(run.outputs, run.eager, values))


GATES: dict[str, Callable[[Run], bool]] = {
    "`torch.testing.assert_close`'s tolerances": lambda run: _close_to_eager(run, *_ASSERT_CLOSE[run.trial.case.dtype]),
    "KernelBench's `allclose`, at 0.01": lambda run: _close_to_eager(run, *_KERNELBENCH),
    "Twice eager's largest error": _within_twice_eagers_error,
    "The derived bound": lambda run: run.trial.judge(run.outputs, unrestricted(run.trial.fixture.signature)).passed,
}


def usual_case(name: str, dtype: str) -> Case:
    problem = operator_of(name).problem
    sizes = {size: nearest(allowed, _USUAL_SIZE) for size, allowed in problem.sizes.items()}
    hidden = {attribute: sizes[size] for size, attribute in problem.hidden_sizes.items()}
    return make_case(problem.op, {**problem.shapes_at(sizes), **hidden, "dtype": dtype, "data": "random"})


def rejections(name: str, dtype: str, cases: Sequence[Case], seed: int) -> Iterator[tuple[str, str]]:
    """Each gate with each kernel that it rejects on some case."""
    function, scalars = FUSED[name], operator_of(name).problem.scalars
    left = {variant: set(GATES) for variant in (*RIGHT_KERNELS, *function.faults_for(dtype))}
    for case in cases:
        trial = Trial(case, seed)
        inputs, given = trial.inputs.values(), {one.given_name: one.value_in(case.attrs) for one in scalars}
        eager = function.variant("eager", dtype)(*inputs, **given)
        for variant in (variant for variant, gates in left.items() if gates):
            run = Run(trial, function.variant(variant, dtype)(*inputs, **given), eager)
            for gate in [gate for gate in left[variant] if not GATES[gate](run)]:
                left[variant].remove(gate)
                yield gate, variant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(FUSED))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rejected: Counter[tuple[str, str, bool]] = Counter()
    faults = rights = 0
    for name in args.functions:
        for dtype in DTYPE_NAMES:
            faults, rights = faults + len(FUSED[name].faults_for(dtype)), rights + len(RIGHT_KERNELS)
            for inputs, cases in (("usual", [usual_case(name, dtype)]), ("hard", cases_of(name, dtype))):
                with np.errstate(all="ignore"):
                    found = rejections(name, dtype, cases, args.seed)
                    rejected.update((gate, inputs, variant in RIGHT_KERNELS) for gate, variant in found)
    columns = [(inputs, is_right) for inputs in ("usual", "hard") for is_right in (False, True)]
    headers = ("Gate", "Usual inputs: caught", "False alarms", "Hard inputs: caught", "False alarms")
    print(tabulate([(gate, *(rejected[gate, *column] for column in columns)) for gate in GATES], headers, "github"))
    print(f"\nof {faults} faulty and {rights} right kernels")


if __name__ == "__main__":
    main()
