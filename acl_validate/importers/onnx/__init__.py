"""Cases from the layers of an ONNX model. The `onnx` package is needed only once a model is read."""

import os
from collections.abc import Mapping
from pathlib import Path

from acl_validate.importers.layers.coverage import ModelCases
from acl_validate.importers.models import read_at_sizes

__all__ = ["ModelCases", "read_model"]


def read_model(
    path: str | os.PathLike[str], dims: Mapping[str, int] | None = None, *, spare_dims: bool = False
) -> ModelCases:
    """One case for each distinct layer of the model.

    `dims` gives the sizes of its inputs' symbolic dimensions. With `spare_dims`, it may also name other models'.
    """
    return read_at_sizes(Path(path), dims or {}, spare_dims=spare_dims)
