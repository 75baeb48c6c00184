"""The real inputs of a model: reading them from NumPy's files, and checking them against what the model takes."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, SMALL_FLOATS, Array
from acl_validate.core.errors import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.fixtures.inputs.captures import read_arrays

ANY_SIZE = "?"


class Wanted(NamedTuple):
    """An input of a model. A size is a number, a name or ANY_SIZE, and a shape of None allows any."""

    name: str
    dtype: str
    shape: tuple[int | str, ...] | None
    optional: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.dtype}{'' if self.shape is None else ' ' + _listed(self.shape)})"


def read_feed(path: Path, wanted: Sequence[Wanted], limits: Limits = DEFAULT_LIMITS) -> dict[str, Array]:
    """An .npz file with an array for each input, or an .npy file for a model that has only one."""
    arrays = read_arrays(path, limits)
    required = [item.name for item in wanted if not item.optional]
    # np.save names no array, and np.savez calls one that it is given without a name arr_0.
    if list(arrays) in ([""], ["arr_0"]) and len(required) == 1:
        return {required[0]: arrays.popitem()[1]}
    if "" in arrays:
        raise UsageError(f"it holds one array, but the model takes {_all(wanted)}; save them by name with np.savez")
    return arrays


def fitted(feed: Mapping[str, Array], wanted: Sequence[Wanted]) -> tuple[dict[str, Array], dict[str, int]]:
    """The feed's arrays, and the size of each named dimension. One UsageError names all that is wrong."""
    names = [item.name for item in wanted]
    problems = [f"{item.name} is missing" for item in wanted if item.name not in feed and not item.optional]
    problems += [f"{name!r} is not an input" for name in feed if name not in names]
    arrays: dict[str, Array] = {}
    sizes: dict[str, tuple[int, str]] = {}  # of each named dimension, with the input that set it
    for item in wanted:
        if item.name in feed:
            arrays[item.name] = _native(np.asarray(feed[item.name]), item.dtype)
            problems += _misfits(arrays[item.name], item, sizes)
    if problems:
        raise UsageError(f"{'; '.join(problems)}. The model takes {_all(wanted)}")
    return arrays, {name: size for name, (size, _) in sizes.items()}


def _native(array: Array, dtype: str) -> Array:
    """np.save writes bfloat16 and the 8-bit floats as bare bytes, and keeps another machine's byte order."""
    if array.dtype.kind == "V" and dtype in SMALL_FLOATS and array.itemsize == DTYPES[dtype].storage.itemsize:
        return array.view(DTYPES[dtype].storage) if array.dtype.name.startswith("void") else array
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _misfits(array: Array, item: Wanted, sizes: dict[str, tuple[int, str]]) -> Iterator[str]:
    dtype = "string" if array.dtype.kind in "OU" else array.dtype.name
    if dtype != item.dtype:
        yield f"{item.name} is {dtype}, not {item.dtype}"
    if item.shape is None:
        return
    pairs = list(zip(array.shape, item.shape))
    if array.ndim != len(item.shape) or any(isinstance(size, int) and found != size for found, size in pairs):
        yield f"{item.name} has shape {_listed(array.shape)}, not {_listed(item.shape)}"
        return
    for found, size in pairs:
        if isinstance(size, str) and size != ANY_SIZE:
            earlier, setter = sizes.setdefault(size, (found, item.name))
            if found != earlier:
                yield f"{size} is {earlier} in {setter}, but {found} in {item.name}"


def _listed(shape: Sequence[int | str]) -> str:
    return f"[{', '.join(map(str, shape))}]"


def _all(wanted: Sequence[Wanted]) -> str:
    return ", ".join(str(item) for item in wanted if not item.optional) or "no inputs"
