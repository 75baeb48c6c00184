"""Arrays kept in a temporary file, so that memory holds only those in use."""

import tempfile
from collections.abc import Callable
from typing import Self, TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array

Shelved: TypeAlias = Callable[[], Array]

_SMALL = 4096  # bytes; an array of up to this size stays in memory


class Shelf:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._end = 0

    def put(self, array: Array) -> Shelved:
        """Returns a function that reads the array back."""
        if array.nbytes <= _SMALL:
            kept = array.copy()  # a view would keep all of its base alive
            return lambda: kept
        start, size, shape, dtype = self._end, array.nbytes, array.shape, array.dtype
        self._file.seek(start)
        self._end += self._file.write(array.tobytes())

        def read() -> Array:
            self._file.seek(start)
            return np.frombuffer(self._file.read(size), dtype).reshape(shape)

        return read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
