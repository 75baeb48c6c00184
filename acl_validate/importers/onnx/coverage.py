"""What became of each node of a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from acl_validate.core.case import Case


@dataclass(frozen=True)
class ModelCases:
    cases: Sequence[Case]
    """One for each distinct layer, in the model's order, labelled with the names of its nodes."""
    uncovered: Mapping[tuple[str, str], int]
    """For each (node type, reason), how many nodes have no case."""


@dataclass
class Coverage:
    """Each node goes into one of the two."""

    names: dict[Case, list[str]] = field(default_factory=dict)
    uncovered: Counter[tuple[str, str]] = field(default_factory=Counter)

    def finish(self) -> ModelCases:
        cases = [replace(case, label=", ".join(names)) for case, names in self.names.items()]
        return ModelCases(cases, dict(sorted(self.uncovered.items())))
