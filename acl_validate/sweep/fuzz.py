"""Cases beyond the datasets, for as long as asked."""

import itertools
import time
from collections.abc import Iterator
from functools import cache

from acl_validate.core.result import Result
from acl_validate.fixtures.suite.design import Design
from acl_validate.runner.runner import Runner
from acl_validate.sweep.selection import Selection


def fuzz(runner: Runner, selection: Selection, seconds: float) -> Iterator[Result]:
    """Each selected kernel in its turn, through its dtypes and layouts. The same seed draws the same cases."""
    manifest = runner.target.manifest

    @cache
    def design(position: int, dtype: str, layout: str) -> Design:
        return Design(manifest.kernels[position], dtype, layout, "wild", runner.seed)

    turns = []
    for position in selection.kernels(manifest):
        kernel = manifest.kernels[position]
        dtypes = [dtype for dtype in kernel.dtypes if dtype in (selection.dtype or [dtype])]
        layouts = [layout for layout in kernel.runs_in() if layout in (selection.layout or [layout])]
        turns.append((position, itertools.cycle(itertools.product(dtypes, layouts))))
    deadline = time.monotonic() + seconds
    for position, kinds in itertools.cycle(turns):
        if time.monotonic() > deadline:
            return
        if (case := design(position, *next(kinds)).draw()) is not None:
            yield runner.run(case, position)
