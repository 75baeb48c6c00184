"""The layers of a model file as cases. The file's name says which format it has."""

import importlib
import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, cast

from acl_validate.core.errors import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located
from acl_validate.importers.layers.coverage import Coverage, ModelCases
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.tensor_folder import TensorFolder

# By the file's suffix: our package for it, the package that this needs, and the extra that brings that.
_FORMATS = {".onnx": ("onnx", "onnx", "onnx"), ".tflite": ("tflite", "ai_edge_litert", "litert")}


class Reader(Protocol):
    """What the module `model` of each format has."""

    def steps_at_sizes(self, path: Path, dims: Mapping[str, int], spare_dims: bool) -> tuple[Iterator[Step], list[str]]:
        """The walk without a feed, and the names of the symbolic dimensions."""

    def walks_on_feeds(self, path: Path, feeds: Sequence[Path], limits: Limits) -> Iterator[Iterator[Step]]:
        """A walk for each feed that those paths stand for."""


def read_at_sizes(path: Path, dims: Mapping[str, int], *, spare_dims: bool = False) -> ModelCases:
    """One case for each distinct layer, with generated data."""
    reader, coverage = reader_of(path), Coverage()
    with located(f"model {path}"):
        steps, names = reader.steps_at_sizes(path, dims, spare_dims)
        coverage.add(steps)
    return coverage.finish(names)


def read_on_feeds(path: Path, feeds: Sequence[Path], tensors: Path, limits: Limits = DEFAULT_LIMITS) -> ModelCases:
    """One case for each layer and feed, on its real inputs. Those are written to the folder `tensors`."""
    reader, coverage = reader_of(path), Coverage(TensorFolder(tensors))
    with located(f"model {path}"):
        for steps in reader.walks_on_feeds(path, feeds, limits):
            coverage.add(steps)
    return coverage.finish()


def reader_of(path: Path) -> Reader:
    package, needs, extra = _FORMATS.get(path.suffix.lower(), _FORMATS[".onnx"])
    if importlib.util.find_spec(needs) is None:
        advice = f"pip install 'acl-validate[{extra}]' (in a clone: pip install '.[{extra}]')"
        raise UsageError(f"a model needs {needs}: {advice}")
    return cast(Reader, importlib.import_module(f"{__package__}.{package}.model"))
