"""What `Result.diagnosis` holds. A stored result may lack any of it, and what is malformed reads as absent."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from acl_validate.core.result import Result

_Record = TypeVar("_Record", "Advice", "Culprit")

ADVICE_FOR_ONE_CASE = "this case, taken alone, would pass with "
MATCHES = ("matches", "a stale result", "swapped inputs")  # how causes begin that name another question
LARGE_ERROR = 0.1  # as a share of the value
_MOST_ADVICE = 3


class Data(IntEnum):
    """How unusual the values behind a failure are. A failure on plainer data matters more."""

    ORDINARY = 0
    EXTREME = 1  # the ends of a type's range
    NOT_FINITE = 2


class Advice(NamedTuple):
    """A declaration under which a case would pass, and its cost."""

    option: str
    value: Any
    share: float  # the largest error that it admits, over the size of the value
    admits: str  # the same in words

    def __str__(self) -> str:
        value = f'"{self.value}"' if isinstance(self.value, str) else self.value
        warning = "; that is wide enough to hide a bug" if self.share > LARGE_ERROR else ""
        return f"{self.option}={value} declared, which admits {self.admits}{warning}"

    @property
    def key(self) -> tuple[str, str]:
        """Any count of ulps is the same advice, since the largest covers the others."""
        return self.option, "" if self.option == "ulps" else str(self.value)


class Culprit(NamedTuple):
    """An earlier call in the same process, without which a case passes."""

    id: str
    op: str
    kernel_name: str


def record(result: Result, **facts: Any) -> None:
    result.diagnosis = (result.diagnosis or {}) | facts


def as_json(records: Iterable[Advice | Culprit]) -> list[dict[str, Any]]:
    return [item._asdict() for item in records]


def data_of(result: Result) -> Data:
    """The name of the pattern decides, unless the inputs were looked at."""
    named = data_named(result.data)
    if not (result.diagnosis or {}).get("finite", named != Data.NOT_FINITE):
        return Data.NOT_FINITE
    return Data.ORDINARY if named == Data.NOT_FINITE else named


@lru_cache(1024)
def data_named(data: str | None) -> Data:
    pattern = (data or "").partition("+")[0]
    if not {"nan", "inf"}.isdisjoint(pattern.split("_")):
        return Data.NOT_FINITE
    return Data.EXTREME if pattern in ("extremes", "lowest", "limits", "range_ends") else Data.ORDINARY


def advice_of(result: Result) -> list[Advice]:
    """The narrowest first."""
    found = _records(result, "advice", Advice, (str, str | int, int | float, str))
    return [advice for advice in found if advice.option != "ulps" or isinstance(advice.value, int)]


def narrowest(advice: Iterable[Advice]) -> list[Advice]:
    """The few worth printing: of each option, the value that admits least. A costly one is a last resort."""
    best: dict[str, Advice] = {}
    for item in sorted(advice, key=lambda item: item.share):
        if not best or item.share <= LARGE_ERROR:
            best.setdefault(item.option, item)
    return list(best.values())[:_MOST_ADVICE]


def culprits_of(result: Result) -> list[Culprit]:
    """In the order of their calls."""
    return _records(result, "after", Culprit, (str, str, str))


def _records(result: Result, name: str, kind: type[_Record], types: tuple[Any, ...]) -> list[_Record]:
    items = (result.diagnosis or {}).get(name)
    if not isinstance(items, list):
        return []
    rows = [[item.get(field) for field in kind._fields] for item in items if isinstance(item, dict)]
    return [kind._make(row) for row in rows if all(map(isinstance, row, types))]
