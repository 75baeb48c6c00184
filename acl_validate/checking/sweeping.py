"""A check as a sweep: the same plan, runner, shrinking and results as any other."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from acl_validate.checking import folder as files
from acl_validate.checking.definition import Operator
from acl_validate.checking.kernel import Adapter
from acl_validate.checking.report import Report
from acl_validate.core.modules import import_operators
from acl_validate.runner.runner import DEFAULT_TIMEOUT
from acl_validate.signatures.cases import parse_id
from acl_validate.sweep.collected import record
from acl_validate.sweep.hand import Line
from acl_validate.sweep.settings import Settings
from acl_validate.sweep.store import FolderFlags
from acl_validate.sweep.sweep import Sweep

# Of a project's settings, the others choose backends and their cases.
_GENERAL = ("mode", "seed", "configured_seed", "timeout", "threads", "max_cost", "in_process", "known", "maxfail")
_TIME_TO_COMPILE = 120.0  # seconds: a torch kernel may be compiled anew for any shape
_FOLDER_FLAGS = FolderFlags("`out`", "another name")


@dataclass(frozen=True)
class _Settings(Settings):
    """This process has defined the operator already. The command that repeats a case must load it."""

    def repro_args(self, *, captures: bool = False) -> list[str]:
        return [*super().repro_args(), "--operators", str(Path(self.backend).with_name(files.OPERATOR))]


class _Sweep(Sweep):
    """One time-out is failure enough, since each is a long wait."""

    def record(self, lines: Iterable[Line]) -> None:
        for line in lines:
            super().record([line])
            if line.status == "timeout":
                self.failures = max(self.failures, self.settings.maxfail)
            if self.enough_failures:
                return


def reference_on_one_thread(arrays: str, settings: Settings) -> AbstractContextManager[None]:
    """torch's idle threads spin between small operations, which on a busy machine takes most of the time.

    A kernel in this process keeps the threads that it would have anywhere.
    """
    if arrays != "torch" or settings.in_process:
        return nullcontext()
    from acl_validate.backends.tensors import using_threads

    return using_threads(1)


def run(
    operator: Operator,
    adapter: Adapter,
    kernel: Any,
    settings: Settings,
    *,
    case: str | None = None,
    keep: bool = False,
) -> Report:
    """The folder stays after a failure, since the command that repeats a case needs it."""
    backend = adapter.backend(kernel)
    cases = None if case is None else [parse_id(str(case))]
    folder = Path(settings.out if keep and settings.out else tempfile.mkdtemp(prefix="acl-validate-check-"))
    general = {name: getattr(settings, name) for name in _GENERAL}
    if adapter.arrays == "torch" and settings.timeout == DEFAULT_TIMEOUT:
        general["timeout"] = _TIME_TO_COMPILE
    own = _Settings(str(folder / files.BACKEND), [adapter.op], out=str(folder), overwrite=True, **general)
    for file in settings.ops:
        import_operators(file)  # the known failures may name them
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files.write_backend(folder, adapter, kernel, in_process=settings.in_process)
        with files.served_here(folder, backend), _Sweep(own, cases, flags=_FOLDER_FLAGS) as sweep:
            sweep.run_here()
            summary = sweep.finish()
        record(summary)
        report = Report.of(summary, stopped=sweep.enough_failures)
        if keep := keep or bool(report.failures):
            files.write_operator(folder, operator.problem)
        return report
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
