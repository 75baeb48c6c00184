"""What is known about a tensor of a graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.shapes import Shape


class Quantization(NamedTuple):
    """`scale` has one entry, or one for each position on `axis`."""

    dtype: str
    scale: tuple[float, ...]
    zero_point: int
    axis: int


@dataclass(frozen=True, eq=False)
class Value:
    """`dtype` is NumPy's name for the type that the model gives it; the `data` of a float may be wider.

    `constant` means that the values of the model's inputs do not change it.
    """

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
        moved = derived(tuple(self.shape[axis] for axis in order), lambda data: data.transpose(order), self)
        if self.quantization is None or len(self.quantization.scale) == 1:
            return moved
        axis = [axis % self.rank for axis in order].index(self.quantization.axis % self.rank)
        return replace(moved, quantization=self.quantization._replace(axis=axis))

    def channels_first(self) -> "Value":
        """Of a tensor that has its channels last."""
        return self.transposed(0, -1, *range(1, self.rank - 1))

    def at(self, position: int) -> "Value":
        """That position on axis 0."""
        return derived(self.shape[1:], lambda data: data[position], self)

    def part(self, axis: int, start: int, stop: int) -> "Value":
        """The positions from `start` up to `stop` on that axis."""
        axis %= self.rank
        shape = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        return derived(shape, lambda data: data[(slice(None),) * axis + (slice(start, stop),)], self)

    def taken(self, positions: Array, axis: int) -> "Value":
        """Those positions on that axis."""
        axis %= self.rank
        shape = (*self.shape[:axis], len(positions), *self.shape[axis + 1 :])
        return derived(shape, lambda data: data.take(positions, axis), self)

    def broadcast(self, *shape: int) -> "Value":
        return derived(shape, lambda data: np.broadcast_to(data, shape), self)

    def cast(self, dtype: str) -> "Value":
        """For values that the other type holds as they are."""
        return replace(derived(self.shape, lambda data: data.astype(DTYPES[dtype].storage), self), dtype=dtype)

    def number(self, value: float) -> "Value":
        """A constant of this tensor's type, with no axes."""
        return replace(derived((), lambda data: np.asarray(value, data.dtype), self), constant=True)

    def zeros(self, *shape: int) -> "Value":
        """Zeros of this tensor's type."""
        return derived(shape, lambda data: np.zeros(shape, data.dtype), self)


def known(data: Array, *, constant: bool = False) -> Value:
    data = np.asarray(data)
    return Value(data.dtype.name, data.shape, data, constant)


def derived(shape: Shape, function: Callable[..., Array], *sources: Value) -> Value:
    """A tensor of the first source's type. Its elements are worked out only if those of all sources are known."""
    are_known = all(source.data is not None for source in sources)
    data = np.asarray(function(*(source.data for source in sources))) if are_known else None
    return replace(sources[0], shape=shape, data=data, constant=all(source.constant for source in sources))


def joined(parts: Sequence[Value], axis: int = 0) -> Value:
    first, axis = parts[0], axis % parts[0].rank
    shape = (*first.shape[:axis], sum(part.shape[axis] for part in parts), *first.shape[axis + 1 :])
    return derived(shape, lambda *arrays: np.concatenate(arrays, axis), *parts)


def stacked(parts: Sequence[Value]) -> Value:
    return joined([part.reshaped(1, *part.shape) for part in parts])
