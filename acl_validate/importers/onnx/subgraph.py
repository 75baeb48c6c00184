"""Some nodes of an ONNX model as a model of their own. Nodes and tensors keep their names."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import uses_external_data

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.diagnosis.blame.network import Held
from acl_validate.importers.onnx.protos import dtype_codes

_LARGEST = 2**31 - 1  # bytes
_WITH_INITIALIZERS = 4  # the first IR version in which an initializer need not be an input


def subgraph(
    model: Any, nodes: Sequence[Any], inputs: Mapping[str, Held], ends: Mapping[str, Held]
) -> tuple[Any, dict[str, Array]]:
    """The model, and its feed. What is constant in the whole model is an initializer."""
    feed = {name: held.data for name, held in inputs.items() if not held.constant}
    cut = helper.make_model(
        helper.make_graph(
            nodes,
            "cut",
            [_declared(name, inputs[name], inputs[name].data.shape) for name in feed],
            [_declared(name, held, [None] * held.data.ndim) for name, held in ends.items()],
        ),
        opset_imports=model.opset_import,
        ir_version=max(model.ir_version, _WITH_INITIALIZERS),
    )
    for name, held in inputs.items():
        if held.constant:
            cut.graph.initializer.append(numpy_helper.from_array(held.data, name))
    return cut, feed


def _declared(name: str, held: Held, shape: Sequence[int | None]) -> Any:
    return helper.make_tensor_value_info(name, dtype_codes()[held.dtype], shape)


def save_subgraph(
    model: Any, nodes: Sequence[Any], inputs: Mapping[str, Held], ends: Mapping[str, Held], path: Path
) -> list[Path]:
    """The model, and beside it an .npz file with its feed."""
    cut, feed = subgraph(model, nodes, inputs, ends)
    files = [path, path.with_suffix(".npz")]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cut.SerializeToString())
        # np.savez would take a tensor named "file" for its own argument.
        with zipfile.ZipFile(files[1], "w") as archive:
            for name, array in feed.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    np.save(stream, array if array.dtype.isbuiltin == 1 else array.view(f"V{array.itemsize}"))
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or path}: {error.strerror}") from None
    return files


def as_shipped(path: Path) -> bytes | None:
    """The file, with any external weights brought in. None if they do not fit."""
    data = path.read_bytes()
    model = onnx.load_model_from_string(data)
    external = [tensor for tensor in model.graph.initializer if uses_external_data(tensor)]
    if not external:
        return data
    sizes = (np.prod(t.dims) * helper.tensor_dtype_to_np_dtype(t.data_type).itemsize for t in external)
    if len(data) + sum(sizes) > _LARGEST:
        return None
    onnx.load_external_data_for_model(model, str(path.parent))
    return bytes(model.SerializeToString())
