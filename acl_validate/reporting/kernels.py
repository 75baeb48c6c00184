"""Kernels that a run did not validate, though none of their cases may have failed."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from acl_validate.core.header import Header
from acl_validate.core.result import Result
from acl_validate.reporting.text import counted

NOT_RUN = "not run"  # the `cause` of an unchecked case whose kernel had been stopped

# Even a constant is the right answer to a few cases. One pass to this many known failures is taken for such luck.
_KNOWN_PER_LUCKY_PASS = 20


class NotValidated(NamedTuple):
    op: str
    kernel_name: str
    dtypes: Sequence[str]
    reason: str
    fails: bool = False  # whether this alone fails the run

    def __str__(self) -> str:
        name = self.op if self.kernel_name == self.op else f"{self.op} [{self.kernel_name}]"
        return f"{name} ({', '.join(self.dtypes)}): {self.reason}"


class _Place(NamedTuple):
    op: str
    kernel_name: str
    dtype: str
    layout: str


class KernelTally:
    """Takes the results of a run, one at a time."""

    def __init__(self) -> None:
        self._counts: defaultdict[_Place, Counter[str]] = defaultdict(Counter)
        self.stopped: str | None = None  # why some kernel's cases were ended early

    def add(self, result: Result, header: Header, count: int = 1) -> None:
        counts = self._counts[_Place(result.op, result.kernel_name, result.dtype, result.layout)]
        if result.status == "unchecked" and result.cause == NOT_RUN:
            counts[NOT_RUN] += 1
            self.stopped = result.message
        elif "+invalid" not in (result.data or ""):  # refusing nonsense shows nothing of what a kernel computes
            counts[result.status] += count
            if result.status == "pass" and not _would_be_excused(result, header):
                counts["unaided pass"] += count

    def not_validated(self, header: Header, *, whole: bool) -> list[NotValidated]:
        """`whole` says that every planned case of every shard has been added."""
        declarations = header.backend.get("kernels", [])
        places: defaultdict[int, list[_Place]] = defaultdict(list)
        namesakes: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for position, declaration in enumerate(declarations):
            namesakes[declaration["op"], str(declaration.get("name", declaration["op"]))].append(position)
        for place in sorted(self._counts):
            if positions := namesakes.get(place[:2]):
                places[max(positions, key=lambda position: _fit(declarations[position], place))].append(place)
        found = []
        for position, own in places.items():
            counts = sum((self._counts[place] for place in own), Counter[str]())
            if reason := self._reason(counts, header, whole):
                refused = _refused_all(counts) and _had_its_whole_suite(declarations[position], header)
                dtypes = list(dict.fromkeys(place.dtype for place in own))
                if refused and header.backend.get("settings"):  # made by a function, which offers every operator
                    reason += f'; backend.declare("{own[0].op}", dtypes=[]) leaves it out'
                fails = refused or bool(counts[NOT_RUN])
                found.append(NotValidated(own[0].op, own[0].kernel_name, dtypes, reason, fails))
        return found

    def _reason(self, counts: Counter[str], header: Header, whole: bool) -> str | None:
        if counts[NOT_RUN]:
            return f"{counted(counts[NOT_RUN], 'case was', 'cases were')} {self.stopped}"
        if _wholly_excused(counts):
            passes = f"only {counts['pass']:,} passed" if counts["pass"] else "none passed"
            return f"{counted(counts['known'], 'case is a known failure', 'cases are known failures')}, and {passes}"
        # Another shard may hold its verdicts, and the user's own cases are named one by one.
        if not whole or not header.stock:
            return None
        if _refused_all(counts):
            return f"it refused every stock case ({counts['unsupported']:,})"
        if counts and counts.keys() <= {"unsupported", "unchecked"}:
            return "every case was unsupported or unchecked"
        return None


def _would_be_excused(result: Result, header: Header) -> bool:
    """Whether a wrong answer to this passing case would have been a known failure."""
    entries = [header.known[position] for position in result.covered or () if 0 <= position < len(header.known)]
    return any("fail" in str(entry.get("status", "fail")) for entry in entries)


def _wholly_excused(counts: Counter[str]) -> bool:
    """A pass that could not have failed the run shows something only where such passes are the rule."""
    if counts["unaided pass"]:
        return counts["pass"] * _KNOWN_PER_LUCKY_PASS <= counts["known"]
    return counts["pass"] < counts["known"]


def _refused_all(counts: Counter[str]) -> bool:
    return counts.keys() == {"unsupported"}


def _had_its_whole_suite(declaration: Mapping[str, Any], header: Header) -> bool:
    """A right kernel may refuse all of one dtype or layout, so --dtype and --layout must have left it whole."""
    for flag, declared in (("dtype", declaration["dtypes"]), ("layout", declaration.get("layouts", []))):
        named = header.named(flag)
        if named and any(value not in named for value in declared):
            return False
    return True


def _fit(declaration: Mapping[str, Any], place: _Place) -> tuple[bool, bool]:
    """Kernels that share a name differ in their dtypes or layouts."""
    return place.dtype in declaration["dtypes"], place.layout in declaration.get("layouts", [])
