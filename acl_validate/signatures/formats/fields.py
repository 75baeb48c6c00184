"""The parts of a packed block: where their bits lie, and which numbers those bits stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array


@dataclass(frozen=True)
class Numbers:
    """A number for each pattern of bits. `reserved` patterns can be read, but no right encoder writes them."""

    make: Callable[[], Array]
    reserved: Sequence[int] = ()

    @cached_property
    def table(self) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.make(), np.float64)

    @cached_property
    def usable(self) -> Array:
        """For each pattern, whether it is finite and not reserved."""
        usable = np.isfinite(self.table)
        usable[list(self.reserved)] = False
        return usable

    @cached_property
    def _ascending(self) -> tuple[Array, Array]:
        patterns = np.flatnonzero(self.usable)
        values, first = np.unique(self.table[patterns], return_index=True)
        return values, patterns[first]

    @property
    def values(self) -> Array:
        """The distinct usable numbers, from the lowest up."""
        return self._ascending[0]

    @cached_property
    def largest(self) -> float:
        """In magnitude."""
        return float(np.abs(self.values).max())

    def nearest(self, wanted: Array) -> Array:
        """The patterns of the usable numbers nearest to those."""
        values, patterns = self._ascending
        return np.asarray(patterns[np.searchsorted((values[1:] + values[:-1]) / 2, wanted, side="right")])

    def round(self, wanted: Array) -> Array:
        return np.asarray(self.table[self.nearest(wanted)])


def unsigned(bits: int, less: int = 0) -> Numbers:
    return Numbers(lambda: np.arange(2**bits) - less)


def negated(bits: int) -> Numbers:
    return Numbers(lambda: -np.arange(2.0**bits))


def signed(bits: int) -> Numbers:
    """Two's complement."""
    half = 2 ** (bits - 1)
    return Numbers(lambda: (np.arange(2**bits) + half) % 2**bits - half)


def listed(*values: float) -> Numbers:
    return Numbers(lambda: np.array(values, np.float32))


def _e4m3_magnitudes() -> Array:
    exponent, fraction = np.divmod(np.arange(128), 8)
    return np.ldexp(fraction / 8 + (exponent > 0), np.maximum(exponent, 1) - 7)


def _e4m3() -> Array:
    magnitudes = np.append(_e4m3_magnitudes()[:-1], np.nan)
    return np.concatenate((magnitudes, -magnitudes))


def _unsigned_e4m3() -> Array:
    """As GGUF reads it: the top bit is ignored, and the byte for NaN is 0."""
    magnitudes = _e4m3_magnitudes()
    return np.concatenate((magnitudes[:-1], [0.0], magnitudes))


FLOAT16 = Numbers(lambda: np.arange(2**16, dtype=np.uint16).view(np.float16))
E2M1 = listed(0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6)
E4M3 = Numbers(_e4m3)
UNSIGNED_E4M3 = Numbers(_unsigned_e4m3, reserved=range(127, 256))
E8M0 = Numbers(lambda: np.ldexp(1.0, np.arange(256) - 127), reserved=[255])


class Piece(NamedTuple):
    """`width` bits of each item of a field. Item i has them in byte `places[i]` of the block, from bit `shifts[i]`."""

    places: Sequence[int]
    shifts: Sequence[int]
    width: int


def runs(start: int, size: int, width: int, run: int = 1) -> Piece:
    """`size` bytes from `start` on, in runs of `run` bytes. A run holds its first items in the lowest `width` bits of
    each of its bytes, then as many in the next bits, and so on."""
    order = [
        (first + byte, shift)
        for first in range(start, start + size, run)
        for shift in range(0, 8, width)
        for byte in range(run)
    ]
    return Piece([place for place, _ in order], [shift for _, shift in order], width)


class Field(NamedTuple):
    """Some numbers of a block. The pieces of each go from its lowest bits up."""

    numbers: Numbers
    pieces: Sequence[Piece]

    @property
    def items(self) -> int:
        """In one block."""
        return len(self.pieces[0].places)


def float16_at(place: int) -> Field:
    return Field(FLOAT16, [runs(place, 1, 8), runs(place + 1, 1, 8)])
