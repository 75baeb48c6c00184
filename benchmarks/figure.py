"""One measured ratio."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: str
    beside: str
    ratio: float
    target: float
    at_least: bool = False

    def row(self) -> tuple[str, ...]:
        met = self.ratio >= self.target if self.at_least else self.ratio <= self.target
        target = f"{'at least' if self.at_least else 'at most'} {self.target:g}"
        return self.what, self.measured, self.beside, f"{self.ratio:.2f}", target, "yes" if met else "no"
