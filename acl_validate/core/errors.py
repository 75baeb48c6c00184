"""The exceptions that users meet."""

from collections.abc import Iterable


class UsageError(ValueError):
    """Bad arguments or input. The message names the cause; the command line prints it and exits with 2."""


class InvalidCase(UsageError):
    """Shapes and attributes that the operator's definition does not allow."""


class Unsupported(Exception):
    """Raised by a kernel for a case that it does not handle. The case is reported, and is never a pass."""


def require(condition: object, message: str) -> None:
    """Refuse a case unless `condition` holds."""
    if not condition:
        raise InvalidCase(message)


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the nearest one or else the whole short list."""
    import difflib

    names = {option.lower(): option for option in known}
    close = difflib.get_close_matches(str(name).lower(), names, n=1)
    if close:
        return f"unknown {what} {name!r}; did you mean {names[close[0]]!r}?"
    if 0 < len(names) <= 24:
        return f"unknown {what} {name!r}; choose from {', '.join(names.values())}"
    return f"unknown {what} {name!r}"
