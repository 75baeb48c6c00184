"""What an adapter may ask about the call that is under way, beyond its kernel's arguments."""

from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from types import MappingProxyType
from typing import Any

_request: ContextVar[Mapping[str, Any]] = ContextVar("request", default=MappingProxyType({}))


def begin_call(request: Mapping[str, Any]) -> None:
    _request.set(request)


def thread_count() -> int:
    """One of the counts of `--threads`, or 1 without that flag."""
    return _request.get().get("threads", 1)


def constants() -> frozenset[str]:
    """The names of the inputs that a real model would hold as constants, such as weights."""
    return frozenset(_request.get().get("constants", ()))


def output_shapes() -> list[tuple[int, ...]]:
    """The shape that each output should have, for a model format that states them."""
    return [tuple(item["shape"]) for item in _request.get().get("outputs", ())]


def export_folder() -> Path | None:
    """Where `repro --export` wants the parts of a reproducer. None in any other call."""
    folder = _request.get().get("export")
    return None if folder is None else Path(folder)
