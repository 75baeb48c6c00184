"""Which cases were asked for, and on which kernels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from acl_validate.core.case import Case
from acl_validate.core.dtypes import find_dtype
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import find_layout
from acl_validate.fixtures.suite import MODES, suite
from acl_validate.runner.runner import NO_KERNEL
from acl_validate.signatures.cases.modifiers import calls_of
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.signatures.registry import find_signature, operators


@dataclass(frozen=True)
class Selection:
    mode: str = "precommit"
    op: Sequence[str] = ()  # globs
    dtype: Sequence[str] = ()
    layout: Sequence[str] = ()
    negative: bool = False

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise UsageError(unknown("mode", self.mode, MODES))
        object.__setattr__(self, "dtype", sorted({find_dtype(dtype).name for dtype in self.dtype}))
        object.__setattr__(self, "layout", sorted(set(map(find_layout, self.layout))))
        object.__setattr__(self, "op", sorted({glob.strip().lower() for glob in self.op}))

    def operators(self) -> list[str]:
        names = list(operators())
        for glob in self.op:
            if not any(fnmatchcase(name, glob) for name in names):
                raise UsageError(unknown("operator", glob, names))
        return [name for name in names if not self.op or any(fnmatchcase(name, glob) for glob in self.op)]

    def kernels(self, manifest: Manifest) -> Iterator[int]:
        """The positions of the kernels that declare a selected operator, dtype and layout."""
        for op in self.operators():
            for position in manifest.by_op.get(op, ()):
                kernel = manifest.kernels[position]
                has_dtype = not self.dtype or any(dtype in self.dtype for dtype in kernel.dtypes)
                has_layout = not self.layout or any(layout in self.layout for layout in kernel.runs_in())
                if has_dtype and has_layout:
                    yield position

    def filter(self, cases: Iterable[Case]) -> Iterator[Case]:
        ops = set(self.operators())
        for case in cases:
            if (
                case.op in ops
                and case.dtype in (self.dtype or [case.dtype])
                and case.layout in (self.layout or [case.layout])
            ):
                yield case


def stock_cases(manifest: Manifest, selection: Selection, kernels: Sequence[int] = ()) -> Iterator[tuple[int, Case]]:
    """The suite of each selected kernel, or of those given, as (position of the kernel, case)."""
    for position in kernels or selection.kernels(manifest):
        kernel = manifest.kernels[position]
        for case in suite(kernel, selection.mode, selection.dtype, selection.layout, negative=selection.negative):
            yield position, case


def kernels_for(manifest: Manifest, case: Case) -> list[int]:
    """Every kernel that takes the case; or else the nearest one, which will say why not; or else NO_KERNEL."""
    positions = manifest.by_op.get(case.op, [])
    if len(positions) < 2:
        return positions or [NO_KERNEL]
    taking = [position for position in positions if manifest.kernels[position].refusal(case) is None]
    return taking or [max(positions, key=lambda position: case.dtype in manifest.kernels[position].dtypes)]


def given_cases(manifest: Manifest, selection: Selection, cases: Iterable[Case]) -> Iterator[tuple[int, Case]]:
    """The user's own cases. Those that the backend cannot run stay in, to be reported as unsupported."""
    return ((position, case) for case in selection.filter(cases) for position in kernels_for(manifest, case))


def cost_of(case: Case) -> int:
    """The operations in all the calls that a case asks for."""
    return find_signature(case.op).cost(case) * calls_of(case)


def is_affordable(case: Case, max_cost: int | None) -> bool:
    return max_cost is None or cost_of(case) <= max_cost
