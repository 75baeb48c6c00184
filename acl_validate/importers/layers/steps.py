"""What a walk through a model says about one node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from acl_validate.importers.layers.calls import Call
from acl_validate.importers.layers.values import Value


@dataclass(frozen=True)
class Step:
    """It has calls or a reason, never both."""

    name: str
    node_type: str
    source: Any  # the node, as its format has it
    inputs: Sequence[Value | None] = ()  # None where one is left out, or nothing is known about it
    outputs: Sequence[Value | None] = ()
    calls: Sequence[Call] = ()  # the cases that judge the node
    reason: str | None = None  # why none does
    stand_in: bool = False  # an output is random, or not from our references: fit to go on with, but not to judge by
    inner: bool = False  # it is inside a branch or a loop
