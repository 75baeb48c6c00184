"""Giving up on a kernel that keeps crashing, since each crash costs a new process and each time-out a wait."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from acl_validate.core.case import Case
from acl_validate.core.result import Result
from acl_validate.reporting.kernels import NOT_RUN
from acl_validate.runner.runner import NO_KERNEL, Runner, new_result
from acl_validate.signatures.kernels.manifest import Manifest

_LONGEST = 10


@dataclass
class Streaks:
    """For each kernel, how many of its latest cases crashed or timed out. A known failure is neither."""

    lengths: list[int]

    @classmethod
    def after(cls, manifest: Manifest, earlier: Iterable[Result]) -> "Streaks":
        """`earlier` are the results of the run that is being resumed."""
        streaks = cls([0] * len(manifest.kernels))
        for result in earlier:
            if result.op in manifest.by_op:
                streaks._note(manifest.position(result, result.kernel_name), result)
        return streaks

    def run_all(self, runner: Runner, entries: Iterable[tuple[int, Case]]) -> Iterator[Result]:
        kernels: deque[int] = deque()  # of the cases that the runner has taken, and has no result for yet

        def noting() -> Iterator[tuple[int, Case]]:
            for kernel, case in entries:
                kernels.append(kernel)
                yield kernel, case

        def if_stopped(case: Case, kernel: int) -> Result | None:
            if kernel == NO_KERNEL or self.lengths[kernel] < _LONGEST:
                return None
            message = f"not run, after {_LONGEST} crashes or time-outs in a row"
            result = new_result(case, runner.target.manifest.kernels[kernel].name, "unchecked", message)
            result.cause = NOT_RUN
            return result

        for result in runner.run_all(noting(), if_stopped):
            if (kernel := kernels.popleft()) != NO_KERNEL:
                self._note(kernel, result)
            yield result

    def _note(self, kernel: int, result: Result) -> None:
        if result.cause == NOT_RUN:
            self.lengths[kernel] = _LONGEST
        elif self.lengths[kernel] < _LONGEST:
            self.lengths[kernel] = self.lengths[kernel] + 1 if result.status in ("crash", "timeout") else 0
