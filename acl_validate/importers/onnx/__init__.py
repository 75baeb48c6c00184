"""Cases from the layers of an ONNX model. The `onnx` package is needed only once a model is read."""

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path

from acl_validate.core.errors import UsageError
from acl_validate.importers.onnx.coverage import ModelCases

__all__ = ["ModelCases", "read_model"]


def read_model(
    path: str | os.PathLike[str], dims: Mapping[str, int] | None = None, *, spare_dims: bool = False
) -> ModelCases:
    """One case for each distinct layer of the model.

    `dims` gives the sizes of its inputs' symbolic dimensions. With `spare_dims`, it may also name other models'.
    """
    if importlib.util.find_spec("onnx") is None:
        raise UsageError("a model needs onnx: pip install 'acl-validate[onnx]' (in a clone: pip install '.[onnx]')")
    from acl_validate.importers.onnx.model import cases_of

    try:
        return cases_of(Path(path), dims or {}, spare_dims)
    except UsageError as error:
        raise UsageError(f"model {path}: {error}") from None
