"""What changed between two runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from acl_validate.core.result import FAILURES, Result
from acl_validate.reporting.counts import exit_code
from acl_validate.reporting.failure import describe_group, kernel_tag
from acl_validate.reporting.groups import Group, Grouper
from acl_validate.reporting.load import Row, key_of, read_findings, result_of
from acl_validate.reporting.overview import totals
from acl_validate.reporting.shards import mixes, settings_text
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.text import counted, one_line

NEW_FAILURES, NEWLY_KNOWN, NOT_JUDGED, VANISHED = REGRESSIONS = (
    "New failures",
    "Passed before, now known failures",
    "Became unsupported or unchecked",
    "Vanished",
)
FIXED, EXCUSED, GREW = _NEWS = "Fixed", "Failed before, now known failures", "Margins that grew"

_FAILED = (*FAILURES, "internal")
_UNJUDGED = ("unsupported", "unchecked")
# Another order of summation moves margins a little, both ways. Growth is more than both of these.
_GROWTH_FACTOR, _GROWTH_STEP = 1.5, 0.02


class _Before(NamedTuple):
    op: str
    status: str
    margin: float | None


_Key: TypeAlias = tuple[str, str]


class Change(NamedTuple):
    rank: float  # the lowest are listed first
    id: str
    kernel_name: str
    op: str
    detail: str


@dataclass
class Diff:
    old: Summary
    new: Summary
    changes: dict[str, list[Change]] = field(default_factory=lambda: {key: [] for key in (*REGRESSIONS, *_NEWS)})
    groups: list[Group] = field(default_factory=list)  # of the new failures
    added: int = 0
    still_failing: int = 0

    @classmethod
    def of(cls, old_folders: Sequence[Path], new_folders: Sequence[Path], *, lone_shard: bool = False) -> Self:
        earlier: dict[_Key, tuple[str, str, float | None]] = {}  # plain tuples, since there is one for every case
        changed: list[tuple[_Before | None, Result]] = []
        added = 0

        def remember(rows: list[Row]) -> None:
            earlier.update(zip(map(key_of, rows), [(row["op"], row["status"], row.get("margin")) for row in rows]))

        def set_against(rows: list[Row]) -> None:
            nonlocal added
            for row, before in zip(rows, map(earlier.pop, map(key_of, rows), repeat(None))):
                status = row["status"]
                added += before is None
                same = before is None or (before[1] == status and not _grew(before[2], row.get("margin")))
                if not same or status in _FAILED:
                    changed.append((_Before._make(before) if before else None, result_of(row)))

        old = Summary.of(old_folders, lone_shard=lone_shard, watch=remember)
        diff = cls(old, Summary.of(new_folders, lone_shard=lone_shard, watch=set_against))
        diff.added = added
        diff._sort_out(changed)
        for key, (op, status, _) in earlier.items():
            if status not in _UNJUDGED:
                diff.changes[VANISHED].append(Change(0, *key, op, f"was {status}"))
        return diff

    def _sort_out(self, changed: Sequence[tuple[_Before | None, Result]]) -> None:
        grouper = Grouper(self.new.header.repro_args)
        for whole in self.new.groupers.values():
            grouper.populations |= whole.populations
        for part in self.new.parts:
            grouper.expect(read_findings(part.folder))
        for before, result in changed:
            if before and before.status in _FAILED and result.status in _FAILED:
                self.still_failing += 1
            elif heading := _classify(before, result):
                grouper.add_if_failed(result)
                self.changes[heading].append(_change(heading, before, result))
        self.groups = grouper.finish()

    def new_objections(self) -> list[str]:
        """Kernels that fail the new run as a whole, and did not fail the old one so."""
        before = {(kernel.op, kernel.kernel_name) for kernel in self.old.not_validated if kernel.fails}
        failing = (kernel for kernel in self.new.not_validated if kernel.fails)
        return [f"not validated: {kernel}" for kernel in failing if (kernel.op, kernel.kernel_name) not in before]

    def verdict(self) -> tuple[int, str]:
        """The exit code and its word. A new run that is not whole, or is empty, cannot show that nothing got worse."""
        if any(self.changes[heading] for heading in REGRESSIONS) or self.new_objections():
            return 1, "REGRESSED"
        if self.new.problems:
            return 1, "INCOMPLETE"
        if exit_code(self.new.counts) == 5:
            return 1, "NOTHING VALIDATED"
        index, total = self.new.parts[0].shard
        return 0, "OK" if self.new.whole else f"OK IN SHARD {index}/{total}"


def _classify(before: _Before | None, after: Result) -> str | None:
    if after.status in _FAILED:
        return NEW_FAILURES
    if before is None or before.status in _UNJUDGED:
        return None
    if after.status in _UNJUDGED:
        return NOT_JUDGED
    if after.status == "known":
        return {"pass": NEWLY_KNOWN, "known": None}.get(before.status, EXCUSED)
    if before.status != "pass":
        return FIXED
    return GREW if _grew(before.margin, after.margin) else None


def _grew(before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return False
    return after > before + _GROWTH_STEP and after > before * _GROWTH_FACTOR


def _change(heading: str, before: _Before | None, after: Result) -> Change:
    rank: float = after.size or 0
    detail = f"{before.status if before else 'absent'} -> {after.status}"
    if before and heading == GREW:
        rank, detail = -(after.margin or 0), f"{before.margin:.3g} -> {after.margin:.3g}"
    elif heading in (NOT_JUDGED, NEWLY_KNOWN, EXCUSED):
        detail += f": {after.reason or after.message:.200}"
    return Change(rank, after.id, after.kernel_name, after.op, detail)


def render(diff: Diff, most: int | None) -> str:
    """`most` is how many cases to list under each heading."""
    sides = {"old": diff.old, "new": diff.new}
    lines = [f"{name}  {side.title}{_settings(side)}: {totals(side)}" for name, side in sides.items()]
    lines += [f"NOTE  {mix}" for mix in mixes([diff.old.parts[0], diff.new.parts[0]], ("seeds", "selections"))]
    lines += [f"PROBLEM  {name}: {problem}" for name, side in sides.items() for problem in side.problems]
    lines += [f"PROBLEM  new: {objection}" for objection in diff.new_objections()]
    blocks = ["\n".join(map(one_line, lines))]
    for heading, changes in diff.changes.items():
        if changes:
            blocks.append("\n".join(map(one_line, _section(heading, changes, most))))
        if heading == NEW_FAILURES:
            blocks += map(describe_group, diff.groups)
    figures = [f"{heading.lower()}: {len(changes):,}" for heading, changes in diff.changes.items() if changes]
    others = {"still failing": diff.still_failing, "added": diff.added}
    figures += [f"{name}: {count:,}" for name, count in others.items() if count]
    return "\n\n".join([*blocks, f"{diff.verdict()[1]}  {'; '.join(figures) or 'no changes'}"])


def _settings(summary: Summary) -> str:
    return f" ({text})" if (text := settings_text(summary.header)) else ""


def _section(heading: str, changes: list[Change], most: int | None) -> Iterator[str]:
    by_op = ", ".join(f"{op} {count:,}" for op, count in Counter(change.op for change in changes).most_common())
    yield f"{heading}: {counted(len(changes), 'case')} ({by_op})"
    for change in sorted(changes)[:most]:
        yield f"  {change.id}{kernel_tag(change.op, change.kernel_name)}  {change.detail}"
    if most is not None and len(changes) > most:
        yield f"  and {len(changes) - most:,} more; --all lists them"
