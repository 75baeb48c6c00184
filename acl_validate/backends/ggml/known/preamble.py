"""What the reproducers share: running one operation of ggml on the CPU. Set GGML_LIBRARY to try another build."""

import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np

caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
installed = Path(os.environ.get("ACL_VALIDATE_CACHE") or caches / "acl-validate") / "ggml/lib/libggml-cpu.so"
ggml = ctypes.CDLL(os.environ.get("GGML_LIBRARY") or str(installed))


class Pointer(ctypes.c_void_p):
    """A result that ctypes does not turn into an int."""


class Options(ctypes.Structure):
    _fields_ = (("mem_size", ctypes.c_size_t), ("mem_buffer", ctypes.c_void_p), ("no_alloc", ctypes.c_bool))


def call(name: str, *arguments: Any) -> Any:
    function = getattr(ggml, f"ggml_{name}")
    function.restype = Pointer
    return function(*(ctypes.c_float(item) if isinstance(item, float) else item for item in arguments))


def run(operation: str, *arguments: Any, dtype: str = "float32") -> Any:
    """The flat result. Each array of float32 or float16 among the arguments becomes a tensor."""
    context = call("init", Options(1 << 26, None, False))

    def tensor(array: Any) -> Any:
        sizes = (ctypes.c_int64 * array.ndim)(*array.shape[::-1])
        made = call("new_tensor", context, int(array.dtype == np.float16), array.ndim, sizes)
        ctypes.memmove(call("get_data", made), array.tobytes(), array.nbytes)
        return made

    result = call(operation, context, *(tensor(item) if isinstance(item, np.ndarray) else item for item in arguments))
    if operation == "flash_attn_ext":
        call("flash_attn_ext_set_prec", result, 10)  # GGML_PREC_F32
    graph = call("new_graph", context)
    call("build_forward_expand", graph, result)
    call("graph_compute_with_ctx", context, graph, 1)
    return np.frombuffer(ctypes.string_at(call("get_data", result), call("nbytes", result).value), dtype)
