"""One stock pattern."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from acl_validate.core.shapes import Shape

Shapes = Mapping[str, Shape]


@dataclass(frozen=True)
class Pattern:
    name: str
    text: str
    shapes: Sequence[Shapes]
    """The sizes to try. In the first, most axes are equally long, so that a rewrite along a wrong one still fits."""
    _: KW_ONLY
    types: Mapping[str, str] = field(default_factory=dict)
    dtypes: Sequence[str] = ()  # by default, all
    data: Sequence[str] = ()  # patterns of data, beside random, under which a rewrite that is nearly right goes wrong
    has_near_misses: bool = True  # off for a variant whose near misses would repeat another pattern's
