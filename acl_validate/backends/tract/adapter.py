"""The backend: tract's optimised CPU runtime, as it ships."""

import os
import tempfile
from collections.abc import Callable, Sequence

import tract

from acl_validate.backends.onnx import onnx_backend
from acl_validate.backends.onnx.backend import OnnxBackend
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported, UsageError

os.environ["RUST_BACKTRACE"] = "0"  # or every error spends a tenth of a second on its stack

_DTYPES = ("float32", "int64", "int8", "bool", "qasymm8_signed")
_ABSENT = ("col2im", "compress", "cross_entropy", "fill", "l2_pool", "max_unpool", "roi_align", "roi_pool", "unique")

# How it says that it lacks a node, or a type or a form of one. Any other error is a failure.
_REFUSALS = (
    "Unimplemented(",
    "Bool is not a number",
    "Square does not support",
    "Unsupported mode wrap",
    "Params are not const",
    "STFT expects a constant window",
    "Unsupported DatumType in the public API",
    "Invalid axis geometry for SAME padding",
)


def make(options: Sequence[str]) -> OnnxBackend:
    if options:
        raise UsageError(f"backend tract takes no option, but was given {options[0]!r}")
    backend = onnx_backend("tract", load, version=tract.version(), dtypes=_DTYPES)
    for op in _ABSENT:
        backend.declare(op, dtypes=[])
    return backend


def load(model: bytes) -> Callable[[dict[str, Array]], list[Array]]:
    def run(feeds: dict[str, Array]) -> list[Array]:
        try:
            with tempfile.NamedTemporaryFile(suffix=".onnx", buffering=0) as file:  # it reads only files
                file.write(model)
                parsed = tract.onnx().load(file.name)
            inputs = [feeds[parsed.input_name(position)] for position in range(parsed.input_count())]
            return [output.to_numpy() for output in parsed.into_model().into_runnable().run(inputs)]
        except tract.TractError as error:
            if any(refusal in str(error) for refusal in _REFUSALS):
                raise Unsupported(" ".join(str(error).split())) from None
            raise

    return run
