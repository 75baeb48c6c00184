"""What `blame` needs of a model with its feed, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.runner.targets import Reply

# Works out one call of an operator: from its case and inputs to its outputs.
Compute: TypeAlias = Callable[[Case, Mapping[str, Array]], Sequence[Array]]


class Held(NamedTuple):
    """A tensor of a model. `dtype` is the model's; the `data` of a float may be wider."""

    data: Array
    dtype: str
    constant: bool


class Node(NamedTuple):
    name: str
    type: str
    reads: Sequence[str]
    writes: Sequence[str]


class Evaluated(NamedTuple):
    outputs: Mapping[str, Held]  # those that could be worked out
    gap: str | None = None  # why they are not fit to judge by: they are random, or no reference gives them
    idle: bool = False  # whether the node computes nothing from the feed, so that it needs no verdict


class Cut(NamedTuple):
    """Some of a model's nodes, fed from the reference's values. Only its `ends` are looked at."""

    nodes: tuple[int, ...]  # their positions, in order
    inputs: Mapping[str, Held]  # all that they read and do not compute, weights too
    ends: Mapping[str, Held]


class Network(Protocol):
    nodes: Sequence[Node]  # in an order in which they can run
    outputs: Sequence[str]

    def given(self, name: str) -> Held | None:
        """An input or a weight."""

    def evaluate(self, position: int, inputs: Mapping[str, Held], compute: Compute) -> Evaluated:
        """One node, by our references."""

    def run_whole(self, outputs: Mapping[str, Held]) -> Reply:
        """The model as it ships, on the backend. The reply has those of its outputs."""

    def run(self, cut: Cut) -> Reply: ...
