"""What a run records about itself."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from fnmatch import fnmatchcase
from typing import Any, Self

from acl_validate.core.models import ModelNodes
from acl_validate.core.result import FORMAT

_MOST_NAMES = 10
# The first release had none of these. They are written only where they hold something.
_ADDED = ("code", "code_files", "gaps", "too_costly", "too_costly_here", "families", "models")


@dataclass(frozen=True)
class Gap:
    """Something that a run was asked for and gave no verdict on: a flag's value, some cases, or nodes of a model."""

    subject: str
    reason: str
    names: Sequence[str] = ()  # of the cases or nodes
    harmless: bool = False  # there is nothing in it to validate, as in an Identity node
    has_results: bool = False  # its cases are among the run's results

    def __str__(self) -> str:
        names = list(self.names[:_MOST_NAMES])
        if len(self.names) > _MOST_NAMES:
            names.append(f"and {len(self.names) - _MOST_NAMES:,} more")
        return f"{self.subject}: {self.reason}" + (f" ({', '.join(names)})" if names else "")


def flags_without(
    met: Collection[tuple[str, str, str]], globs: Sequence[str], dtypes: Sequence[str], layouts: Sequence[str]
) -> list[str]:
    """The flags, as they are typed, that select none of the (operator, dtype, layout) in `met`."""
    return [
        *(f"--op {glob}" for glob in globs if not any(fnmatchcase(op, glob) for op, _, _ in met)),
        *(f"--dtype {wanted}" for wanted in dtypes if not any(dtype == wanted for _, dtype, _ in met)),
        *(f"--layout {wanted}" for wanted in layouts if not any(layout == wanted for _, _, layout in met)),
    ]


@dataclass(frozen=True)
class Header:
    """The first line of results.jsonl."""

    versions: dict[str, str]  # of acl_validate, python and numpy
    platform: str  # such as "linux-x86_64"
    started: str  # ISO 8601, UTC
    seed: int
    selection: dict[str, Any]  # mode, op, dtype, layout, negative, cases, model, ops: what was asked for
    backend: dict[str, Any]  # the manifest: name, version, target, nan, kernels
    repro_args: list[str]  # what follows `acl-validate repro ID` to rerun a case of this run
    planned: int | None  # how many cases this folder holds once the run has finished; None until all are drawn
    plan: str  # a digest of the whole plan, the same in every shard
    shard: list[int] | None = None  # [I, N]
    filtered: bool = False  # whether anything narrowed or replaced the stock suite
    known: list[dict[str, Any]] = field(default_factory=list)  # entries in force, each with "source"
    catalog: dict[str, list[str]] = field(default_factory=dict)  # the selected operators and their dtypes
    families: dict[str, str] = field(default_factory=dict)  # of those operators that have one
    code: str | None = None  # a digest of the code under test
    code_files: list[str] = field(default_factory=list)  # what went into it, each as "DIGEST NAME"
    gaps: list[Gap] = field(default_factory=list)  # those that the plan shows
    too_costly: int = 0  # the cases that --max-cost left out, in all shards together
    too_costly_here: int = 0  # in its place, from a shard that drew only its own cases
    models: list[ModelNodes] = field(default_factory=list)  # the same in every shard

    @property
    def stock(self) -> bool:
        """Whether the cases are the stock suite's, and not the user's own or those that failed last."""
        return not any(map(self.selection.get, ("cases", "model", "tests", "last_failed")))

    def named(self, flag: str) -> list[str]:
        """The values that --op, --dtype or --layout was given."""
        values = self.selection.get(flag)
        return [str(value) for value in values] if isinstance(values, list) else []

    def code_changes(self, other: "Header") -> str | None:
        """What differs in the code under test. None if nothing does, or if either run was stored without a digest."""
        if self.code is None or other.code is None or self.code == other.code:
            return None
        names = sorted({entry.partition(" ")[2] for entry in set(self.code_files) ^ set(other.code_files)})
        return ", ".join(names[:_MOST_NAMES]) or "the digest"

    def to_json(self) -> dict[str, Any]:
        line = {"format": FORMAT, **asdict(self)}
        return {name: value for name, value in line.items() if value or name not in _ADDED}

    @classmethod
    def from_json(cls, line: Mapping[str, Any]) -> Self:
        values = _fields_in(line, cls)
        values["gaps"] = [Gap(**_fields_in(gap, Gap)) for gap in line.get("gaps", ())]
        values["models"] = [ModelNodes(**_fields_in(model, ModelNodes)) for model in line.get("models", ())]
        return cls(**values)


def _fields_in(line: Mapping[str, Any], record: type) -> dict[str, Any]:
    """Fields that this version does not know are passed over, so the format can grow."""
    return {f.name: line[f.name] for f in fields(record) if f.name in line}
