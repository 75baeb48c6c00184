"""What the reproducers share: running a few nodes on the CPU, with telemetry off."""

import os

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

from collections.abc import Callable
from typing import Any

import numpy as np
import openvino
import openvino.opset15 as ops


def run(build: Callable[..., Any], *arrays: Any, output: int = 0, precision: str = "f32") -> Any:
    """One output of the node that `build` makes from a parameter for each array."""
    inputs = [ops.parameter(array.shape, array.dtype) for array in arrays]
    model = openvino.Model([build(*inputs).output(output)], inputs)
    compiled = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": precision})
    return np.array(compiled(list(arrays))[0])
