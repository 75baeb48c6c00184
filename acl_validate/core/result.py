"""What a run records of each case. These are the lines of results.jsonl and findings.jsonl, format 1."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Self

FORMAT = 1

FAILURES = ("fail", "crash", "timeout", "error")
STATUSES = ("pass", *FAILURES, "unsupported", "unchecked", "known", "internal")
KINDS = ("values", "shape", "memory")

_ALWAYS_WRITTEN = frozenset(("id", "kernel_name", "op", "dtype", "layout", "attrs", "status", "message", "margin"))


@dataclass(slots=True)
class Result:
    """The verdict on one case for one kernel. `(id, kernel_name)` is its key."""

    id: str
    kernel_name: str
    op: str
    dtype: str
    layout: str
    attrs: Mapping[str, Any]
    status: str
    message: str = ""
    margin: float | None = None  # the worst error over the allowed error
    shapes: Mapping[str, Any] | None = None  # of the inputs, channel-first
    data: str | None = None
    label: str | None = None
    size: int | None = None  # elements in all inputs and outputs together
    unchecked: int | None = None  # output elements that have no agreed value
    tolerance: str | None = None  # an explicit policy that replaced the derived bound
    kind: str | None = None  # of a `fail`: one of KINDS
    cause: str | None = None  # a short phrase, the same for failures that seem to share a cause
    notes: list[str] | None = None  # the explanation, a sentence each
    heatmap: dict[str, Any] | None = None  # {"rows": caption, "columns": caption, "cells": [[percent wrong]]}
    values: str | None = None  # inputs, expected and actual, printed, when they fit on a screen
    repeatable: bool | None = None  # whether it fails in a fresh process; None if not tried
    actual_status: str | None = None  # of a `known`
    reason: str | None = None  # of a `known`
    known: list[int] | None = None  # of a `known`: the matching entries, as positions in Header.known
    covered: list[int] | None = None  # of a `pass`: the entries whose conditions on the case also hold, likewise
    wrong: dict[str, Any] | None = None  # of wrong values: {"share": 0..1, "expected": [class], "got": [class]}
    diagnosis: dict[str, Any] | None = None  # what the notes say, as facts that a program can compare
    host: str | None = None  # the gateway that ran it, if not this machine
    let_through: float | None = None  # of a `pass` under a declared shortcut: the error that needed it, over the value
    repro_args: list[str] | None = None  # in place of the header's, in a run of several backends; they name the kernel

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.kernel_name

    @property
    def failed(self) -> bool:
        return self.status in FAILURES

    def to_json(self) -> dict[str, Any]:
        pairs = zip(_RESULT_FIELDS, _values_of(self))
        return {name: value for name, value in pairs if value is not None or name in _ALWAYS_WRITTEN}

    @classmethod
    def from_json(cls, line: Mapping[str, Any]) -> Self:
        """Fields that this version does not know are passed over, so a format can grow."""
        if line.keys() <= _KNOWN_FIELDS:
            return cls(**line)
        return cls(**{name: line[name] for name in _RESULT_FIELDS if name in line})


_RESULT_FIELDS = tuple(f.name for f in fields(Result))
_KNOWN_FIELDS, _values_of = frozenset(_RESULT_FIELDS), attrgetter(*_RESULT_FIELDS)


@dataclass(frozen=True)
class Finding:
    """The closer look at one failure of a group: `origin` is its id, `result` the smallest case that fails alike."""

    origin: str
    result: Result

    def to_json(self) -> dict[str, Any]:
        return {"origin": self.origin, "result": self.result.to_json()}
