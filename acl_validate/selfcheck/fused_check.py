"""Running `check`'s cases on the fused functions. The kernels of one function share each case's derived bound."""

import contextlib
import functools
from collections.abc import Iterator, Sequence

from acl_validate.checking.definition import Operator
from acl_validate.checking.problem import read_problem
from acl_validate.core.case import Case
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.runner.trial import Trial
from acl_validate.selfcheck.entry import Entry
from acl_validate.selfcheck.fused import FUSED
from acl_validate.selfcheck.fused.function import DTYPE_NAMES, RIGHT_KERNELS
from acl_validate.selfcheck.kernels import RIGHT

KIND = "fused"


@functools.cache
def operator_of(name: str) -> Operator:
    function = FUSED[name]
    return Operator(
        read_problem(name, function.reference, shapes=function.shapes, dtypes=DTYPE_NAMES, **function.options)
    )


def cases_of(name: str, dtype: str, mode: str = "precommit") -> list[Case]:
    return list(suite(unrestricted(operator_of(name).fixture.signature), mode, dtypes=[dtype]))


def check_fused(name: str, dtype: str, mode: str, seeds: Sequence[int], kinds: Sequence[str] = ()) -> Iterator[Entry]:
    """Right kernels run every case under each seed, and faulty ones under the first until it catches them."""
    function, operator = FUSED[name], operator_of(name)
    kinds_of = dict.fromkeys(RIGHT_KERNELS, RIGHT) | dict.fromkeys(function.faults_for(dtype), KIND)
    with contextlib.ExitStack() as targets:
        left = []
        for variant in (variant for variant, kind in kinds_of.items() if kind in (kinds or [kind])):
            kernel = function.variant(variant, dtype)
            target = targets.enter_context(open_target(operator.adapter(kernel).backend(kernel), in_process=True))
            left.append((Entry(name, f"{kinds_of[variant]}/{variant} ({dtype})"), Runner(target)))
        entries = [entry for entry, _ in left]
        for seed in seeds:
            for case in cases_of(name, dtype, mode) if left else ():
                trial = Trial(case, seed)
                for entry, runner in left:
                    entry.record(runner.examine(trial, 0).result, seed)
                left = [(entry, runner) for entry, runner in left if entry.failure is None]
            left = [(entry, runner) for entry, runner in left if entry.kind == RIGHT]
    yield from entries
