"""How one seeded kernel fared."""

from dataclasses import dataclass

from acl_validate.core.result import Result
from acl_validate.selfcheck import generic
from acl_validate.selfcheck.kernels import RIGHT


@dataclass
class Entry:
    op: str
    name: str
    cases: int = 0  # how many it ran
    failure: Result | None = None  # the case that caught it, or the first false alarm
    seed: int = 0

    def record(self, result: Result, seed: int) -> None:
        self.cases += result.status != "unsupported"
        if result.failed or result.status == "internal":
            self.failure, self.seed = result, seed

    @property
    def drawn(self) -> bool:
        """Whether its fault was drawn at random, so that the suite is held to a share of such and not to all."""
        return self.kind in generic.DRAWN

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def verdict(self) -> str:
        if self.kind == RIGHT:
            return "false alarm" if self.failure is not None or not self.cases else "right"
        # A faulty kernel that raises is broken, not subtly wrong, unless an access out of bounds is its fault.
        counts = self.failure is not None and (
            self.failure.status == "fail" or (self.kind == "bounds" and self.failure.failed)
        )
        return "caught" if counts else "missed"
