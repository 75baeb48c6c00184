"""Arrays for Python kernels that show afterwards what was written where."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array

_GUARD = 256
_FILL = b"\xff"  # NaN in every float type, so a value read from a guard band spoils the result


class Guarded:
    """An array between two guard bands. With `view` above 0 it is not contiguous, and the gaps are guarded too."""

    def __init__(self, shape: Sequence[int], dtype: np.dtype[Any], view: int = 0, fill: bytes = _FILL) -> None:
        style = (view - 1) % 3 if view and shape else None
        base = list(shape)
        if style == 0:  # every other element of each row
            base[-1] *= 2
        elif style == 1:  # a window of a larger tensor
            base = [size + 1 for size in shape]
        elif style == 2:  # column-major
            base.reverse()
        self._bytes = bytearray(fill) * (math.prod(base) * dtype.itemsize + 2 * _GUARD)
        array: Array = np.ndarray(base, dtype, self._bytes, _GUARD)
        if style == 0:
            array = array[..., 1::2]
        elif style == 1:
            array = array[(slice(1, None),) * len(shape)]
        elif style == 2:
            array = array.T
        self.array = array
        self._before = b""

    def remember(self) -> None:
        self._before = bytes(self._bytes)

    def changed(self) -> bool:
        return self._bytes != self._before

    def trespass(self) -> str | None:
        """Where a guard band was written to since `remember`, if anywhere."""
        if self._bytes[-_GUARD:] != self._before[-_GUARD:]:
            return "past its end"
        return "before its start" if self._bytes[:_GUARD] != self._before[:_GUARD] else None
