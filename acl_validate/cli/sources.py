"""The user's own cases, from --cases and --model."""

import atexit
import itertools
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.header import Gap
from acl_validate.core.keys import Keys
from acl_validate.core.limits import DEFAULT_LIMITS
from acl_validate.core.models import ModelNodes
from acl_validate.core.text_files import located
from acl_validate.importers.case_file import read_cases
from acl_validate.signatures.cases.limits import check_limits
from acl_validate.sweep.settings import Settings


class OwnCases(NamedTuple):
    cases: Iterable[Case] | None  # None without those flags
    gaps: Sequence[Gap]  # the models' nodes that have no case
    models: Sequence[ModelNodes]


@contextmanager
def own_cases(settings: Settings, tensors: Path | None = None) -> Iterator[OwnCases]:
    """The layers' real inputs are kept in the folder `tensors`, or else in one that lasts as long as the context."""
    _check_flags(settings)
    sources: list[Iterable[Case]] = [read_cases(Path(file), settings.limits) for file in settings.cases]
    with ExitStack() as cleanup:
        if settings.inputs and tensors is None:
            tensors = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="acl-validate-")))
        layers, gaps, models = _layers(settings, tensors) if settings.model else ([], [], [])
        sources += layers
        cases = distinct(itertools.chain(*sources)) if len(sources) > 1 else next(iter(sources), None)
        yield OwnCases(cases, gaps, models)


def with_its_inputs(case: Case, settings: Settings) -> Case:
    """For a parsed id that has digests: the same case from --cases or --model, which knows where the values are."""
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    own = cleanup.enter_context(own_cases(settings))
    for found in own.cases or ():
        if found == case:
            return found
    raise UsageError(
        "this case has inputs from files; name a case file that has it, unchanged, with --cases, "
        "or the --model and --inputs of its run"
    )


def _check_flags(settings: Settings) -> None:
    if settings.dim and not settings.model:
        raise UsageError("--dim sets a dimension of a model, so it needs --model")
    if settings.inputs and not settings.model:
        raise UsageError("--inputs gives the inputs of a model, so it needs --model")
    if settings.inputs and settings.dim:
        raise UsageError("--inputs already gives every size, so leave out --dim")


def _layers(settings: Settings, tensors: Path | None) -> tuple[list[Iterable[Case]], list[Gap], list[ModelNodes]]:
    from acl_validate.importers.models import read_at_sizes, read_on_feeds

    dims, limits, feeds = settings.dimensions(), settings.limits, [Path(file) for file in settings.inputs]
    layers: list[Iterable[Case]] = []
    gaps, models, named = [], [], dict[str, None]()
    for path in map(Path, settings.model):
        # The default suits text, and most models are over it; a limit that the user chose holds for every file.
        if limits.max_file_bytes != DEFAULT_LIMITS.max_file_bytes and path.is_file():
            size = path.stat().st_size
            limits.check("max_file_bytes", size, f"model {path} has {size:,} bytes")
        if feeds and tensors is not None:
            model = read_on_feeds(path, feeds, tensors, limits)
        else:
            model = read_at_sizes(path, dims, spare_dims=len(settings.model) > 1)
        for case in model.cases:
            with located(f"{path}, node {case.label}"):
                check_limits(case, limits)
        layers.append(model.cases)
        gaps += model.gaps(path.name)
        models.append(model.nodes(path.name))
        named |= dict.fromkeys(model.dims)
    for name in dims:
        if name not in named:
            raise UsageError(unknown("dimension", name, named))
    return layers, gaps, models


def distinct(cases: Iterable[Case]) -> Iterator[Case]:
    seen = Keys()
    return (case for case in cases if seen.add(case))
