"""One sweep over many cases. It makes the plan, is the only writer of results, and looks into failures at the end."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from acl_validate.backends.backend import Backend
from acl_validate.core.case import Capture, Case
from acl_validate.core.header import Gap, Header
from acl_validate.core.models import ModelNodes
from acl_validate.core.result import FAILURES, Finding, Result
from acl_validate.diagnosis.investigate import heatmap_of, investigate
from acl_validate.reporting.groups import Group
from acl_validate.reporting.summary import Summary
from acl_validate.runner.runner import Runner
from acl_validate.runner.trial import Trial
from acl_validate.signatures.cases import parse_id
from acl_validate.sweep.code import start_and_digest
from acl_validate.sweep.hand import Drawn, Hand, Line
from acl_validate.sweep.headers import header_for
from acl_validate.sweep.job import Job
from acl_validate.sweep.last_failed import LastFailed
from acl_validate.sweep.pieces import Piece
from acl_validate.sweep.plan import Plan, batches_of
from acl_validate.sweep.progress import Progress
from acl_validate.sweep.selection import cost_of, given_cases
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
        last_failed: LastFailed | None = None,
        backend: Backend | None = None,
    ) -> None:
        """`cases` take the place of the stock suite, and `gaps` are what their source had besides.

        `last_failed` tells what to run first, and is kept up to date. A `backend` takes the place of the one named.
        Bad input is refused here, before any result is touched.
        """
        self.settings, self.job = settings, Job.of(settings)
        self.failures, self._is_amended = 0, False
        self.captures: dict[str, Capture] = {}  # by digest
        self.progress: Progress | None = None
        self._selection, self._last_failed = settings.selection(), last_failed
        self._selection.operators()
        self._is_stock, self._source_gaps, self._models = cases is None, list(gaps), list(models)
        self.store = Store(settings.out, settings.backend, flags, resume=settings.resume, overwrite=settings.overwrite)
        self._runner: Runner | None = None
        try:
            self._runner, self.code = start_and_digest(self.job, backend)
            self._first_header = header_for(self.runner, self._selection.operators())
            self.plan = self._plan(cases)
            self.store.begin(self._header())
            self.streaks = Streaks.after(self.runner.target.manifest, self.store.earlier_results())
        except BaseException:
            self.close()
            raise

    @property
    def runner(self) -> Runner:
        assert self._runner is not None
        return self._runner

    @property
    def left(self) -> int:
        """The cases that this attempt is to run. While pieces are undrawn, it is an estimate."""
        return max(self.plan.planned + self.plan.expected - len(self.store.done), 0)

    @property
    def enough_failures(self) -> bool:
        return 0 < self.settings.maxfail <= self.failures

    def _plan(self, cases: Iterable[Case] | None) -> Plan:
        settings, manifest = self.settings, self.runner.target.manifest
        limits = settings.shard_numbers, self.store.done, settings.max_cost
        failed = list(self._last_failed.entries(manifest)) if self._last_failed is not None else []
        if cases is not None:
            entries = given_cases(manifest, self._selection, self._noting(cases))
            wanted = set(failed) if settings.last_failed else None
            return Plan.of_cases(manifest, (entry for entry in entries if wanted is None or entry in wanted), *limits)
        if settings.last_failed:
            selected = set(self._selection.filter(case for _, case in failed if not case.captures))
            return Plan.of_cases(manifest, (entry for entry in failed if entry[1] in selected), *limits)
        places = {(kernel, case.dtype, case.layout) for kernel, case in failed}
        return Plan.of_stock(manifest, self._selection, *limits, failed_before=places)

    def _noting(self, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            self.captures.update((capture.digest, capture) for capture in case.captures.values())
            yield case

    def _asked_for(self) -> dict[str, Any]:
        settings = self.settings
        files = {name: [Path(file).name for file in getattr(settings, name)] for name in ("cases", "model", "ops")}
        if self._is_stock:  # the pytest form runs the stock suite, whatever pyproject.toml names
            files |= {"cases": [], "model": []}
        elif settings.inputs:
            files["inputs"] = [Path(file).name for file in settings.inputs]
        # Where they were not given they are left out, so that runs stored without them can be resumed.
        added = {name: value for name in ("threads", "max_cost", "last_failed") if (value := getattr(settings, name))}
        return asdict(self._selection) | files | added

    def _header(self) -> Header:
        settings, selection, plan, manifest = self.settings, self._selection, self.plan, self.runner.target.manifest
        stock, too_costly = self._is_stock and not settings.last_failed, plan.too_costly.total()
        counts_its_own = plan.lazy and settings.shard is not None
        narrowed = selection.op or selection.dtype or selection.layout or not stock
        return replace(
            self._first_header,
            selection=self._asked_for(),
            repro_args=settings.repro_args(captures=bool(self.captures)),
            planned=None if plan.undrawn else plan.planned,
            plan=plan.digest,
            shard=settings.shard_numbers,
            filtered=bool(narrowed or too_costly or (counts_its_own and settings.max_cost)),
            code=self.code.digest,
            code_files=self.code.files,
            gaps=[*plan.gaps(manifest, selection, settings.max_cost, stock=stock), *self._source_gaps],
            too_costly=0 if counts_its_own else too_costly,
            too_costly_here=too_costly if counts_its_own else 0,
            models=self._models,
        )

    def orders(self, host: str | None = None) -> dict[str, Any]:
        """All that a `Hand` needs, in plain values. `host` names the machine that it is on, if that is another."""
        return {
            "job": asdict(self.job),
            "selection": asdict(self._selection),
            "max_cost": self.settings.max_cost,
            "done": self.store.done.packed() if self.plan.lazy else {},
            "streaks": self.streaks.lengths,
            "host": host,
            "files": {c.path: Path(c.path).read_bytes() for c in self.captures.values()} if host else {},
        }

    def record(self, lines: Iterable[Line]) -> None:
        """Takes no more once enough have failed."""
        for line in lines:
            self.store.write(line.text)
            self.failures += line.status in FAILURES
            if self._last_failed is not None:
                self._last_failed.note(line)
            if self.progress is not None:
                self.progress.advance(line)
            if self.enough_failures:
                return

    def note_drawn(self, piece: Piece, cases: int, too_costly: int) -> None:
        self.plan.note_drawn(piece, cases, too_costly)
        if self.progress is not None:
            self.progress.expect(self.left, exact=not self.plan.undrawn)

    def _entries(self, hand: Hand) -> Iterator[tuple[int, Case]]:
        for lot in self.plan.lots:
            yield from hand.entries(lot, drawn := Drawn())
            if isinstance(lot, Piece):
                self.note_drawn(lot, drawn.cases, drawn.too_costly)

    def list_cases(self) -> None:
        """Draw every piece now, so that the plan holds only batches."""
        if self.plan.undrawn:
            entries = self._entries(Hand(self.orders(), self.runner))
            self.plan.lots = list(batches_of((kernel, case, cost_of(case)) for kernel, case in entries))

    def run_here(self) -> None:
        hand = Hand(self.orders(), self.runner)
        with contextlib.closing(hand.run(self._entries(hand))) as results:
            self.record(map(Line.of, results))

    def summary(self) -> Summary:
        if self.plan.lazy and not self.plan.undrawn and not self._is_amended:
            self.store.amend(self._header())
            self._is_amended = True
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
