"""What an adapter may ask about the call that is under way, beyond its kernel's arguments."""

from collections.abc import Iterable
from contextvars import ContextVar

_count = ContextVar("threads", default=1)
_constants: ContextVar[frozenset[str]] = ContextVar("constants", default=frozenset())


def thread_count() -> int:
    """One of the counts of `--threads`, or 1 without that flag."""
    return _count.get()


def set_thread_count(count: int) -> None:
    _count.set(count)


def constants() -> frozenset[str]:
    """The names of the inputs that a real model would hold as constants, such as weights."""
    return _constants.get()


def set_constants(names: Iterable[str]) -> None:
    _constants.set(frozenset(names))
