"""Running the suite on the seeded kernels."""

import functools
import importlib
import multiprocessing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from acl_validate.core.result import Result
from acl_validate.core.threads import one_thread
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.runner import Runner, new_result
from acl_validate.runner.targets import open_target
from acl_validate.runner.trial import Trial
from acl_validate.selfcheck import generic
from acl_validate.selfcheck.kernels import RIGHT, Seeded
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import family_of, find_signature
from acl_validate.tolerance.precision import precision_of

_TIMEOUT = 5.0


@dataclass
class Entry:
    """How one seeded kernel fared."""

    op: str
    name: str
    cases: int = 0  # how many it ran
    failure: Result | None = None  # the case that caught it, or the first false alarm
    seed: int = 0

    @property
    def drawn(self) -> bool:
        """Whether its fault was drawn at random, so that the suite is held to a share of such and not to all."""
        return self.kind in generic.DRAWN

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def verdict(self) -> str:
        if self.kind == RIGHT:
            return "false alarm" if self.failure is not None or not self.cases else "right"
        # A faulty kernel that raises is broken, not subtly wrong, unless an access out of bounds is its fault.
        counts = self.failure is not None and (
            self.failure.status == "fail" or (self.kind == "bounds" and self.failure.failed)
        )
        return "caught" if counts else "missed"


def kernels_of(op: str) -> str:
    """The `--backend` string of the seeded kernels of an operator's family."""
    return f"{__package__}.kernels.{family_of(op)}:backend"


def check_all(
    ops: Sequence[str], mode: str, seeds: Sequence[int], kinds: Sequence[str], workers: int
) -> Iterator[list[Entry]]:
    """The entries of each operator in turn."""
    of_one = functools.partial(_check_list, mode=mode, seeds=seeds, kinds=kinds)
    if workers < 2:
        yield from map(of_one, ops)
        return
    with one_thread(), multiprocessing.get_context("spawn").Pool(workers) as pool:
        yield from pool.imap(of_one, ops)


def _check_list(op: str, mode: str, seeds: Sequence[int], kinds: Sequence[str]) -> list[Entry]:
    return [*check(op, mode, seeds, kinds), *check_generic(op, seeds[0], kinds)]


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
                result = runner.examine(trial, position).result
                entry.cases += result.status != "unsupported"
                if result.failed or result.status == "internal":
                    entry.failure, entry.seed = result, seed
                    del left[position]
        if not left:
            return
