"""What the shortcuts that kernels declare have let through."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from acl_validate.core.facts import LARGE_ERROR
from acl_validate.core.header import Header
from acl_validate.core.result import Result
from acl_validate.reporting.text import counted

TOO_WIDE = "wide enough to hide a bug"

_SHORTCUTS = ("accumulate", "input_precision", "algorithm", "summation", "ulps", "requantize", "flush")
_ANY_SIZE = 1e6  # times the value


@dataclass
class _Use:
    declared: str
    passes: int = 0
    needed: int = 0
    largest: float = 0.0

    def __str__(self) -> str:
        text = f"{self.declared}: {self.needed:,} of {counted(self.passes, 'pass', 'passes')} needed it"
        if not self.needed:
            return text
        size = "of any size" if self.largest > _ANY_SIZE else f"{100 * self.largest:.3g}% of the value"
        warning = f", which is {TOO_WIDE}" if self.largest > LARGE_ERROR else ""
        return f"{text}; the largest error let through is {size}{warning}"


class ShortcutTally:
    """Takes the results of a run, one at a time."""

    def __init__(self) -> None:
        self._uses: dict[tuple[str, str, str], _Use] = {}

    def add(self, result: Result, header: Header, count: int = 1) -> None:
        if result.status != "pass" or result.let_through is None:
            return
        key = result.op, result.kernel_name, result.dtype
        if key not in self._uses:
            self._uses[key] = _Use(_declared(result, header))
        use = self._uses[key]
        use.passes += count
        use.needed += count * (result.let_through > 0)
        use.largest = max(use.largest, result.let_through)

    def lines(self) -> Iterator[str]:
        for (op, kernel_name, dtype), use in sorted(self._uses.items()):
            name = op if kernel_name == op else f"{op} [{kernel_name}]"
            yield f"{name} ({dtype}) {use}"


def _declared(result: Result, header: Header) -> str:
    """The shortcuts of the result's kernel, as they are written in Python."""

    def is_its_kernel(entry: Mapping[str, Any]) -> bool:
        name = entry.get("name", entry["op"])
        return (entry["op"], name) == (result.op, result.kernel_name) and result.dtype in entry["dtypes"]

    entries = filter(is_its_kernel, header.backend.get("kernels", []))
    options = (f"{option}={entry[option]!r}" for entry in entries for option in _SHORTCUTS if option in entry)
    return ", ".join(dict.fromkeys(options)).replace("'", '"')
