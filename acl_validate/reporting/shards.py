"""Whether some folders make up one whole run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from acl_validate.core.header import Header
from acl_validate.reporting.text import counted

_MOST_NAMED = 20


@dataclass
class Part:
    """One folder of a run."""

    folder: Path
    header: Header
    found: int = 0  # results in it
    repeated: int = 0  # those of them that came before, here or in an earlier folder

    @property
    def shard(self) -> tuple[int, int]:
        index, total = self.header.shard or (1, 1)
        return index, total

    @property
    def name(self) -> str:
        return f"shard {self.shard[0]}/{self.shard[1]} ({self.folder})" if self.header.shard else str(self.folder)


def backend_title(header: Header) -> str:
    return f"{header.backend['name']} {header.backend.get('version') or ''}".strip()


def settings_text(header: Header) -> str:
    """How the runtime was set up."""
    return ", ".join(f"{name}: {value}" for name, value in header.backend.get("settings", {}).items())


def backend_text(header: Header) -> str:
    settings = settings_text(header)
    return f"{backend_title(header)} on {header.backend.get('target', 'cpu')}" + (f" ({settings})" if settings else "")


def selection_text(header: Header) -> str:
    chosen = sorted((name, value) for name, value in header.selection.items() if value)
    return " ".join(
        f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}" for name, value in chosen
    )


_PLANS = "plans (the kernels, case files or versions differ)"
_MUST_AGREE: dict[str, Callable[[Header], object]] = {
    "seeds": lambda header: header.seed,
    "backends": backend_text,
    "selections": selection_text,
    "shard counts": lambda header: (header.shard or (1, 1))[1],
    _PLANS: lambda header: header.plan,
}


def find_problems(parts: Sequence[Part], *, lone_shard: bool) -> list[str]:
    # A plan follows from the rest, so it is news only when they agree.
    problems = mixes(parts, [what for what in _MUST_AGREE if what != _PLANS]) or mixes(parts, [_PLANS])
    problems = problems or list(_other_code(parts)) or list(_repeats(parts))
    if not lone_shard and len({part.shard[1] for part in parts}) == 1:
        total, present = parts[0].shard[1], {part.shard[0] for part in parts}
        missing = islice((index for index in range(1, total + 1) if index not in present), _MOST_NAMED)
        problems += [f"shard {index}/{total} is missing" for index in missing]
        if total - len(present) > _MOST_NAMED:
            problems.append(
                f"{counted(total - len(present) - _MOST_NAMED, 'more shard is', 'more shards are')} missing"
            )
    for part in parts:
        if part.header.planned is None:
            problems.append(f"{part.name} is unfinished: it ends after {counted(part.found, 'case')}")
        elif part.found < part.header.planned:
            problems.append(f"{part.name} is unfinished: {part.found:,} of {counted(part.header.planned, 'case')}")
    return problems


def mixes(parts: Sequence[Part], topics: Sequence[str]) -> list[str]:
    """Where the folders disagree, of the topics in `_MUST_AGREE`."""
    found = []
    for what in topics:
        first: dict[object, Path] = {}
        for part in parts:
            first.setdefault(_MUST_AGREE[what](part.header), part.folder)
        if len(first) > 1:
            found.append(f"mixed {what}: " + "; ".join(f"{value} in {folder}" for value, folder in first.items()))
    return found


def _other_code(parts: Sequence[Part]) -> Iterator[str]:
    digested = [part for part in parts if part.header.code]
    for part in digested[1:]:
        if changes := part.header.code_changes(digested[0].header):
            yield f"mixed code under test: {digested[0].folder} and {part.folder} differ in {changes}"


def _repeats(parts: Sequence[Part]) -> Iterator[str]:
    first: dict[tuple[int, int], Part] = {}
    for part in parts:
        earlier = first.setdefault(part.shard, part)
        if earlier is not part:
            yield f"{earlier.name} is repeated in {part.folder}; each case is counted once"
        elif part.repeated:
            yield f"{part.name} has {counted(part.repeated, 'repeated case')}; each is counted once"
