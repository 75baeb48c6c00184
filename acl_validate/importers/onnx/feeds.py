"""The feeds that a path stands for: a file of NumPy's, or ONNX's test data."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located
from acl_validate.importers.layers.feeds import ANY_SIZE, Wanted, fitted, read_feed
from acl_validate.importers.onnx.protos import array_of_tensor, dtype_name


def inputs_of(model: Any) -> list[Wanted]:
    """What a feed must hold. An input that has an initializer may be left out."""
    required = {item.name for item in fed_inputs(model)}
    inputs = []
    for item in model.graph.input:
        if not item.type.HasField("tensor_type"):
            raise UsageError(f"its input {item.name!r} is not a tensor, and a feed holds only tensors")
        tensor = item.type.tensor_type
        shape = tuple(map(_size, tensor.shape.dim)) if tensor.HasField("shape") else None
        inputs.append(Wanted(item.name, dtype_name(tensor.elem_type), shape, optional=item.name not in required))
    return inputs


def _size(dim: Any) -> int | str:
    return int(dim.dim_value) if dim.HasField("dim_value") and dim.dim_value >= 0 else str(dim.dim_param or ANY_SIZE)


def fed_inputs(model: Any) -> list[Any]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [item for item in model.graph.input if item.name not in weights]


def feed_paths(path: Path) -> list[Path]:
    """A folder of test_data_set_N folders is as many feeds. Anything else is one."""
    return _numbered(path, r"test_data_set_([0-9]+)") or [path]


def load_feed(path: Path, model: Any, limits: Limits = DEFAULT_LIMITS) -> dict[str, Array]:
    """One feed, checked against the model's inputs: an .npz or .npy file, or a folder of input_N.pb files."""
    wanted = inputs_of(model)
    with located(f"--inputs {path}"):
        feed = _test_data(path, wanted) if path.is_dir() else read_feed(path, wanted, limits)
        return fitted(feed, wanted)[0]


def _numbered(folder: Path, pattern: str) -> list[Path]:
    found = ((re.fullmatch(pattern, path.name), path) for path in folder.glob("*"))
    return [path for _, path in sorted((int(match[1]), path) for match, path in found if match)]


def _test_data(folder: Path, wanted: Sequence[Wanted]) -> dict[str, Array]:
    """Tensors go by their names. Where none has the name of an input, they go by position, as in ONNX's own runner."""
    files = _numbered(folder, r"input_([0-9]+)\.pb")
    if not files:
        raise UsageError("the folder holds neither input_0.pb nor test_data_set_0")
    tensors = [_tensor(file) for file in files]
    names = [tensor.name for tensor in tensors]
    if len(set(names)) < len(names) or not any(item.name in names for item in wanted):
        required = [item.name for item in wanted if not item.optional]
        names = [*required, *(file.name for file in files[len(required) :])]
    return {name: array_of_tensor(tensor, folder) for name, tensor in zip(names, tensors)}


def _tensor(file: Path) -> Any:
    try:
        return onnx.load_tensor_from_string(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{file.name} cannot be read: {error.strerror}") from None
    except Exception as error:  # protobuf's errors share no base with onnx's
        raise UsageError(f"{file.name} is damaged, or not a tensor ({error})") from None
