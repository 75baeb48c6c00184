"""Asking a target to run a whole ONNX model."""

from collections.abc import Mapping, Sequence

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape
from acl_validate.runner.targets import Reply, Target

_BYTES_PER_TIMEOUT = 1e7  # each such amount of weights and inputs adds the time-out once more
_MEMORY, _MEMORY_PER_BYTE = 8 << 30, 16


def run_onnx(
    target: Target, model: bytes, feed: Mapping[str, Array], outputs: Sequence[tuple[int, str, Shape]], timeout: float
) -> Reply:
    """`outputs` has the position, dtype and shape of each of the model's outputs that is wanted."""
    names, arrays = ["", *feed], [np.frombuffer(model, np.uint8), *feed.values()]
    request = {
        "type": "model",
        "inputs": [{"name": name, "dtype": a.dtype.name, "shape": a.shape} for name, a in zip(names, arrays)],
        "outputs": [{"position": position, "dtype": dtype, "shape": shape} for position, dtype, shape in outputs],
    }
    size = sum(array.nbytes for array in arrays)
    return target.call(request, arrays, timeout * (1 + size / _BYTES_PER_TIMEOUT), _MEMORY + _MEMORY_PER_BYTE * size)
