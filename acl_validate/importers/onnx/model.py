"""Opening a model file, and fixing the sizes of its inputs."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.importers.layers.calls import Compute, rounded
from acl_validate.importers.layers.feeds import fitted
from acl_validate.importers.layers.files import model_bytes
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.evaluator import Evaluator
from acl_validate.importers.onnx.feeds import fed_inputs, feed_paths, inputs_of, load_feed
from acl_validate.importers.onnx.graph import Walk
from acl_validate.importers.onnx.protos import opsets_of, value_of_array, value_of_type

_LARGEST = 2**31 - 1  # bytes: the limit of the format, which is why large models have external weights


def steps_at_sizes(path: Path, dims: Mapping[str, int], spare_dims: bool) -> tuple[Iterator[Step], list[str]]:
    """The walk without a feed, and the names of the symbolic dimensions."""
    model = load_model(path)
    inputs = fed_inputs(model)
    places = _name_dims(inputs)
    dims = {name: size for name, size in dims.items() if name in places or not spare_dims}
    _check_dims(places, dims)
    walk = Walk(Evaluator(opsets_of(model), path.parent), dims)
    return walk.graph(model.graph, {item.name: value_of_type(item.type, dims) for item in inputs}), list(places)


def walks_on_feeds(path: Path, feeds: Sequence[Path], limits: Limits) -> Iterator[Iterator[Step]]:
    """A walk for each feed that those paths stand for. All are checked before the first walk begins."""
    model, files = load_model(path), [file for feed in feeds for file in feed_paths(feed)]
    for file in files[1:]:
        load_feed(file, model, limits)
    for file in files:
        yield steps_on_feed(model, path.parent, load_feed(file, model, limits), limits=limits)


def steps_on_feed(
    model: Any, folder: Path, feed: Mapping[str, Array], compute: Compute = rounded, limits: Limits = DEFAULT_LIMITS
) -> Generator[Step, None, list[Value | None]]:
    """A step for each node, in an order in which they can run. The generator's own result is the model's outputs.

    The feed is checked at once. Only the tensors that later nodes read are held.
    """
    arrays, dims = fitted(feed, inputs_of(model))
    walk = Walk(Evaluator(opsets_of(model), folder, compute, limits), dims)
    return walk.graph(model.graph, {name: value_of_array(array, constant=False) for name, array in arrays.items()})


def load_model(path: Path) -> Any:
    """Its functions are expanded, and its external weights are not read."""
    if os.path.isfile(path) and os.path.getsize(path) > _LARGEST:
        raise UsageError("it is larger than an ONNX file can be (2 GiB)")
    content = model_bytes(path)
    try:
        model = onnx.load_model_from_string(content)
        model = onnx.inliner.inline_local_functions(model) if model.functions else model
    except Exception as error:  # protobuf's errors and onnx's share no base
        raise UsageError(f"it is damaged, or not an ONNX model ({error})") from None
    if not model.graph.node:
        raise UsageError("it is empty, or not an ONNX model: it has no nodes")
    if not model.opset_import and model.ir_version >= 3:
        raise UsageError("it is damaged or cut short: it names no opset")
    return model


def _name_dims(inputs: list[Any]) -> dict[str, str]:
    """Each symbolic dimension and where it first occurs. One without a name is given INPUT.AXIS."""
    places: dict[str, str] = {}
    for item in inputs:
        for axis, dim in enumerate(item.type.tensor_type.shape.dim):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                if not isinstance(dim.dim_param, str) or dim.dim_param in ("", "?"):
                    dim.dim_param = f"{item.name}.{axis}"
                places.setdefault(dim.dim_param, f"axis {axis} of {item.name}")
    return places


def _check_dims(places: Mapping[str, str], dims: Mapping[str, int]) -> None:
    for name, size in dims.items():
        if name not in places:
            raise UsageError(unknown("dimension", name, places) + ("" if places else "; all its sizes are fixed"))
        if isinstance(size, bool) or not isinstance(size, Integral) or not 1 <= size <= _LARGEST:
            raise UsageError(f"dimension {name} must be a whole number from 1 to {_LARGEST}, not {size!r}")
    if missing := [name for name in places if name not in dims]:
        listed = ", ".join(f"{name} ({places[name]})" for name in missing)
        raise UsageError(f"no size is given for {listed}; add {' '.join(f'--dim {name}=N' for name in missing)}")
