"""The kernels, as functions that take a `Graph` and then a kernel's usual parameters."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from acl_validate.backends.backend import Function
from acl_validate.backends.ggml import kernels

SINGLE, HALVES = ("float32",), ("float32", "float16")
FLOATS = (*HALVES, "bfloat16")
RANKS = {"rank": (1, 2, 3, 4)}


class Row(NamedTuple):
    op: str
    function: Callable[..., Any]
    options: Mapping[str, Any]


_rows: list[Row] = []


def implements(op: str, **options: Any) -> Callable[[Function], Function]:
    """`options` are those of `Backend.kernel`."""

    def add(function: Function) -> Function:
        _rows.append(Row(op, function, options))
        return function

    return add


def rows() -> list[Row]:
    for module in pkgutil.iter_modules(kernels.__path__):
        importlib.import_module(f"{kernels.__name__}.{module.name}")
    return sorted(_rows, key=lambda row: row.function.__module__)
