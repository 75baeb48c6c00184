"""One small ggml graph: built, run, read and freed. Shapes are NumPy's, which are the reverse of ggml's."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from acl_validate.backends.current_call import thread_count
from acl_validate.backends.ggml.library import Library, Pointer
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

_CONTEXT_BYTES = 1 << 19  # for the descriptions of the tensors and the graph; the data is in buffers
_MOST_AXES = 4


class _ContextOptions(ctypes.Structure):
    _fields_ = (("mem_size", ctypes.c_size_t), ("mem_buffer", ctypes.c_void_p), ("no_alloc", ctypes.c_bool))


class _Upload(NamedTuple):
    tensor: Pointer
    array: Array


class Graph(ExitStack):
    """`graph.mul_mat(a, b)` calls ggml_mul_mat(context, a, b), and likewise for every other operation."""

    def __init__(self, library: Library, *, repack: bool) -> None:
        super().__init__()
        self.library, self._repack = library, repack
        self._context = self._new_context()
        self._uploads: list[_Upload] = []

    def __getattr__(self, operation: str) -> Callable[..., Pointer]:
        if not self.library.has(operation):
            raise Unsupported(f"this build has no ggml_{operation}")
        return lambda *arguments: self.library.call(operation, self._context, *arguments)

    def tensor(self, array: Array, format: str | None = None) -> Pointer:
        """An input. With a `format`, the last axis of the array is packed bytes."""
        return self._input(self._context, array, format)

    def as_float32(self, array: Array) -> Pointer:
        return self.converted(self.tensor(array), "float32") if array.dtype != np.float32 else self.tensor(array)

    def converted(self, tensor: Pointer, dtype: str) -> Pointer:
        return self.cast(tensor, self.library.type_of(dtype))

    def with_weights(self, array: Array, format: str, use: Callable[[Pointer], Pointer]) -> Pointer:
        """`use(weights)`, with the weights in the first repacking buffer that can serve it, as llama.cpp has them."""
        call = self.library.call
        for buffer_type in self.library.repacking_buffer_types() if self._repack else ():
            context = self._new_context()
            result = use(self._input(context, array, format))
            self._own(call("backend_alloc_ctx_tensors_from_buft", context, buffer_type))
            if call("backend_supports_op", self.library.backend, result, returns=ctypes.c_bool):
                return result
            self._uploads.pop()
        return use(self.tensor(array, format))

    def compute(self, *results: Pointer) -> None:
        call, backend, graph = self.library.call, self.library.backend, self.new_graph()
        for result in results:
            call("build_forward_expand", graph, result, returns=None)
        self._own(call("backend_alloc_ctx_tensors", self._context, backend))
        for position in range(call("graph_n_nodes", graph, returns=ctypes.c_int)):
            node = call("graph_node", graph, position)
            if not call("backend_supports_op", backend, node, returns=ctypes.c_bool):
                raise Unsupported(f"ggml refuses this {call('op_desc', node, returns=ctypes.c_char_p).decode()}")
        for tensor, array in self._uploads:
            call("backend_tensor_set", tensor, Pointer(array.ctypes.data), np.int64(0), np.int64(array.nbytes))
        call("backend_cpu_set_n_threads", backend, thread_count(), returns=None)
        if status := call("backend_graph_compute", backend, graph, returns=ctypes.c_int):
            raise RuntimeError(call("status_to_string", status, returns=ctypes.c_char_p).decode())

    def read(self, tensor: Pointer, shape: Shape, dtype: str) -> Array:
        """A contiguous tensor that has been computed."""
        array, size = (
            np.empty(shape, DTYPES[dtype].storage),
            self.library.call("nbytes", tensor, returns=ctypes.c_size_t),
        )
        if size != array.nbytes:
            raise RuntimeError(f"ggml gave {size} bytes where {array.nbytes} were expected")
        self.library.call("backend_tensor_get", tensor, Pointer(array.ctypes.data), np.int64(0), np.int64(size))
        return array

    def run(self, result: Pointer, shape: Sequence[int], dtype: Any = "float32") -> Array:
        self.compute(result)
        return self.read(result, tuple(shape), str(dtype))

    def _new_context(self) -> Pointer:
        context: Pointer = self.library.call("init", _ContextOptions(_CONTEXT_BYTES, None, True))
        self.callback(self.library.call, "free", context, returns=None)
        return context

    def _own(self, buffer: Pointer) -> None:
        if not buffer:
            raise MemoryError("ggml could not allocate a buffer")
        self.callback(self.library.call, "backend_buffer_free", buffer, returns=None)

    def _input(self, context: Pointer, array: Array, format: str | None) -> Pointer:
        if array.ndim > _MOST_AXES:
            raise Unsupported(f"ggml's tensors have up to {_MOST_AXES} axes")
        array, call = np.ascontiguousarray(array), self.library.call
        kind, sizes = self.library.type_of(format or str(array.dtype)), list(array.shape[::-1])
        if format is not None:
            blocks = sizes[0] // call("type_size", kind, returns=ctypes.c_size_t)
            sizes[0] = blocks * call("blck_size", kind, returns=ctypes.c_int64)
        tensor: Pointer = call("new_tensor", context, kind, len(sizes), (ctypes.c_int64 * len(sizes))(*sizes))
        self._uploads.append(_Upload(tensor, array))
        return tensor
