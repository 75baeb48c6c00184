"""What a run found, gathered in one pass over its results."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias

from acl_validate.core import strict_json
from acl_validate.core.header import Gap, Header
from acl_validate.core.keys import Keys
from acl_validate.core.result import FAILURES, Result
from acl_validate.reporting.gaps import GapTally
from acl_validate.reporting.groups import Group, Grouper
from acl_validate.reporting.kernels import KernelTally, NotValidated
from acl_validate.reporting.load import Row, key_of, read_findings, read_rows, result_of
from acl_validate.reporting.models import NodeTally, Share
from acl_validate.reporting.passes import PassTally
from acl_validate.reporting.shards import Part, backend_title, find_problems, settings_text
from acl_validate.reporting.shortcuts import ShortcutTally
from acl_validate.reporting.text import counted
from acl_validate.reporting.verdict import Strictness, judge

_Seen: TypeAlias = defaultdict[Hashable, Keys]  # for each backend and seed


@dataclass
class Cell:
    """The tally of some cases."""

    counts: Counter[str] = field(default_factory=Counter)
    margin: float | None = None  # the largest share of its allowed error that a passing case used

    def add(self, status: str, margin: float | None, count: int = 1) -> None:
        self.counts[status] += count
        if status == "pass" and margin is not None:
            self.margin = max(margin, self.margin or 0)

    def merge(self, other: "Cell") -> None:
        for status, count in other.counts.items():
            self.add(status, other.margin, count)

    @property
    def failed(self) -> int:
        return sum(self.counts[status] for status in FAILURES)


@dataclass
class KnownEntry:
    """An entry of a known-failures file, and how many cases it covered."""

    fields: dict[str, Any]
    count: int = 0  # failures that it excused
    passing: int = 0  # passing cases that it also covers

    @property
    def reach(self) -> str:
        return f"matched {counted(self.count, 'failure')}, also covers {counted(self.passing, 'passing case')}"

    @property
    def source(self) -> str:
        return str(self.fields.get("source", "?"))

    @property
    def reason(self) -> str:
        return str(self.fields.get("reason", "")).strip()

    @property
    def ops(self) -> str:
        ops = self.fields.get("op", "")
        return ", ".join(map(str, ops)) if isinstance(ops, list) else str(ops)


@dataclass
class Summary:
    parts: list[Part] = field(default_factory=list)
    total: Cell = field(default_factory=Cell)
    cells: defaultdict[tuple[str, str, str], Cell] = field(default_factory=lambda: defaultdict(Cell))
    """By operator, dtype and layout."""
    unchecked_elements: int = 0
    tolerances: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Cases judged by an explicit policy, by kernel and policy."""
    shortcuts: ShortcutTally = field(default_factory=ShortcutTally)
    known: list[KnownEntry] = field(default_factory=list)
    """The entries that excused something."""
    stale: list[KnownEntry] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why these folders are not one whole run."""
    whole: bool = False
    """Whether every case of every shard is here. Only then does a missing verdict or failure mean anything."""
    not_validated: list[NotValidated] = field(default_factory=list)
    """Kernels that are wholly excused, had no case judged, or were stopped."""
    gaps: list[Gap] = field(default_factory=list)
    models: list[Share] = field(default_factory=list)
    strictness: Strictness = field(default_factory=Strictness)
    rewritten: Counter[bool] = field(default_factory=Counter)
    """The graphs whose runtime shows what it made of them, by whether it rewrote them."""
    groupers: dict[object, Grouper] = field(default_factory=dict)
    """One for each backend and seed."""

    @classmethod
    def of(
        cls,
        folders: Sequence[Path],
        *,
        lone_shard: bool = False,
        strictness: Strictness | None = None,
        watch: Callable[[list[Row]], None] = lambda rows: None,
    ) -> Self:
        """`lone_shard` is for a run's own closing table, where the other shards are not missing but elsewhere.

        `watch` is shown every result that is counted, which saves reading them again.
        """
        summary = cls(strictness=strictness or Strictness())
        kernels, gaps, nodes = KernelTally(), GapTally(), NodeTally()
        entries: dict[str, KnownEntry] = {}
        seen: _Seen = defaultdict(Keys)
        for folder in folders:
            header, chunks = read_rows(folder)
            summary.parts.append(part := Part(Path(folder), header))
            grouper = summary.groupers.setdefault(_identity(header), Grouper(header.repro_args))
            grouper.expect(read_findings(folder))
            known = [entries.setdefault(strict_json.dumps(entry), KnownEntry(entry)) for entry in header.known]
            for result, count in _counted(header, _unseen(part, chunks, seen), grouper, watch):
                summary._count(result, count, known)
                kernels.add(result, header, count)
                gaps.add(result, header)
                nodes.add(result, header)
                summary.shortcuts.add(result, header, count)
        summary.groups = [group for grouper in summary.groupers.values() for group in grouper.finish()]
        summary.problems = find_problems(summary.parts, lone_shard=lone_shard)
        summary.known = [entry for entry in entries.values() if entry.count]
        summary.whole = not summary.problems and len(summary.parts) == summary.parts[0].shard[1]
        summary.not_validated = kernels.not_validated(summary.header, whole=summary.whole)
        summary.gaps = gaps.gaps([part.header for part in summary.parts], whole=summary.whole)
        summary.models = nodes.shares(summary.header)
        if summary.whole and not summary.header.filtered and not kernels.stopped:
            summary.stale = [entry for entry in entries.values() if not entry.count and summary._could_match(entry)]
        return summary

    def _count(self, result: Result, count: int, known: Sequence[KnownEntry]) -> None:
        self.total.add(result.status, result.margin, count)
        self.cells[result.op, result.dtype, result.layout].add(result.status, result.margin, count)
        self.unchecked_elements += result.unchecked or 0
        if result.tolerance and result.status != "unsupported":
            self.tolerances[result.kernel_name, result.tolerance] += count
        if result.diagnosis and "rewritten_as" in result.diagnosis:
            self.rewritten[bool(result.diagnosis["rewritten_as"])] += count
        for position in result.known or ():
            if 0 <= position < len(known):
                known[position].count += count
        for position in result.covered or ():
            if 0 <= position < len(known):
                known[position].passing += count

    def _could_match(self, entry: KnownEntry) -> bool:
        """Only a run with negative cases can tell that an entry about invalid input is stale."""
        return bool(self.header.selection.get("negative")) or "invalid" not in str(entry.fields.get("data", ""))

    @property
    def header(self) -> Header:
        return self.parts[0].header

    @property
    def title(self) -> str:
        return ", ".join(dict.fromkeys(backend_title(part.header) for part in self.parts))

    @property
    def too_costly(self) -> int:
        """The cases that --max-cost left out."""
        return self.header.too_costly + sum({part.shard: part.header.too_costly_here for part in self.parts}.values())

    @property
    def counts(self) -> Counter[str]:
        return self.total.counts

    @property
    def no_verdict(self) -> list[Gap]:
        """The gaps that hold something to validate."""
        return [gap for gap in self.gaps if not gap.harmless]

    @property
    def lacking(self) -> list[str]:
        """The selected operators that the backend has no kernel for."""
        headers = [part.header for part in self.parts]
        declared = {kernel["op"] for header in headers for kernel in header.backend.get("kernels", ())}
        return sorted({op for header in headers for op in header.catalog} - declared)

    def family_of(self, op: str) -> str:
        """An operator without a family, such as a user's own, stands for itself."""
        return self.header.families.get(op, op)

    def tally(self, width: int) -> dict[tuple[str, ...], Cell]:
        """The cells by operator (1), by dtype too (2), or by layout too (3), sorted."""
        merged: dict[tuple[str, ...], Cell] = {}
        for key in sorted(self.cells):
            merged.setdefault(key[:width], Cell()).merge(self.cells[key])
        return merged

    def results(self) -> Iterator[tuple[Header, Result]]:
        """The results that were counted, read again. What a live run has written since is left out."""
        seen: _Seen = defaultdict(Keys)
        for part in self.parts:
            for rows in _unseen(Part(part.folder, part.header), read_rows(part.folder)[1], seen, most=part.found):
                yield from ((part.header, result_of(row)) for row in rows)

    def exit_code(self) -> int:
        return judge(self).exit_code

    def verdict(self) -> str:
        """The exit code, in a few words."""
        return judge(self).words

    def objections(self) -> list[str]:
        """What fails the run, apart from its failing cases."""
        return judge(self).objections


def _identity(header: Header) -> Hashable:
    """Under another backend or seed, the same key is another case."""
    return backend_title(header), settings_text(header), str(header.backend.get("target")), header.seed


def _unseen(part: Part, chunks: Iterable[list[Row]], seen: _Seen, most: int = sys.maxsize) -> Iterator[list[Row]]:
    keys = seen[_identity(part.header)]
    for chunk in chunks:
        rows = chunk[: most - part.found]
        part.found += len(rows)
        for position in reversed(keys.add_all(map(key_of, rows))):
            part.repeated += 1
            del rows[position]
        yield rows


def _counted(
    header: Header, chunks: Iterable[list[Row]], grouper: Grouper, watch: Callable[[list[Row]], None]
) -> Iterator[tuple[Result, int]]:
    """Results, each with how many it stands for. The grouper gets them all on the way."""
    passes = PassTally(grouper.population_of)
    # A model's nodes are known by their cases' ids, and so is a user's case that only one of several kernels judged.
    operators = [kernel["op"] for kernel in header.backend.get("kernels", ())]
    needs_ids = header.models or (not header.stock and len(set(operators)) < len(operators))
    for rows in chunks:
        watch(rows)
        for result in map(result_of, rows) if needs_ids else passes.sift(rows):
            grouper.add(result)
            yield result, 1
    yield from passes.totals()
