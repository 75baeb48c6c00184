"""All the cases that one kernel was given, against which its failures stand out."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from acl_validate.core.facts import Data, data_named, data_of
from acl_validate.core.result import Result


class Population:
    def __init__(self) -> None:
        self.attrs: dict[str, Any] = {}  # those that have had one value so far
        self.cases: Counter[Data] = Counter()
        self._values: dict[str, set[str | None]] = {"dtype": set(), "layout": set(), "data": set()}

    def note(self, result: Result) -> None:
        self.note_traits(result)
        self._values["data"].add(result.data)
        self.cases[data_of(result)] += 1

    def note_traits(self, result: Result) -> None:
        """All but its data."""
        if not self._values["dtype"]:
            self.attrs = dict(result.attrs)
        self._values["dtype"].add(result.dtype)
        self._values["layout"].add(result.layout)
        self.note_attrs(result.attrs)

    def note_attrs(self, attrs: Mapping[str, Any]) -> None:
        self.attrs = {name: value for name, value in self.attrs.items() if attrs.get(name, value) == value}

    def note_data(self, counts: Mapping[str | None, int]) -> None:
        self._values["data"].update(counts)
        for data, count in counts.items():
            self.cases[data_named(data)] += count

    def never_varies(self, trait: str) -> bool:
        return len(self._values[trait]) == 1 if trait in self._values else trait in self.attrs
