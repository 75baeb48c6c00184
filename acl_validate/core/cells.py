"""Text in a CSV cell that a spreadsheet must not run as a formula."""

import re

_RISKY = re.compile(r"'*(\s*[=+@-]|[\t\r])")


def guarded(text: str) -> str:
    """A leading apostrophe marks a cell as text."""
    return f"'{text}" if _RISKY.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
