"""Opening a model file, and fixing the sizes of its inputs."""

from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import onnx
import onnx.inliner

from acl_validate.core.errors import UsageError, unknown
from acl_validate.importers.onnx.coverage import ModelCases
from acl_validate.importers.onnx.graph import Walk
from acl_validate.importers.onnx.protos import opsets_of, value_of_type

_LARGEST = 2**31 - 1  # bytes: the limit of the format, which is why large models have external weights


def cases_of(path: Path, dims: Mapping[str, int], spare_dims: bool) -> ModelCases:
    model = _load(path)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [item for item in model.graph.input if item.name not in weights]
    places = _name_dims(inputs)
    dims = {name: size for name, size in dims.items() if name in places or not spare_dims}
    _check_dims(places, dims)
    walk = Walk(opsets_of(model), dims, path.parent)
    walk.graph(model.graph, {item.name: value_of_type(item.type, dims) for item in inputs})
    return walk.coverage.finish(list(places))


def _load(path: Path) -> Any:
    try:
        if not path.is_file():
            raise UsageError("it is not a file" if path.exists() else "there is no such file")
        if path.stat().st_size > _LARGEST:
            raise UsageError("it is larger than an ONNX file can be (2 GiB)")
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"it cannot be read: {error.strerror}") from None
    if content.startswith(b"version https://git-lfs"):
        raise UsageError("it is a Git LFS pointer, not the model; fetch it with `git lfs pull`")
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
