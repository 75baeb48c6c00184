"""A bundled backend's operators, listed once, from which `make` builds a backend for any options."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from acl_validate.backends.backend import Backend, Function
from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError, unknown


class Row(NamedTuple):
    op: str
    function: Callable[..., Any]  # in the runtime's own terms: of its tensors, or of the nodes of a model
    options: Mapping[str, Any]  # for `Backend.kernel`
    traits: Mapping[str, Any]  # for the adapter

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)


class Table:
    """The rows that the modules of a package add. `traits` are the adapter's own options, with their defaults."""

    def __init__(self, package: str, **traits: Any) -> None:
        self._package, self._traits = package, traits
        self._rows: list[Row] = []

    def add(self, op: str, dtypes: Sequence[str] = ("float32",), **options: Any) -> Callable[[Function], Function]:
        traits = {name: options.pop(name, default) for name, default in self._traits.items()}

        def register(function: Function) -> Function:
            self._rows.append(Row(op, function, {"dtypes": dtypes, **options}, traits))
            return function

        return register

    def rows(self) -> list[Row]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return self._rows


class RowKernel:
    """A row as a kernel, which hands its arguments to `call`. It has the function's parameters, or else `names`."""

    def __init__(self, row: Row, call: Callable[[Row, dict[str, Any]], Any], names: Iterable[str] = ()) -> None:
        self.row, self._call = row, call
        names = dict.fromkeys(names or row.parameters)
        self.__signature__ = inspect.Signature([inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY) for n in names])

    def __call__(self, **arguments: Any) -> Any:
        return self._call(self.row, arguments)


def row_for(backend: Backend, case: Case) -> Row | None:
    """The first row whose kernel takes the case."""
    for declaration, kernel, _ in backend._kernels:
        if isinstance(kernel, RowKernel) and declaration.op == case.op and declaration.refusal(case) is None:
            return kernel.row
    return None


def split_tensors(arguments: Mapping[str, Any]) -> tuple[dict[str, Array], dict[str, Any]]:
    """A kernel's arrays, and its other arguments."""
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    return arrays, {name: value for name, value in arguments.items() if name not in arrays}


def check_options(backend: str, options: Sequence[str], known: Sequence[str]) -> None:
    for word in options:
        if word not in known:
            raise UsageError(f"backend {backend}: {unknown('option', word, known)}")


def unary(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with just the parameter that the operator has."""
    return lambda x: function(x)


def binary(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with just the two parameters that the operator has."""
    return lambda x, y: function(x, y)
