"""Every operator as a function from torch tensors to torch tensors. Any number of backends are made from this table.

A function names its inputs and attributes as a kernel does, and may also name `device`. It always sees channel-first
tensors: in NHWC they are torch's channels-last views of the same memory.
"""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from acl_validate.backends.backend import Function
from acl_validate.core.dtypes import DTYPES, FLOATS, SIGNED

NUMBERS = (*FLOATS, *SIGNED, "uint8")  # torch does little in the wider unsigned types
CODES = ("qasymm8", "qasymm8_signed", "qsymm8")


class Row(NamedTuple):
    op: str
    function: Callable[..., Any]
    options: Mapping[str, Any]
    needs: frozenset[str]
    cuda: Mapping[str, Any]
    uses: Sequence[str]


_rows: list[Row] = []


def implements(
    op: str,
    *,
    needs: Sequence[str] = (),
    cuda: Mapping[str, Any] | None = None,
    uses: Sequence[str] = (),
    **options: Any,
) -> Callable[[Function], Function]:
    """Add a function to the table. `options` are those of `Backend.kernel`.

    - `needs`: what a backend must have to get it: a type of device, "eager" or "compiled", "torchvision".
    - `cuda`: the options that differ on that device.
    - `uses`: "cublas", "cudnn" or "cudnn_rnn", whose settings may lower the precision on that device.
    """
    if DTYPES[options["dtypes"][0]].kind == "quantized":
        needs = (*needs, "cpu", "eager")  # torch's quantised tensors are for the CPU, and cannot be traced

    def add(function: Function) -> Function:
        _rows.append(Row(op, function, options, frozenset(needs), cuda or {}, uses))
        return function

    return add


def rows() -> list[Row]:
    """In the order of their modules' names, whichever was imported first."""
    for module in pkgutil.iter_modules(importlib.import_module(__package__).__path__):
        importlib.import_module(f"{__package__}.{module.name}")
    return sorted(_rows, key=lambda row: row.function.__module__)
