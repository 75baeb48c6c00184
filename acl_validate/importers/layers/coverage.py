"""What became of each node of a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from acl_validate.core import header
from acl_validate.core.case import Case
from acl_validate.core.models import ModelNodes, mark_of
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.tensor_folder import TensorFolder

# The reasons for nodes that hold no kernel to validate.
CONSTANT = "it works on constants and shapes alone"
IDLE = "it computes nothing at inference"
CONTROL_FLOW = "it is control flow; the nodes inside are counted on their own"
NEVER_TAKEN = "its branch is never taken at these sizes"
NO_RESULT = "its result has no elements"
_HARMLESS = (CONSTANT, IDLE, CONTROL_FLOW, NEVER_TAKEN, NO_RESULT)

RANDOM = "its result is random"
NOT_TAKEN = "these inputs do not lead to it"
NO_VALUES = "an earlier node could not be worked out, so its inputs are not known"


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
    node_cases: Sequence[Sequence[str]] = ()
    """For each node that has cases, their ids."""

    def gaps(self, model: str) -> list[header.Gap]:
        """The nodes without a case, as a run lists them."""
        return [
            header.Gap(f"{model}, {_counted(names)} of type {gap.node_type}", gap.reason, names, harmless=gap.harmless)
            for gap, names in self.uncovered_nodes.items()
        ]

    def nodes(self, model: str) -> ModelNodes:
        """What a run needs to count its results in nodes."""
        exempt = sum(count for gap, count in self.uncovered.items() if gap.harmless)
        marks = [" ".join(map(mark_of, ids)) for ids in self.node_cases]
        return ModelNodes(model, marks + [""] * (sum(self.uncovered.values()) - exempt), exempt)


def _counted(nodes: Sequence[str]) -> str:
    return "1 node" if len(nodes) == 1 else f"{len(nodes):,} nodes"


@dataclass
class _Node:
    cases: dict[Case, None] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)  # one from each walk that gave it no case


@dataclass
class Coverage:
    """Gathers the walks through one model. With a `folder`, cases have the real inputs that a walk found."""

    folder: TensorFolder | None = None
    _nodes: defaultdict[tuple[str, str, int], _Node] = field(default_factory=lambda: defaultdict(_Node))

    def add(self, steps: Iterable[Step]) -> None:
        namesakes = Counter[tuple[str, str]]()  # the names of nodes need not differ
        for step in steps:
            namesakes[step.name, step.node_type] += 1
            node = self._nodes[step.name, step.node_type, namesakes[step.name, step.node_type]]
            if step.reason is not None:
                node.reasons.append(step.reason)
            elif self.folder is not None and any(call.inputs is None for call in step.calls):
                node.reasons.append(NO_VALUES)
            else:
                node.cases |= {self.folder.case_of(call) if self.folder else call.case: None for call in step.calls}

    def finish(self, dims: Sequence[str] = ()) -> ModelCases:
        labels: defaultdict[Case, list[str]] = defaultdict(list)
        uncovered: defaultdict[Gap, list[str]] = defaultdict(list)
        for (name, node_type, _), node in self._nodes.items():
            for case in node.cases:
                labels[case].append(name)
            if not node.cases:
                gaps = (Gap(node_type, reason) for reason in node.reasons)
                uncovered[min(gaps, key=lambda gap: gap.harmless)].append(name)
        names = dict(sorted(uncovered.items()))
        return ModelCases(
            cases=[replace(case, label=", ".join(label)) for case, label in labels.items()],
            uncovered={gap: len(found) for gap, found in names.items()},
            dims=dims,
            uncovered_nodes=names,
            node_cases=[[case.id for case in node.cases] for node in self._nodes.values() if node.cases],
        )
