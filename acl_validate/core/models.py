"""What a run records about a model, so that its results can be counted in nodes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ModelNodes:
    name: str
    marks: Sequence[str]
    """For each node that has something to validate, the marks of its cases with spaces between. It may have none."""
    exempt: int
    """How many more nodes have nothing to validate, such as those that work on constants alone."""


def mark_of(case_id: str) -> str:
    """A short stand-in for an id, since a model has thousands of long ones."""
    return hashlib.blake2b(case_id.encode(errors="replace"), digest_size=6).hexdigest()
