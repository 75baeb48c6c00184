"""Builders, and the tables that hold them."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from acl_validate.backends.onnx import schemas
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.registry import find_signature

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Builder:
    """One way to write an operator as nodes.

    `function` takes the graph and then what a kernel would, by name, with a `Value` for each array. It returns a
    `Value`, or a tuple of them.
    """

    op: str
    name: str
    function: Callable[..., Any]
    dtypes: Sequence[str] | None = None  # all of the operator's, if None
    node: str | None = None  # only the types that this node has in the operator set are offered
    since: int = schemas.OLDEST_OPSET
    opset: int | None = None  # the operator set of its models, if not the backend's
    check: Callable[..., None] | None = None  # takes some of the same arguments, and may raise Unsupported
    options: Mapping[str, Any] = field(default_factory=dict)  # the rest of `Backend.kernel`'s

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    def dtypes_in(self, opset: int) -> list[str]:
        opset = self.opset or opset
        if opset < self.since:
            return []
        dtypes = find_signature(self.op).dtypes if self.dtypes is None else self.dtypes
        return [name for name in dtypes if not self.node or schemas.works_in(self.node, opset, DTYPES[name].storage)]

    def build(self, graph: Graph, arguments: Mapping[str, Any]) -> tuple[Value, ...]:
        """Add the nodes. An optional input that is not among the arguments is absent."""
        named = {parameter.name: arguments.get(parameter.name) for parameter in self.parameters}
        if self.check is not None:
            call_by_name(self.check, named)
        outputs = self.function(graph, **named)
        return outputs if isinstance(outputs, tuple) else (outputs,)


class Table:
    """The builders that the modules of a package define. A vendor's table adds to a `base`, and overrides it."""

    def __init__(self, package: str, base: "Table | None" = None) -> None:
        self._package, self._base = package, base
        self._builders: list[Builder] = []
        self.replaced: set[tuple[str, str]] = set()  # the operator and name of each of the base's that gives way

    def builders(self) -> list[Builder]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return self._builders

    def builder(
        self,
        op: str,
        *,
        name: str | None = None,
        dtypes: Sequence[str] | None = None,
        node: str | None = None,
        since: int = schemas.OLDEST_OPSET,
        opset: int | None = None,
        replaces: bool = False,
        **options: Any,
    ) -> Callable[[Function], Function]:
        """Register a function as a builder. With `replaces`, the base's builder of that name gives way to it."""

        def register(function: Function) -> Function:
            self._builders.append(Builder(op, name or op, function, dtypes, node, since, opset, None, options))
            if replaces:
                self.remove(op, name)
            return function

        return register

    def limit(
        self,
        op: str,
        *,
        name: str | None = None,
        renamed: str | None = None,
        dtypes: Sequence[str],
        opset: int | None = None,
        check: Callable[..., None] | None = None,
        **options: Any,
    ) -> None:
        """Use the base's builder with these declarations in place of its own. Several limits give several kernels."""
        assert self._base is not None, "only a vendor's table has limits"
        base = next(found for found in self._base.builders() if (found.op, found.name) == (op, name or op))
        only = {**base.options.get("only", {}), **options.get("only", {})}
        options = {**base.options, **options, "only": only}
        changed = replace(base, name=renamed or base.name, dtypes=dtypes, node=None, opset=opset, check=check)
        self._builders.append(replace(changed, options=options))
        self.remove(op, name)

    def remove(self, op: str, name: str | None = None) -> None:
        """Leave out one of the base's builders."""
        self.replaced.add((op, name or op))


def refuse_if(condition: object, reason: str) -> None:
    if condition:
        raise Unsupported(reason)
