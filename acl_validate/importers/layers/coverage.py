"""What became of each node of a model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from acl_validate.core.case import Case

# The reasons for nodes that hold no kernel to validate.
CONSTANT = "it works on constants and shapes alone"
IDLE = "it computes nothing at inference"
CONTROL_FLOW = "it is control flow; the nodes inside are counted on their own"
NEVER_TAKEN = "its branch is never taken at these sizes"
NO_RESULT = "its result has no elements"
_HARMLESS = (CONSTANT, IDLE, CONTROL_FLOW, NEVER_TAKEN, NO_RESULT)

RANDOM = "its result is random"
NOT_TAKEN = "these inputs do not lead to it"


class Gap(NamedTuple):
    node_type: str
    reason: str

    @property
    def harmless(self) -> bool:
        return self.reason in _HARMLESS

    def __str__(self) -> str:
        return f"{self.node_type}: {self.reason}"


@dataclass(frozen=True)
class ModelCases:
    cases: Sequence[Case]
    """One for each distinct layer, in the model's order, labelled with the names of its nodes."""
    uncovered: Mapping[Gap, int]
    """For each node type and reason, how many nodes have no case."""
    dims: Sequence[str] = ()
    """The names of its inputs' symbolic dimensions."""
    uncovered_nodes: Mapping[Gap, Sequence[str]] = field(default_factory=dict)
    """The names of the nodes that `uncovered` counts."""


@dataclass
class Coverage:
    """Each node goes into one of the two."""

    names: dict[Case, list[str]] = field(default_factory=dict)
    uncovered: defaultdict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, node_type: str, cases: Iterable[Case], reason: str | None) -> None:
        if reason is not None:
            self.uncovered[node_type, reason].append(name)
        for case in dict.fromkeys(cases):
            self.names.setdefault(case, []).append(name)

    def finish(self, dims: Sequence[str]) -> ModelCases:
        cases = [replace(case, label=", ".join(names)) for case, names in self.names.items()]
        nodes = {Gap(*key): names for key, names in sorted(self.uncovered.items())}
        return ModelCases(cases, {gap: len(names) for gap, names in nodes.items()}, dims, nodes)
