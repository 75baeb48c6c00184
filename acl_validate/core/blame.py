"""What `blame` found, in plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class NodeName(NamedTuple):
    position: int
    name: str
    type: str


class Point(NamedTuple):
    """The verdict on some nodes together: their error over the allowed error."""

    first: NodeName
    last: NodeName
    nodes: int
    margin: float
    failed: bool


class Fault(NamedTuple):
    nodes: Sequence[NodeName]  # the fewest that still fail together
    message: str
    notes: Sequence[str] = ()


@dataclass
class Blame:
    model: str
    backend: str
    settings: Mapping[str, str]
    nodes: int = 0  # that compute something from the feed
    gaps: dict[str, list[str]] = field(default_factory=dict)  # for each reason, the nodes that were not judged
    outputs: str = ""  # the verdict on the whole model, in words
    points: list[Point] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    saved: Sequence[str] = ()

    @property
    def judged(self) -> int:
        return self.nodes - sum(map(len, self.gaps.values()))

    @property
    def passed(self) -> bool:
        return not self.faults and self.judged > 0

    def leave_out(self, node: NodeName, reason: str) -> None:
        self.gaps.setdefault(f"{node.type}: {reason}", []).append(node.name)
