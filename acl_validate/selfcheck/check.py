"""Running the suite on the seeded kernels."""

import fnmatch
import functools
import importlib
import multiprocessing
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.threads import one_thread
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.runner import Runner, new_result
from acl_validate.runner.targets import open_target
from acl_validate.runner.trial import Trial
from acl_validate.selfcheck import fused_check, generic
from acl_validate.selfcheck.entry import Entry
from acl_validate.selfcheck.fused import FUSED
from acl_validate.selfcheck.fused.function import DTYPE_NAMES
from acl_validate.selfcheck.kernels import RIGHT, Seeded
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import family_of, find_signature
from acl_validate.sweep.selection import Selection
from acl_validate.tolerance.precision import precision_of

_TIMEOUT = 5.0


class Job(NamedTuple):
    """A built-in operator, or a fused function in one dtype."""

    name: str
    dtype: str | None = None

    @property
    def family(self) -> str | None:
        return family_of(self.name) if self.dtype is None else fused_check.KIND


def jobs_for(ops: Sequence[str], fused: Sequence[str], mode: str, seed: int) -> list[Job]:
    """For those globs. Without any: every operator, and each fused function in one dtype, which the seed picks."""
    jobs = [Job(op) for op in Selection(mode, ops).operators() if family_of(op)] if ops or not fused else []
    if not ops and not fused:
        return jobs + [Job(name, DTYPE_NAMES[(seed + at) % len(DTYPE_NAMES)]) for at, name in enumerate(FUSED)]
    for glob in fused:
        if not fnmatch.filter(FUSED, glob):
            raise UsageError(unknown("fused function", glob, FUSED))
    names = [name for name in FUSED if any(fnmatch.fnmatchcase(name, glob) for glob in fused)]
    return jobs + [Job(name, dtype) for name in names for dtype in DTYPE_NAMES]


def kernels_of(op: str) -> str:
    """The `--backend` string of the seeded kernels of an operator's family."""
    return f"{__package__}.kernels.{family_of(op)}:backend"


def check_all(
    jobs: Sequence[Job], mode: str, seeds: Sequence[int], kinds: Sequence[str], workers: int
) -> Iterator[list[Entry]]:
    """The entries of each job in turn."""
    of_one = functools.partial(_check_job, mode=mode, seeds=seeds, kinds=kinds)
    if workers < 2:
        yield from map(of_one, jobs)
        return
    with one_thread(), multiprocessing.get_context("spawn").Pool(workers) as pool:
        yield from pool.imap(of_one, jobs)


def _check_job(job: Job, mode: str, seeds: Sequence[int], kinds: Sequence[str]) -> list[Entry]:
    if job.dtype is not None:
        return list(fused_check.check_fused(job.name, job.dtype, mode, seeds, kinds))
    return [*check(job.name, mode, seeds, kinds), *check_generic(job.name, seeds[0], kinds)]


def check_generic(op: str, seed: int, kinds: Sequence[str] = ()) -> Iterator[Entry]:
    """The faults that any operator can have, each until precommit catches it. One that changes nothing is left out."""
    kernel = unrestricted(find_signature(op))
    faults = [fault for fault in generic.faults(kernel, seed) if fault.kind in (kinds or [fault.kind])]
    for dtype in dict.fromkeys(fault.dtype for fault in faults):
        entries = {fault: Entry(op, fault.name, seed=seed) for fault in faults if fault.dtype == dtype}
        left = dict(entries)
        for case in suite(kernel, dtypes=[dtype], layouts=["NCHW"]):
            trial = Trial(case, seed)
            for fault in [fault for fault in left if fault.meets(case)]:
                with np.errstate(all="ignore"):
                    _try(fault, trial, kernel, left[fault])
                if left[fault].failure is not None:
                    del left[fault]
            if not left:
                break
        yield from (entry for entry in entries.values() if entry.cases or entry.drawn)


def _try(fault: generic.Fault, trial: Trial, kernel: Declaration, entry: Entry) -> None:
    precision = precision_of(kernel, trial.case.dtype)
    outputs = fault.outputs(trial, precision)
    if any(wrong.tobytes() != right.tobytes() for wrong, right in zip(outputs, trial.ideal(precision))):
        entry.cases += 1
        if not trial.judge(outputs, kernel).passed:
            entry.failure = new_result(trial.case, entry.name, "fail")


def check(op: str, mode: str, seeds: Sequence[int], kinds: Sequence[str] = ()) -> Iterator[Entry]:
    """Right kernels run the whole suite of `mode`, under each seed; faulty ones run precommit until it catches them."""
    spec = kernels_of(op)
    backend: Seeded = importlib.import_module(spec.partition(":")[0]).backend
    with open_target(backend, in_process=True) as target:
        kernels = target.manifest.kernels
        for group in (group for group in backend.groups if kernels[group[0]].op == op):
            entries = {position: Entry(op, kernels[position].name) for position in group}
            entries = {position: entry for position, entry in entries.items() if entry.kind in (kinds or [entry.kind])}
            right = {position: entry for position, entry in entries.items() if entry.kind == RIGHT}
            # What may crash gets a process of its own; the rest is quicker without.
            risky = {position: entry for position, entry in entries.items() if entry.name.startswith("bounds/crash")}
            others = {position: entries[position] for position in entries.keys() - right.keys() - risky.keys()}
            if mode == "precommit":  # so they share each case's data and reference
                _run(Runner(target), right | others, mode, seeds)
            else:
                _run(Runner(target), right, mode, seeds)
                _run(Runner(target), others, "precommit", seeds[:1])
            if risky:
                with open_target(spec) as child:
                    _run(Runner(child, timeout=_TIMEOUT), risky, "precommit", seeds[:1])
            yield from entries.values()


def _run(runner: Runner, entries: dict[int, Entry], mode: str, seeds: Sequence[int]) -> None:
    left = dict(entries)
    for case in suite(runner.target.manifest.kernels[min(left)], mode) if left else ():
        for seed in seeds:
            trial = Trial(case, seed)
            for position, entry in list(left.items()):
                if entry.kind == RIGHT or seed == seeds[0]:
                    entry.record(runner.examine(trial, position).result, seed)
                if entry.failure is not None:
                    del left[position]
        if not left:
            return
