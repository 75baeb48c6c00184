"""The exceptions that users meet."""

import os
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


def describe(error: BaseException) -> str:
    """An exception and the line that raised it: the user's own last one, if it came from inside a library."""
    import sysconfig
    import traceback

    ours = os.path.dirname(os.path.dirname(__file__))
    libraries = (ours + os.sep, sysconfig.get_path("stdlib") + os.sep, "/site-packages/", "/dist-packages/")
    frames = [f for f in traceback.extract_tb(error.__traceback__)[1:] if not f.filename.startswith("<")]
    frames = [frame for frame in frames if not any(path in frame.filename for path in libraries)] or frames
    place = f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""
    text = " ".join(str(error).split())[:1000]
    words = [text] if isinstance(error, UsageError) else [type(error).__name__, text]
    return ": ".join(filter(None, words)) + ("" if isinstance(error, SyntaxError) else place)
