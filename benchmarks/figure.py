"""One measured ratio."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: str
    beside: str
    ratio: float
    goal: float | None = None  # the most that the ratio should be

    def row(self) -> tuple[str, ...]:
        goal = "" if self.goal is None else f"{self.goal:g}, {'met' if self.ratio <= self.goal else 'NOT MET'}"
        return self.what, self.measured, self.beside, f"{self.ratio:.2f}", goal
