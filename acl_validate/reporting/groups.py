"""Many failing cases become a few findings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from acl_validate.core.result import Finding, Result

_SMALL_SHARE = 0.1
_MOST_VALUES = 32
_PICTURE_SIDE, _PICTURE_SIZE = 24, 100_000


def traits(result: Result) -> dict[str, Any]:
    """What a case's verdict may depend on, apart from its shapes. The first three names are reserved."""
    return {"dtype": result.dtype, "layout": result.layout, "data": result.data, **result.attrs}


def _order(result: Result) -> tuple[int, str]:
    return result.size or 0, result.id


def _as_picture(result: Result) -> tuple[object, ...]:
    """Least for a case that is quick to run again, yet wide and high enough to show a pattern."""
    shape = next(iter((result.shapes or {}).values()), ())
    sides = [size for size in shape if isinstance(size, int)][-2:] if isinstance(shape, list | tuple) else []
    return (result.size or 0) > _PICTURE_SIZE, len(sides) < 2, -min([*sides, _PICTURE_SIDE]), *_order(result)


@dataclass(eq=False)
class Group:
    """Failures of one kernel that seem to share a cause, across dtypes and layouts."""

    smallest: Result
    roomy: Result
    """The case to draw a heat map from; the smallest has too few elements for one."""
    repro_args: Sequence[str]
    cause: str | None
    count: int = 0
    finding: Finding | None = None
    values: dict[str, list[Any] | None] = field(default_factory=dict)
    """Each trait's distinct values; None where they are many, or some case lacks the trait."""
    common: dict[str, Any] = field(default_factory=dict)
    """The traits that all of these cases share, though the kernel's other cases do not."""
    validities: set[bool] = field(default_factory=set)
    """True if some case is valid, False if some is a negative case."""

    @property
    def shown(self) -> Result:
        """The case to put before the user: the shrunk one if there is one."""
        return self.finding.result if self.finding else self.smallest

    def absorb(self, other: "Group") -> None:
        for name in [*self.values, *(name for name in other.values if name not in self.values)]:
            mine, theirs = self.values.get(name, None if self.count else []), other.values.get(name)
            merged = None if mine is None or theirs is None else mine + [v for v in theirs if v not in mine]
            self.values[name] = merged if merged and len(merged) <= _MOST_VALUES else None
        self.count += other.count
        self.validities |= other.validities
        self.smallest = min(self.smallest, other.smallest, key=_order)
        self.roomy = min(self.roomy, other.roomy, key=_as_picture)
        findings = [finding for finding in (self.finding, other.finding) if finding]
        self.finding = min(findings, key=lambda finding: _order(finding.result), default=None)


class Grouper:
    """Takes the results of one backend, one at a time."""

    def __init__(self, repro_args: Sequence[str]) -> None:
        self._repro_args = repro_args
        self._findings: dict[tuple[str, str], Finding] = {}
        self._groups: dict[tuple[str, str, str, str | None, str | None], Group] = {}
        self._constant: dict[tuple[str, str], dict[str, Any]] = {}

    def expect(self, findings: Iterable[Finding]) -> None:
        """Findings come before the results that they started from."""
        self._findings.update({(finding.origin, finding.result.kernel_name): finding for finding in findings})

    def add(self, result: Result) -> None:
        if result.status == "unsupported":
            return
        found = traits(result)
        constant = self._constant.setdefault((result.op, result.kernel_name), found.copy())
        for name in [name for name, value in constant.items() if found.get(name, value) != value]:
            del constant[name]
        if result.failed or result.status == "internal":
            key = (result.op, result.kernel_name, result.status, result.kind, result.cause)
            values: dict[str, list[Any] | None] = {name: [value] for name, value in found.items()}
            single = Group(result, result, self._repro_args, result.cause, 1, self._findings.get(result.key), values)
            single.validities.add("+invalid" not in (result.data or ""))
            if key in self._groups:
                self._groups[key].absorb(single)
            else:
                self._groups[key] = single

    def finish(self) -> list[Group]:
        """The groups, kernel by kernel, the largest first."""
        kernels: dict[tuple[str, str], list[Group]] = {}
        for key in sorted(self._groups, key=lambda key: (key[:2], -self._groups[key].count, str(key))):
            kernels.setdefault(key[:2], []).append(self._groups[key])
        finished = []
        for kernel, groups in kernels.items():
            for group in _folded(groups):
                shared = {name: values[0] for name, values in group.values.items() if values and len(values) == 1}
                group.common = {name: value for name, value in shared.items() if name not in self._constant[kernel]}
                finished.append(group)
        return finished


def _folded(groups: list[Group]) -> list[Group]:
    """Causes are guesses, and a rare one is mostly the main bug seen on odd data."""
    wrong = [group for group in groups if group.smallest.kind == "values"]
    least = _SMALL_SHARE * sum(group.count for group in wrong)
    small = [group for group in wrong[1:] if group.count < least]
    for group in small:
        wrong[0].absorb(group)
    return [group for group in groups if group not in small]
