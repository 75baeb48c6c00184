"""Many failing cases become a few findings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from acl_validate.core.facts import (
    ADVICE_FOR_ONE_CASE,
    MATCHES,
    Advice,
    Data,
    advice_of,
    culprits_of,
    data_of,
    narrowest,
)
from acl_validate.core.gist import gist
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.population import Population

ENOUGH_TO_GENERALISE = 4

_SMALL_SHARE = 0.1
_MOST_VALUES = 32
_PICTURE_SIDE, _PICTURE_SIZE = 24, 100_000


def traits(result: Result) -> dict[str, Any]:
    """What a case's verdict may depend on, apart from its shapes. The first three names are reserved."""
    return {"dtype": result.dtype, "layout": result.layout, "data": result.data, **result.attrs}


def notes_without_advice(result: Result) -> list[str]:
    """A declaration that suits one case may fail the next. The second wording is that of older results."""
    return [note for note in result.notes or () if not note.startswith((ADVICE_FOR_ONE_CASE, "it would pass with "))]


def _order(result: Result) -> tuple[object, ...]:
    """Least for the best example: it has plain data, fails on its own, and is small."""
    return data_of(result), result.repeatable is False, result.size or 0, result.id


def _as_picture(result: Result) -> tuple[object, ...]:
    """Least for a case that is quick to run again, yet wide and high enough to show a pattern."""
    shape = next(iter((result.shapes or {}).values()), ())
    sides = [size for size in shape if isinstance(size, int)][-2:] if isinstance(shape, list | tuple) else []
    too_large = (result.size or 0) > _PICTURE_SIZE
    return data_of(result), too_large, len(sides) < 2, -min([*sides, _PICTURE_SIDE]), *_order(result)


@dataclass(eq=False)
class Group:
    """Failures of one kernel that seem to share a cause, across dtypes and layouts."""

    smallest: Result
    """Of the cases with the plainest data."""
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
    labels: dict[str, None] = field(default_factory=dict)
    """The distinct labels of its cases, such as a model's layers, in the order of the results."""
    advice: list[Advice] = field(default_factory=list)
    """The declarations under which every one of its cases would pass."""

    @property
    def shown(self) -> Result:
        """The case to put before the user: the shrunk one if there is one. Its advice is the whole group's."""
        result = self.finding.result if self.finding else self.smallest
        subject = "this case" if self.count == 1 else f"all {self.count:,} cases"
        advice = narrowest(_shared_advice(self.advice, advice_of(result)))
        notes = [*notes_without_advice(result), *(f"{subject} would pass with {item}" for item in advice)]
        return replace(result, notes=notes or None)

    @property
    def data(self) -> Data:
        return data_of(self.smallest)

    def absorb(self, other: "Group") -> None:
        for name in [*self.values, *(name for name in other.values if name not in self.values)]:
            mine, theirs = self.values.get(name, None if self.count else []), other.values.get(name)
            merged = None if mine is None or theirs is None else mine + [v for v in theirs if v not in mine]
            self.values[name] = merged if merged and len(merged) <= _MOST_VALUES else None
        self.count += other.count
        self.validities |= other.validities
        self.labels |= other.labels
        self.advice = _shared_advice(self.advice, other.advice)
        self.common = {name: value for name, value in self.common.items() if other.common.get(name) == value}
        self.smallest = min(self.smallest, other.smallest, key=_order)
        self.roomy = min(self.roomy, other.roomy, key=_as_picture)
        findings = [found for found in (self.finding, other.finding) if found and data_of(found.result) <= self.data]
        self.finding = min(findings, key=lambda finding: _order(finding.result), default=None)


def _shared_advice(first: Sequence[Advice], second: Sequence[Advice]) -> list[Advice]:
    """What both offer, each at the larger of its two costs, and the narrowest first."""
    others, shared = {advice.key: advice for advice in second}, []
    for mine in first:
        if theirs := others.get(mine.key):
            costlier = max(mine, theirs, key=lambda advice: advice.share)
            shared.append(costlier._replace(value=max(mine.value, theirs.value)) if mine.option == "ulps" else costlier)
    return sorted(shared, key=lambda advice: advice.share)


class Grouper:
    """Takes the results of one backend, one at a time."""

    def __init__(self, repro_args: Sequence[str]) -> None:
        self.populations: defaultdict[tuple[str, str], Population] = defaultdict(Population)  # by operator and kernel
        self._repro_args = repro_args
        self._findings: dict[tuple[str, str], Finding] = {}
        self._kernels: defaultdict[tuple[str, str], _Kernel] = defaultdict(_Kernel)

    def expect(self, findings: Iterable[Finding]) -> None:
        """Findings come before the results that they started from."""
        self._findings.update({(finding.origin, finding.result.kernel_name): finding for finding in findings})

    def population_of(self, result: Result) -> Population:
        return self.populations[result.op, result.kernel_name]

    def add(self, result: Result) -> None:
        if result.status != "unsupported":
            self.population_of(result).note(result)
        self.add_if_failed(result)

    def add_if_failed(self, result: Result) -> None:
        """For a result that `populations` has already."""
        if result.failed or result.status == "internal":
            single = Group(result, result, self._repro_args, _cause(result), 1, self._findings.get(result.key))
            single.values = {name: [value] for name, value in traits(result).items()}
            single.validities = {"+invalid" not in (result.data or "")}
            single.labels = {result.label: None} if result.label else {}
            single.advice = advice_of(result)
            self._kernels[result.op, result.kernel_name].add(single)

    def finish(self) -> list[Group]:
        """The groups, kernel by kernel: those on the plainest data first, and of those the largest."""
        return [group for name in sorted(self._kernels) for group in self._kernels[name].finish(self.populations[name])]


def without_repeats(groups: Iterable[Group]) -> list[Group]:
    """Groups that were shrunk to the same case become one."""
    return _merged(groups, lambda group: (group.shown.key, group.shown.status))


def _cause(result: Result) -> str | None:
    """An exception's message is read afresh, since older results kept paths and addresses in their causes."""
    if result.status in ("error", "internal") and result.message and not culprits_of(result):
        return gist(result.message)
    return result.cause


def _merged(groups: Iterable[Group], key: Callable[[Group], Hashable]) -> list[Group]:
    """The first group of each key absorbs the others."""
    firsts: dict[Hashable, Group] = {}
    for group in groups:
        if (first := firsts.setdefault(key(group), group)) is not group:
            first.absorb(group)
    return list(firsts.values())


def _sorted(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (group.data, -group.count, str(group.cause), group.smallest.id))


class _Kernel:
    """The failures of one kernel."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, Group] = {}

    def add(self, single: Group) -> None:
        result = single.smallest
        apart = single.data if result.kind == "values" else result.status == "crash" and result.repeatable is False
        key = result.status, result.kind, single.cause, apart
        if (group := self._groups.setdefault(key, single)) is not single:
            group.absorb(single)

    def finish(self, population: Population) -> list[Group]:
        groups = _sorted(self._groups.values())
        wrong_values = [group for group in groups if group.smallest.kind == "values"]
        others = [group for group in groups if group.smallest.kind != "values"]
        groups = [*self._by_bug(wrong_values, population.cases), *_by_wording(others)]
        groups = _sorted(without_repeats(_sorted(groups)))
        for group in groups:
            group.common = {name: value for name, value in _shared(group).items() if not population.never_varies(name)}
        return groups

    def _by_bug(self, groups: list[Group], cases: Counter[Data]) -> list[Group]:
        """Failures on unusual data stay apart, unless a bug on ordinary data accounts for them."""
        ordinary = sum(group.count for group in groups if group.data == Data.ORDINARY)
        groups = _by_named_cause(groups)
        failures = Counter({Data.ORDINARY: ordinary})
        for group in groups:
            if group.data != Data.ORDINARY:
                failures[group.data] += group.count
        pools: defaultdict[Data, list[Group]] = defaultdict(list)
        for group in groups:
            pools[Data.ORDINARY if self._accounted_for(group.data, failures, cases) else group.data].append(group)
        return [group for pool in pools.values() for group in _folded(_merged(pool, lambda group: group.cause))]

    def _accounted_for(self, data: Data, failures: Counter[Data], cases: Counter[Data]) -> bool:
        """A bug that does not depend on the data fails about the same share of the cases on each sort."""
        ordinary = failures[Data.ORDINARY]
        if ordinary < max(ENOUGH_TO_GENERALISE, failures[data]):
            return False
        expected = cases[data] * ordinary / max(cases[Data.ORDINARY], 1)
        return failures[data] <= 2 * expected + 2


def _by_named_cause(groups: list[Group]) -> list[Group]:
    """The same symptom on plainer data is the same bug, unless it is a rarity there. The plainest groups come first."""
    plainest: dict[str | None, Group] = {}
    joins = {}
    for group in groups:
        first = plainest.setdefault(group.cause, group)
        if group.cause is not None and first.count >= min(group.count, ENOUGH_TO_GENERALISE):
            joins[group] = first
    return _merged(groups, lambda group: joins.get(group, group))


def _shared(group: Group) -> dict[str, Any]:
    return {name: values[0] for name, values in group.values.items() if values and len(values) == 1}


def _folded(groups: list[Group]) -> list[Group]:
    """Causes are guesses, and a rare one is mostly the main bug seen on odd data.

    It is not if its data is plainer than the main bug's, or if it lacks what all the main bug's cases have.
    """
    folds = []
    for stray in groups:
        peers = [group for group in groups if group.data <= stray.data]
        main = max(peers, key=lambda group: group.count)
        rare = stray is not main and stray.count < _SMALL_SHARE * sum(group.count for group in peers)
        needs = _shared(main) if main.count >= ENOUGH_TO_GENERALISE else {}
        if rare and all(value in (stray.values.get(name) or [value]) for name, value in needs.items()):
            folds.append((main, stray))
    # The most unusual data goes first, so that no group absorbs another after it was absorbed itself.
    for main, stray in sorted(folds, key=lambda fold: (-fold[1].data, fold[1].count)):
        example = main.smallest, main.finding
        main.absorb(stray)
        if str(stray.cause).startswith(MATCHES):  # taken for a coincidence, so it must not explain the others
            main.smallest, main.finding = example
    strays = {stray for _, stray in folds}
    return [group for group in groups if group not in strays]


def _by_wording(groups: list[Group]) -> list[Group]:
    """Messages that differ only in words that never come back, such as generated names, tell of one error."""
    words = {group: re.findall(r"\w+", group.cause or "") for group in groups if group.count == 1}
    uses = Counter(word for message in words.values() for word in set(message))
    patterns = {}
    for group, message in words.items():
        pattern = tuple(word if uses[word] > 1 else None for word in message)
        if 2 * pattern.count(None) <= len(pattern):
            patterns[group] = group.smallest.status, group.smallest.kind, pattern
    sizes = Counter(patterns.values())
    alike = {group: pattern for group, pattern in patterns.items() if sizes[pattern] >= ENOUGH_TO_GENERALISE}
    return _merged(groups, lambda group: alike.get(group, group))
