"""The backend: as the runtime ships, or `onnxruntime:plain`, on the CPU or on a provider named after the colon."""

import ctypes
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from acl_validate.backends.current_call import thread_count
from acl_validate.backends.onnx import onnx_backend
from acl_validate.backends.onnx.backend import OnnxBackend
from acl_validate.backends.onnx.graph import Graph
from acl_validate.backends.onnxruntime.operators import OWN
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported, UsageError, unknown

_CPU = "CPUExecutionProvider"


def make(options: Sequence[str]) -> OnnxBackend:
    plain, provider = "plain" in options, _provider([word for word in options if word != "plain"])
    onnxruntime.set_default_logger_severity(4)
    configured = partial(load, optimise=not plain, provider=provider)
    backend = onnx_backend("onnxruntime", configured, version=onnxruntime.__version__)
    backend.extend(OWN)
    backend.target = _short_name(provider)
    backend.settings |= {"optimisations": "none" if plain else "all", "provider": provider}
    if plain:
        backend.feed_constants()
    else:
        backend.optimise = partial(optimised, provider=provider)
    return backend


def _short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def _provider(words: Sequence[str]) -> str:
    """The provider that a word names, as `cuda` or as `CUDAExecutionProvider`."""
    available = {_short_name(provider): provider for provider in onnxruntime.get_available_providers()}
    for word in words:
        if _short_name(word) not in available:
            problem = unknown("option or installed provider", word, ["plain", *available])
            raise UsageError(f"backend onnxruntime: {problem}")
    if len(words) > 1:
        raise UsageError(f"backend onnxruntime takes one provider, not {' and '.join(words)}")
    provider = available[_short_name(words[0])] if words else _CPU
    if provider != _CPU:
        _check_starts(provider)
    return provider


def _check_starts(provider: str) -> None:
    """The runtime falls back to the CPU without an error if a provider's libraries or device are missing."""
    graph = Graph(21)
    model = graph.model([graph.node("Relu", graph.input(np.zeros(1, np.float32)))])
    if provider not in onnxruntime.InferenceSession(model.data, providers=[provider]).get_providers():
        raise UsageError(f"backend onnxruntime: {provider} is installed, but does not start on this machine")


def load(model: bytes, optimise: bool, provider: str) -> Callable[[dict[str, Array]], list[Array]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model, options, [provider], enable_fallback=False)
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented as error:
        raise Unsupported(str(error)) from None

    def run(feeds: dict[str, Array]) -> list[Array]:
        types = [value.type for value in (*session.get_inputs(), *session.get_outputs())]
        if not any("bfloat16" in name or "float8" in name for name in types):
            return session.run(None, feeds)
        values = {name: _to_value(array) for name, array in feeds.items()}
        return [_from_value(value) for value in session.run_with_ort_values(None, values)]

    return run


def optimised(model: bytes, provider: str) -> bytes:
    """The runtime shows what it has made of a model only by saving it."""
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.optimized_model_filepath = 1, file.name
        onnxruntime.InferenceSession(model, options, [provider])
        return Path(file.name).read_bytes()


def _to_value(array: Array) -> Any:
    """The runtime does not know NumPy's extension types, so their bytes cross with the type named apart."""
    raw = array.copy().view(f"u{array.itemsize}")
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(
        raw, onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    )


def _from_value(value: Any) -> Array:
    raw = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(raw, onnx.helper.tensor_dtype_to_np_dtype(value.element_type())).reshape(value.shape())
