"""Cases from the layers of an ONNX model. The `onnx` package is needed only once a model is read."""

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path

from acl_validate.core.errors import UsageError
from acl_validate.core.text_files import located
from acl_validate.importers.layers.coverage import Coverage, ModelCases

__all__ = ["ModelCases", "read_model"]


def read_model(
    path: str | os.PathLike[str], dims: Mapping[str, int] | None = None, *, spare_dims: bool = False
) -> ModelCases:
    """One case for each distinct layer of the model.

    `dims` gives the sizes of its inputs' symbolic dimensions. With `spare_dims`, it may also name other models'.
    """
    if importlib.util.find_spec("onnx") is None:
        raise UsageError("a model needs onnx: pip install 'acl-validate[onnx]' (in a clone: pip install '.[onnx]')")
    from acl_validate.importers.onnx.model import steps_at_sizes

    with located(f"model {path}"):
        steps, names = steps_at_sizes(Path(path), dims or {}, spare_dims)
        coverage = Coverage()
        for step in steps:
            coverage.add(step.name, step.node_type, [call.case for call in step.calls], step.reason)
        return coverage.finish(names)
