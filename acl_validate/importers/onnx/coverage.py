"""What became of each node of a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from acl_validate.core.case import Case


class Gap(NamedTuple):
    node_type: str
    reason: str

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


@dataclass
class Coverage:
    """Each node goes into one of the two."""

    names: dict[Case, list[str]] = field(default_factory=dict)
    uncovered: Counter[tuple[str, str]] = field(default_factory=Counter)

    def finish(self, dims: Sequence[str]) -> ModelCases:
        cases = [replace(case, label=", ".join(names)) for case, names in self.names.items()]
        return ModelCases(cases, {Gap(*key): count for key, count in sorted(self.uncovered.items())}, dims)
