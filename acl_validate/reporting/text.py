"""Users' text, made safe to print."""

import re
import shlex
from collections.abc import Iterable

# Control characters, halves of surrogate pairs, marks that reorder a line, and what XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: object) -> str:
    """Characters that would act on a terminal or break a file are spelt out, as \\x1b and \\n."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def lines_of(text: object) -> list[str]:
    return [one_line(line.expandtabs(4)) for line in re.split(r"\r?\n", str(text).rstrip("\r\n"))]


def printable(text: object) -> str:
    """Like `one_line`, but line breaks stay."""
    return "\n".join(lines_of(text))


def command_line(words: Iterable[str]) -> str:
    """One line that a shell splits back into these words."""
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    if not _UNPRINTABLE.search(word):
        return shlex.quote(word)
    try:
        raw = word.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raw = word.encode(errors="surrogatepass")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"\\'" else f"\\{b:03o}" for b in raw) + "'"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def value_text(value: object) -> str:
    """An attribute's value, much as an id spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        nested = any(isinstance(item, list | tuple) for item in value)
        if nested:
            return "x".join(",".join(map(str, item)) if isinstance(item, list | tuple) else str(item) for item in value)
        return ("x" if all(isinstance(item, int) for item in value) else ",").join(map(str, value)) or "none"
    return str(value)
