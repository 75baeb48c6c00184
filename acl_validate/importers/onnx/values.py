"""What is known about a tensor of a graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


class Quantization(NamedTuple):
    """`scale` has one entry, or one for each position on `axis`."""

    dtype: str
    scale: tuple[float, ...]
    zero_point: int
    axis: int


@dataclass(frozen=True, eq=False)
class Value:
    """`dtype` is NumPy's name for the element type. `constant` means that the model's inputs do not change it."""

    dtype: str
    shape: Shape
    data: Array | None = None
    constant: bool = False
    quantization: Quantization | None = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    def reshaped(self, *shape: int) -> "Value":
        return derived(shape, lambda data: data.reshape(shape), self)

    def transposed(self, *order: int) -> "Value":
        return derived(tuple(self.shape[axis] for axis in order), lambda data: data.transpose(order), self)

    def first(self) -> "Value":
        """Position 0 on axis 0."""
        return derived(self.shape[1:], lambda data: data[0], self)


def derived(shape: Shape, function: Callable[..., Array], *sources: Value) -> Value:
    """A tensor of the first source's type. Its elements are worked out only if those of all sources are known."""
    known = all(source.data is not None for source in sources)
    return replace(sources[0], shape=shape, data=function(*(source.data for source in sources)) if known else None)
