"""Any runtime that reads ONNX, as a backend. Importing this module does not import onnx.

Each operator is written once, in `operators/`, as a builder: a function that adds nodes to a `Graph`. A kernel builds a
model from one builder and gives it to the runtime.
"""

import importlib.util
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError

if TYPE_CHECKING:
    from acl_validate.backends.onnx.backend import OnnxBackend

Load: TypeAlias = Callable[[bytes], Callable[[dict[str, Array]], Any]]


def onnx_backend(
    name: str, load: Load, *, version: str | None = None, opset: int = 21, dtypes: Sequence[Any] | None = None
) -> "OnnxBackend":
    """A backend with a kernel for every operator that ONNX can express in `opset`.

    `load` takes a serialised model and returns a function from a dict of input arrays to the list of outputs. Either
    may raise `Unsupported`. `dtypes` are the types to test: by default all but bfloat16 and float8, which NumPy lacks.
    """
    if importlib.util.find_spec("onnx") is None:
        raise UsageError("onnx_backend needs onnx: pip install 'acl-validate[onnx]'")
    from acl_validate.backends.onnx.backend import standard_backend

    return standard_backend(name, load, version, opset, dtypes)
