"""Nearly every result is a pass, and reports need only totals of those. So they are summed as they are read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from acl_validate.core.result import Result
from acl_validate.reporting.load import Row, result_of
from acl_validate.reporting.population import Population

_place = itemgetter("op", "kernel_name", "dtype", "layout")
_PECULIAR = ("covered", "let_through", "tolerance", "diagnosis")


@dataclass(slots=True)
class _Alike:
    """Passes that every tally treats alike. `first` holds their largest figures, and their unchecked total."""

    first: Result
    population: Population
    by_data: dict[str | None, int] = field(default_factory=dict)


class PassTally:
    def __init__(self, population_of: Callable[[Result], Population]) -> None:
        self._population_of = population_of
        self._sorts: dict[tuple[Any, ...], _Alike] = {}

    def sift(self, rows: Iterable[Row]) -> Iterator[Result]:
        """Takes in the plain passes, and gives the other results back. This loop is most of a report's own time."""
        sorts = self._sorts
        for row in rows:
            if row["status"] != "pass" or "known" in row or ("diagnosis" in row and _says_more(row)):
                yield result_of(row)
                continue
            sort, data = _place(row), row.get("data")
            if not row.keys().isdisjoint(_PECULIAR) or (data and "+invalid" in data):
                sort = (*sort, *_peculiarities(row))
            if (alike := sorts.get(sort)) is None:
                first = result_of(row)
                first.unchecked = 0
                alike = sorts[sort] = _Alike(first, self._population_of(first))
                alike.population.note_traits(first)
            first, by_data = alike.first, alike.by_data
            by_data[data] = by_data.get(data, 0) + 1
            if (margin := row.get("margin")) is not None and (first.margin is None or margin > first.margin):
                first.margin = margin
            if "unchecked" in row:
                first.unchecked = (first.unchecked or 0) + (row["unchecked"] or 0)
            if first.let_through and row["let_through"] > first.let_through:
                first.let_through = row["let_through"]
            if not alike.population.attrs.items() <= row["attrs"].items():
                alike.population.note_attrs(row["attrs"])

    def totals(self) -> Iterator[tuple[Result, int]]:
        """One result to stand for each sort of pass, and how many there were."""
        for alike in self._sorts.values():
            alike.population.note_data(alike.by_data)
            yield alike.first, sum(alike.by_data.values())


def _says_more(row: Row) -> bool:
    """Whether its diagnosis holds anything but what a graph was rewritten as."""
    return (row["diagnosis"] or {}).keys() != {"rewritten_as"}


def _peculiarities(row: Row) -> tuple[Any, ...]:
    let_through = row.get("let_through")
    needed = None if let_through is None else let_through > 0
    rewritten = bool(row["diagnosis"]["rewritten_as"]) if "diagnosis" in row else None
    invalid = "+invalid" in (row.get("data") or "")
    return tuple(row.get("covered") or ()), needed, row.get("tolerance"), invalid, rewritten
