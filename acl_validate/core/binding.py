"""Calling a function with just the arguments that it names."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def named_parameters(function: Callable[..., Any]) -> tuple[str, ...] | None:
    """The parameters that can be passed by name, or None if the function takes `**everything`."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return tuple(p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))


def call_by_name(function: Callable[..., T], available: Mapping[str, Any], *leading: Any) -> T:
    """Call `function(*leading, ...)` with those of `available` that its other parameters name."""
    names = named_parameters(function)
    if names is None:
        return function(*leading, **available)
    if leading:
        names = names[len(leading) - _positional_only(function) :]
    return function(*leading, **{name: available[name] for name in names if name in available})


@cache
def _positional_only(function: Callable[..., Any]) -> int:
    return sum(p.kind is p.POSITIONAL_ONLY for p in inspect.signature(function).parameters.values())
