"""Running lots of a plan in one process, whether that is the controller, a worker, or a worker of pytest-xdist."""

import itertools
import tempfile
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from acl_validate.core import strict_json
from acl_validate.core.case import Case
from acl_validate.core.keys import StableKeys
from acl_validate.core.result import Result
from acl_validate.runner.runner import Runner
from acl_validate.sweep.job import Job
from acl_validate.sweep.pieces import Piece
from acl_validate.sweep.plan import Lot, unpack
from acl_validate.sweep.selection import Selection, is_affordable
from acl_validate.sweep.streaks import Streaks


class Line(NamedTuple):
    """A result as it is stored, with what the controller needs to know without parsing it."""

    text: str
    status: str
    id: str
    kernel_name: str

    @classmethod
    def of(cls, result: Result) -> "Line":
        return cls(strict_json.dumps(result.to_json()), result.status, result.id, result.kernel_name)


@dataclass
class Drawn:
    """The cases of a piece so far, whether or not they had to be run."""

    cases: int = 0
    too_costly: int = 0


class Hand:
    def __init__(self, orders: Mapping[str, Any], runner: Runner | None = None) -> None:
        """`orders` come from `Sweep.orders`. Without a runner, one is started when it is needed."""
        self._orders, self._runner = orders, runner
        self._selection, self._done = Selection(**orders["selection"]), StableKeys(orders["done"])
        self._streaks = Streaks(list(orders["streaks"]))
        self._files: tempfile.TemporaryDirectory[str] | None = None

    @property
    def runner(self) -> Runner:
        self._runner = self._runner or Job(**self._orders["job"]).start()
        return self._runner

    def entries(self, lot: Lot, drawn: Drawn, skip: int = 0) -> Iterator[tuple[int, Case]]:
        """Each case that is left to run, with its kernel's position. `drawn` counts them as they come."""
        return itertools.islice(self._draw(lot, drawn) if isinstance(lot, Piece) else unpack(lot), skip, None)

    def _draw(self, piece: Piece, drawn: Drawn) -> Iterator[tuple[int, Case]]:
        manifest, resuming = self.runner.target.manifest, len(self._done) > 0
        for case in piece.cases(manifest, self._selection):
            if not is_affordable(case, self._orders["max_cost"]):
                drawn.too_costly += 1
                continue
            drawn.cases += 1
            if not (resuming and (case.id, manifest.kernels[piece.kernel].name) in self._done):
                yield piece.kernel, case

    def run(self, entries: Iterable[tuple[int, Case]]) -> Generator[Result, None, None]:
        if self._orders["files"]:
            entries = ((kernel, self._with_copied_files(case)) for kernel, case in entries)
        for result in self._streaks.run_all(self.runner, entries):
            result.host = self._orders["host"]
            yield result

    def _with_copied_files(self, case: Case) -> Case:
        return replace(case, captures={name: c._replace(path=self._copy(c.path)) for name, c in case.captures.items()})

    def _copy(self, path: str) -> str:
        """Another host gets the bytes of the input files with its orders."""
        self._files = self._files or tempfile.TemporaryDirectory()
        copy = Path(self._files.name, f"{list(self._orders['files']).index(path)}{Path(path).suffix}")
        if not copy.exists():
            copy.write_bytes(self._orders["files"][path])
        return str(copy)

    def close(self) -> None:
        if self._runner is not None:
            self._runner.target.close()
        if self._files is not None:
            self._files.cleanup()
