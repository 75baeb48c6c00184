"""The `validate` fixture."""

import os
from dataclasses import replace
from typing import Self

import pytest

from acl_validate.backends.backend import Backend
from acl_validate.backends.loading import locate
from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError
from acl_validate.core.header import Header
from acl_validate.core.policies import Policy
from acl_validate.core.result import Result
from acl_validate.fixtures.fixture import defining_file
from acl_validate.runner.runner import Runner
from acl_validate.signatures.cases import parse_id
from acl_validate.signatures.registry import operators
from acl_validate.sweep.collected import collect
from acl_validate.sweep.headers import header_for
from acl_validate.sweep.job import Job
from acl_validate.sweep.merging import WORST_FIRST
from acl_validate.sweep.pytest_items import conclude
from acl_validate.sweep.selection import kernels_for
from acl_validate.sweep.settings import settings_of_pytest

_MOST_PROCESSES = 4


class Validator:
    """Keeps each backend's process from one test to the next."""

    def __init__(self, config: pytest.Config) -> None:
        self._settings = settings_of_pytest(config)
        self._runners: dict[tuple[str | Backend, int, bool], Runner] = {}
        self._headers: dict[tuple[int, str | None], Header] = {}  # by runner, and by the file of a user's operator

    def __call__(
        self, case: Case | str, backend: Backend | str, *, tolerance: Policy | None = None, in_process: bool = False
    ) -> Result:
        """Every kernel that takes the case is validated."""
        __tracebackhide__ = True
        case = parse_id(case) if isinstance(case, str) else case
        backend = os.fspath(backend) if isinstance(backend, os.PathLike) else backend
        if not isinstance(case, Case):
            raise UsageError(f"validate takes a case from acl_validate.cases(...), or a case's id, not {case!r}")
        if tolerance is not None and not isinstance(tolerance, Policy):
            raise UsageError(f"tolerance must be Exact(), Absolute(...), Relative(...) or Ulp(...), not {tolerance!r}")
        runner = self._runner(backend, in_process)
        results = [runner.run(case, kernel, tolerance) for kernel in kernels_for(runner.target.manifest, case)]
        worst = min(results, key=lambda result: WORST_FIRST.index(result.status))
        header = self._header(runner, case, backend)
        collect(header, results)
        conclude(worst, header.repro_args)
        return worst

    def _header(self, runner: Runner, case: Case, backend: Backend | str) -> Header:
        key = id(runner), defining_file(case.op)
        if key not in self._headers:
            header, repro_args = header_for(runner, operators()), self._repro_args(case, backend)
            self._headers[key] = replace(header, selection={"tests": True}, repro_args=repro_args)
        return self._headers[key]

    def _repro_args(self, case: Case, backend: Backend | str) -> list[str]:
        """A test module may define its operator by import, where the command line needs --operators."""
        file = defining_file(case.op)
        ops = [os.path.relpath(file)] if file is not None and not self._settings.ops else self._settings.ops
        return replace(self._settings, backend=_spec(backend), ops=ops).repro_args()

    def _runner(self, backend: Backend | str, in_process: bool) -> Runner:
        key = backend, len(backend._kernels) if isinstance(backend, Backend) else 0, in_process
        if key not in self._runners:
            name = backend if isinstance(backend, str) else ""
            job = Job.of(replace(self._settings, backend=name, in_process=in_process or self._settings.in_process))
            self._runners[key] = job.start(None if isinstance(backend, str) else backend)
            for idle in list(self._runners.values())[:-_MOST_PROCESSES]:
                idle.target.close()
        self._runners[key] = self._runners.pop(key)  # the most recent stay last
        return self._runners[key]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for runner in self._runners.values():
            runner.target.close()


def _spec(backend: Backend | str) -> str:
    """What `--backend` would take, for the repro command."""
    if isinstance(backend, str):
        return backend
    try:
        origin = locate(backend)
    except UsageError:
        return "FILE.py"
    file = os.path.relpath(origin["modules"][0][1])
    return file if origin["attribute"] == "backend" else f"{file}:{origin['attribute']}"
