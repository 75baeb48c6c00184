"""Reading and writing the fields of packed blocks, for any format."""

from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.signatures.formats.fields import Field
from acl_validate.signatures.formats.record import Format


def as_blocks(packed: Array, size: int) -> Array:
    """A view with an axis for the bytes of one block."""
    return packed.reshape(*packed.shape[:-1], packed.shape[-1] // size, size)


def read_patterns(blocks: Array, field: Field) -> Array:
    """The bits of each item, as (..., blocks, items)."""
    patterns, done = np.zeros((*blocks.shape[:-1], field.items), np.uint16), 0
    for places, shifts, width in field.pieces:
        bits = (blocks[..., places] >> np.array(shifts, np.uint8)) & np.uint8(2**width - 1)
        patterns |= bits.astype(np.uint16) << np.uint16(done)
        done += width
    return patterns


def write_patterns(blocks: Array, field: Field, patterns: Array) -> None:
    """The reverse of `read_patterns`. The other bits of the blocks stay as they are."""
    patterns = patterns.reshape(*blocks.shape[:-1], field.items).astype(np.int64)
    for places, shifts, width in field.pieces:
        mask = 2**width - 1
        for shift in set(shifts):
            items = np.flatnonzero(np.array(shifts) == shift)
            where = np.array(places)[items]
            others = blocks[..., where] & np.uint8(255 ^ (mask << shift))
            blocks[..., where] = others | ((patterns[..., items] & mask) << shift)
        patterns >>= width


class Unpacked(NamedTuple):
    """The factors of each weight. `codes` is (..., groups, length), and the others are the same for a whole group."""

    codes: Array
    zeros: Array
    scales: Array
    sub_scales: Array
    minimums: Array | None
    sub_minimums: Array
    usual_zero: int  # the format's own, which `zeros` replaces if there are zero points

    @property
    def steps(self) -> Array:
        """What one unit of a code is worth."""
        return np.asarray(self.scales * self.sub_scales)

    @property
    def shifts(self) -> Array:
        """What is added to the scaled codes."""
        return np.zeros(()) if self.minimums is None else self.minimums * self.sub_minimums

    def values(self) -> Array:
        """(..., K)."""
        values = self.codes - self.zeros
        values *= self.steps
        if self.minimums is not None:
            values += self.shifts
        return self.in_rows(values)

    def in_rows(self, grouped: Array) -> Array:
        """Something that broadcasts against `codes`, with an entry for each weight: (..., K)."""
        *rows, groups, length = self.codes.shape
        return np.broadcast_to(grouped, self.codes.shape).reshape(*rows, groups * length)


def unpack(format: Format, weights: Array, scales: Array | None = None, zero_points: Array | None = None) -> Unpacked:
    blocks, rows = as_blocks(weights, format.size), weights.shape[:-1]

    def read(field: Field, source: Array = blocks) -> Array:
        return np.asarray(field.numbers.table[read_patterns(source, field)]).reshape(*rows, -1)

    if format.scale is not None:
        scales = read(format.scale, blocks if scales is None else as_blocks(scales, 1))
    assert scales is not None
    sub_scales = np.ones(scales.shape) if format.sub_scales is None else read(format.sub_scales)
    groups = sub_scales.shape[-1]

    def for_each_group(numbers: Array) -> Array:
        return np.repeat(numbers.astype(np.float64), groups // numbers.shape[-1], axis=-1)[..., None]

    return Unpacked(
        codes=read(format.codes).reshape(*rows, groups, -1),
        zeros=np.asarray(float(format.zero)) if zero_points is None else for_each_group(zero_points),
        scales=for_each_group(scales),
        sub_scales=for_each_group(sub_scales),
        minimums=None if format.minimum is None else for_each_group(read(format.minimum)),
        sub_minimums=np.ones(()) if format.sub_minimums is None else for_each_group(read(format.sub_minimums)),
        usual_zero=format.zero,
    )
