"""Arrays for Python kernels that show afterwards what was written where."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array

GUARD = 256  # bytes
_ALIGNMENT = 64
_FILL = b"\xff"  # NaN in every float type, so a value read from a guard band spoils the result


class Guarded:
    """An array between two guard bands. The gaps that its strides leave are guarded too.

    Strides count in elements, and so does `offset`: how far the first one lies past an aligned address.
    """

    def __init__(
        self,
        shape: Sequence[int],
        dtype: np.dtype[Any],
        strides: Sequence[int] | None = None,
        offset: int = 0,
        fill: bytes = _FILL,
    ) -> None:
        # There is room for every element, so that a kernel that ignores a stride of 0 reads guards and does not crash.
        room = math.prod(shape)
        if strides is not None:
            room = max(room, 1 + sum(stride * (length - 1) for stride, length in zip(strides, shape)))
            strides = [stride * dtype.itemsize for stride in strides]
        self._bytes = bytearray(fill) * ((offset + room) * dtype.itemsize + 2 * GUARD + _ALIGNMENT)
        every_byte = np.frombuffer(self._bytes, np.uint8)
        aligned = -ctypes.addressof(ctypes.c_char.from_buffer(self._bytes)) % _ALIGNMENT
        self._start = aligned + GUARD + offset * dtype.itemsize
        self._end = self._start + room * dtype.itemsize
        self.offset = offset
        self.memory: Array = every_byte[aligned : self._end + GUARD]  # from one guard to the other
        self.array: Array = np.ndarray(shape, dtype, self._bytes, self._start, strides)
        self._before = b""

    def remember(self) -> None:
        self._before = bytes(self._bytes)

    def changed(self) -> bool:
        return self._bytes != self._before

    def trespass(self) -> str | None:
        """Where a guard band was written to since `remember`, if anywhere."""
        if self._bytes[self._end :] != self._before[self._end :]:
            return "past its end"
        return "before its start" if self._bytes[: self._start] != self._before[: self._start] else None
