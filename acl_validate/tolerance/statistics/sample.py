"""The part of an output that the gain and direction checks look at."""

import math
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.elements import Output
from acl_validate.tolerance.expected import Expected, Rows

_MOST_ELEMENTS = 16384
_MOST_ROWS = 512
_WIDEST = 128  # an element whose bound is more roundings than this is mostly cancellation, and shows no trend


class Sample(NamedTuple):
    """`got` and `value` are (rows, length), and 0 where an element is left out. No two rows are alike."""

    got: Array
    value: Array
    shared: Array  # of each row: `Rows.shared`
    own: float = math.inf  # `Rows.own`


def elements(output: Output, expected: Expected) -> Sample:
    """Evenly spread elements with a narrow bound, each as a row of its own."""
    size = output.flat.size
    where = np.arange(min(size, _MOST_ELEMENTS)) * size // min(size, _MOST_ELEMENTS)
    got, value = output.flat[where].astype(np.float64), output.each(expected.value, where)
    dtype = output.encoding.dtype
    usable = np.isfinite(got) & (np.abs(value) > dtype.tiny / dtype.u) & (np.abs(value) < dtype.max)
    if expected.rows is None:
        usable &= output.part(expected.error, where) <= _WIDEST * dtype.u * np.abs(value)
    if expected.unchecked is not None:
        usable &= ~output.part(expected.unchecked, where)
    # Equal values most likely come from equal inputs, whose errors are the same and so count once.
    distinct = _first_of_each(value[usable])
    return Sample(got[usable][distinct, None], value[usable][distinct, None], np.full(len(distinct), expected.shared))


def _first_of_each(values: Array) -> Array:
    """The positions that np.unique gives, without its stable sort, which takes several times as long."""
    order = np.argsort(values)
    return np.minimum.reduceat(order, np.flatnonzero(np.diff(values[order], prepend=-np.inf)))


def rows(output: Output, expected: Expected, layout: Rows) -> Sample:
    """Groups of elements whose errors are independent of each other's."""

    def first_rows(array: Array) -> Array:
        return layout.arrange(np.broadcast_to(array, output.shape))[:_MOST_ROWS]

    got, value = first_rows(output.flat.reshape(output.shape)).astype(np.float64), first_rows(expected.value)
    usable = np.isfinite(got) & np.isfinite(value) & (np.abs(value) > output.encoding.dtype.tiny)
    if expected.unchecked is not None:
        usable &= ~first_rows(expected.unchecked)
    got, value = np.where(usable, got, 0.0), np.where(usable, value, 0.0)
    shared = np.broadcast_to(np.ravel(layout.shared)[:_MOST_ROWS], len(value))
    # Weighted by position, since normalised rows all have the same sum of squares.
    fingerprints, distinct = np.unique(np.abs(value) @ np.arange(1.0, value.shape[1] + 1), return_index=True)
    distinct = distinct[fingerprints > 0]
    return Sample(got[distinct], value[distinct], shared[distinct], layout.own)
