"""What a check found."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from acl_validate.core.result import Result
from acl_validate.reporting.counts import counts_text
from acl_validate.reporting.failure import describe, describe_group, extent
from acl_validate.reporting.groups import Group
from acl_validate.reporting.overview import remarks
from acl_validate.reporting.summary import Summary
from acl_validate.reporting.table import listed
from acl_validate.reporting.text import counted
from acl_validate.signatures.cases import parse_id

_LEAST_SHARE_JUDGED = 0.02


@dataclass(frozen=True, repr=False)
class Report:
    passed: bool
    results: Sequence[Result]  # of every case that ran
    failures: Sequence[Result]  # for each group of failures its smallest case, explained
    text: str

    @classmethod
    def of(cls, summary: Summary, *, stopped: bool) -> Self:
        """`stopped` says that the run ended early, having seen enough failures."""
        results = [result for _, result in summary.results()]
        blocks = [*_explained(summary.groups), *listed(remarks(summary))]
        unjudged = [] if summary.groups else [*map(str, summary.not_validated), *_not_judged(results)]
        passed = bool(results) and not summary.groups and not unjudged
        verdict = "PASSED" if passed else "FAILED" if summary.groups else "NOTHING VALIDATED"
        head = f"{verdict}  {summary.title}: {counted(len(results), 'case')}, {counts_text(summary.counts)}"
        if stopped:
            head += "; stopped there"
        elif passed and summary.total.margin is not None:
            head += f"; the worst error is {summary.total.margin:.2f} of what is allowed"
        text = "\n\n".join(["\n".join([head, *unjudged]), *blocks])
        return cls(passed, results, [group.shown for group in summary.groups], text)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "counts": dict(Counter(result.status for result in self.results)),
            "failures": [result.to_json() for result in self.failures],
            "text": self.text,
        }


def _explained(groups: Sequence[Group]) -> Iterator[str]:
    """With so few failures one bug often makes several groups, so only the first shows its values."""
    yield from map(describe_group, groups[:1])
    for group in groups[1:]:
        yield describe(replace(group.shown, values=None), group.repro_args, extent(group))


def _not_judged(results: Sequence[Result]) -> Iterator[str]:
    """Each dtype must have a verdict on a fair part of its outputs, or a kernel of zeros could pass."""
    by_dtype = defaultdict(list)
    for result in results:
        by_dtype[result.dtype].append(result)
    for dtype, own in by_dtype.items():
        answered = [result for result in own if result.status != "unsupported"]
        if not answered:
            yield f"the kernel refused every {dtype} case: {own[0].message}"
        elif (share := sum(map(_share_judged, answered)) / len(answered)) < _LEAST_SHARE_JUDGED:
            yield (
                f"only {share:.1%} of the {dtype} outputs could be judged: the reference is so sensitive that "
                "rounding alone may change them entirely. Narrow `domains`, or check a smaller part of it"
            )


def _share_judged(result: Result) -> float:
    if result.status == "unchecked":
        return 0.0
    if not result.unchecked:
        return 1.0
    return 1 - result.unchecked / sum(math.prod(output.shape) for output in parse_id(result.id).outputs)
