"""One sweep over many cases. It fixes the plan, is the only writer of results, and looks into failures at the end."""

import datetime
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

import numpy as np

from acl_validate.core import strict_json
from acl_validate.core.case import Capture, Case
from acl_validate.core.header import Gap, Header
from acl_validate.core.models import ModelNodes
from acl_validate.core.result import FAILURES, Finding, Result
from acl_validate.core.version import __version__
from acl_validate.diagnosis.investigate import heatmap_of, investigate
from acl_validate.reporting.groups import Group
from acl_validate.reporting.summary import Summary
from acl_validate.runner.known import this_platform
from acl_validate.runner.runner import Runner
from acl_validate.runner.trial import Trial
from acl_validate.signatures.cases import parse_id
from acl_validate.signatures.registry import find_signature
from acl_validate.sweep.code import start_and_digest
from acl_validate.sweep.job import Job
from acl_validate.sweep.plan import Plan, Selection, given_cases, stock_cases, unpack
from acl_validate.sweep.progress import Progress
from acl_validate.sweep.settings import Settings
from acl_validate.sweep.store import COMMAND_FLAGS, FolderFlags, Store
from acl_validate.sweep.streaks import Streaks


class Sweep:
    def __init__(
        self,
        settings: Settings,
        cases: Iterable[Case] | None = None,
        gaps: Sequence[Gap] = (),
        flags: FolderFlags = COMMAND_FLAGS,
        models: Sequence[ModelNodes] = (),
    ) -> None:
        """`cases` take the place of the stock suite, and `gaps` are what their source had besides.

        Bad input is refused here, before any result is touched.
        """
        self.settings, self.job = settings, Job.of(settings)
        self.failures = 0
        self.captures: dict[str, Capture] = {}  # by digest
        self.progress: Progress | None = None
        selection = settings.selection()
        selection.operators()
        self.store = Store(settings.out, settings.backend, flags, resume=settings.resume, overwrite=settings.overwrite)
        self._runner: Runner | None = None
        try:
            self._runner, self.code = start_and_digest(self.job)
            manifest = self.runner.target.manifest
            entries = (
                stock_cases(manifest, selection)
                if cases is None
                else given_cases(manifest, selection, self._noting(cases))
            )
            self.plan = Plan.build(manifest, entries, settings.shard_numbers, self.store.done, settings.max_cost)
            self.store.begin(replace(self._header(selection, gaps, stock=cases is None), models=list(models)))
            self.streaks = Streaks.after(manifest, self.store.earlier_results())
        except BaseException:
            self.close()
            raise

    @property
    def runner(self) -> Runner:
        assert self._runner is not None
        return self._runner

    @property
    def left(self) -> int:
        return self.plan.planned - len(self.store.done)

    @property
    def enough_failures(self) -> bool:
        return 0 < self.settings.maxfail <= self.failures

    def _noting(self, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            self.captures.update((capture.digest, capture) for capture in case.captures.values())
            yield case

    def _header(self, selection: Selection, gaps: Sequence[Gap], *, stock: bool) -> Header:
        settings = self.settings
        files = {name: [Path(file).name for file in getattr(settings, name)] for name in ("cases", "model", "ops")}
        if stock:  # the pytest form runs the stock suite, whatever pyproject.toml names
            files |= {"cases": [], "model": []}
        # Where they were not given they are left out, so that runs stored without them can be resumed.
        calling = {name: value for name in ("threads", "max_cost") if (value := getattr(settings, name))}
        calling |= {"inputs": [Path(file).name for file in settings.inputs]} if settings.inputs and not stock else {}
        manifest = self.runner.target.manifest
        assert self.runner.known is not None
        return Header(
            versions={"acl_validate": __version__, "python": platform.python_version(), "numpy": np.__version__},
            platform=this_platform(),
            started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            seed=settings.seed,
            selection=asdict(selection) | files | calling,
            backend=manifest.to_json(),
            repro_args=settings.repro_args(captures=bool(self.captures)),
            planned=self.plan.planned,
            plan=self.plan.digest,
            shard=settings.shard_numbers,
            filtered=bool(selection.op or selection.dtype or selection.layout or self.plan.too_costly or not stock),
            known=self.runner.known.entries,
            catalog={op: list(find_signature(op).dtypes) for op in selection.operators()},
            code=self.code.digest,
            code_files=self.code.files,
            gaps=[*self.plan.gaps(manifest, selection, stock=stock), *gaps],
            too_costly=self.plan.too_costly.total(),
        )

    def record(self, line: str, status: str) -> None:
        self.store.write(line)
        self.failures += status in FAILURES
        if self.progress is not None:
            self.progress.advance(self.failures)

    def run_here(self) -> None:
        for batch in self.plan.batches:
            for kernel, case in unpack(batch):
                result = self.streaks.run(self.runner, case, kernel)
                self.record(strict_json.dumps(result.to_json()), result.status)
                if self.enough_failures:
                    return

    def summary(self) -> Summary:
        return Summary.of([self.store.folder], lone_shard=True, strictness=self.settings.strictness)

    def finish(self) -> Summary:
        summary = self.summary()
        if not summary.groups:
            return summary
        self.store.write_findings(self._findings(summary.groups))
        return self.summary()

    def _findings(self, groups: Sequence[Group]) -> Iterator[Finding]:
        roomy = {group.smallest.key: group.roomy for group in groups if group.roomy is not group.smallest}
        for finding in investigate(self.runner, (self._failure(group.smallest) for group in groups)):
            if finding.result.heatmap and (larger := roomy.get((finding.origin, finding.result.kernel_name))):
                _, case, kernel = self._failure(larger)
                outcome = self.runner.examine(Trial(case, self.runner.seed), kernel)
                finding.result.heatmap = heatmap_of(outcome) or finding.result.heatmap
            yield finding

    def _failure(self, result: Result) -> tuple[Result, Case, int]:
        case = parse_id(result.id)
        case = replace(case, captures={name: self.captures[capture.digest] for name, capture in case.captures.items()})
        return result, case, self.runner.target.manifest.position(case, result.kernel_name)

    def close(self) -> None:
        if self._runner is not None:
            self._runner.target.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
