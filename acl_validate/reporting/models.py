"""The share of a model's nodes that were judged."""

from typing import NamedTuple

from acl_validate.core.header import Header
from acl_validate.core.models import mark_of
from acl_validate.core.result import Result
from acl_validate.reporting.text import counted, one_line

_NO_VERDICT = ("unsupported", "unchecked", "internal")


class Share(NamedTuple):
    model: str
    judged: int
    nodes: int
    exempt: int

    @property
    def percent(self) -> str:
        """Rounded down, so that only all the nodes read as 100%."""
        return f"{1000 * self.judged // max(self.nodes, 1) / 10:g}%"

    def __str__(self) -> str:
        text = f"{one_line(self.model)}: {self.judged:,} of {counted(self.nodes, 'node')} judged ({self.percent})"
        return text + (f"; {counted(self.exempt, 'more needs', 'more need')} no verdict" if self.exempt else "")


class NodeTally:
    """Takes the results of a run, one at a time. A node is judged once each of its cases has a verdict."""

    def __init__(self) -> None:
        self._judged: set[str] = set()

    def add(self, result: Result, header: Header) -> None:
        if header.models and result.status not in _NO_VERDICT:
            self._judged.add(mark_of(result.id))

    def shares(self, header: Header) -> list[Share]:
        return [
            Share(model.name, sum(map(self._is_judged, model.marks)), len(model.marks), model.exempt)
            for model in header.models
        ]

    def _is_judged(self, marks: str) -> bool:
        return bool(marks) and self._judged.issuperset(marks.split())
