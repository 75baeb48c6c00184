"""How a family describes an operator's rows."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from acl_validate.datasets.algebra import Dataset, Row
from acl_validate.datasets.draw import Draw

Columns: TypeAlias = dict[str, Any]  # one row, under the names that a case file uses


class Space(NamedTuple):
    """An operator's rows."""

    draw: Callable[[Draw], Columns]
    stock: Callable[..., Columns]  # takes the columns of a row of the family's datasets
    invalid: Callable[[Columns], Iterable[Columns]] | None = None

    def rows(self, dataset: Dataset) -> Dataset:
        rows = [Row(self.stock(**row.values)) for row in dataset]
        return Dataset(list(rows[0].values), len(rows), lambda: rows)
