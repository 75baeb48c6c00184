"""ggml's C interface, through ctypes."""

import ctypes
from typing import Any

import numpy as np

from acl_validate.backends.ggml.installation import Build
from acl_validate.core.errors import UsageError

_TYPE_NAMES = {"float32": "f32", "float16": "f16", "bfloat16": "bf16", "int32": "i32", "int64": "i64"}
# The values of `enum ggml_type`, which only grows.
_TYPES = {
    **{"f32": 0, "f16": 1, "q4_0": 2, "q4_1": 3, "q5_0": 6, "q5_1": 7, "q8_0": 8},
    **{"q2_k": 10, "q3_k": 11, "q4_k": 12, "q5_k": 13, "q6_k": 14, "iq4_nl": 20},
    **{"i32": 26, "i64": 27, "bf16": 30, "mxfp4": 39, "nvfp4": 40},
}
_FEATURES = (
    "ssse3",
    "avx",
    "avx2",
    "avx_vnni",
    "avx512",
    "avx512_vnni",
    "amx_int8",
    "neon",
    "dotprod",
    "sve",
    "llamafile",
)
_SCALARS: dict[type, Any] = {bool: ctypes.c_bool, int: ctypes.c_int, np.int64: ctypes.c_int64, float: ctypes.c_float}


class Pointer(ctypes.c_void_p):
    """ctypes would turn a plain c_void_p result into an int. This one stays a pointer, and is false if it is NULL."""


class Library:
    """The base library, and the best of the build's CPU backends that runs on this processor."""

    def __init__(self, build: Build) -> None:
        try:
            self._base = ctypes.CDLL(str(build.base), ctypes.RTLD_GLOBAL)
            candidates = {file: ctypes.CDLL(str(file)) for file in build.cpu}
        except OSError as error:
            raise UsageError(f"backend ggml cannot load its libraries: {error}") from None
        self.cpu_file = max(candidates, key=lambda file: _score(candidates[file]))
        self._cpu = candidates[self.cpu_file]
        if not _score(self._cpu):
            raise UsageError(f"backend ggml: this processor cannot run {self.cpu_file.name}")
        self.backend = self.call("backend_cpu_init")
        self.device = self.call("backend_get_device", self.backend)

    def has(self, function: str) -> bool:
        return hasattr(self._cpu, f"ggml_{function}")

    def call(self, function: str, *arguments: Any, returns: Any = Pointer) -> Any:
        """ggml_<function>. Python's numbers go as bool, int and float, and a NumPy int64 as int64_t or size_t."""
        found = getattr(self._cpu, f"ggml_{function}")
        found.restype = returns
        return found(*(_SCALARS[type(item)](item) if type(item) in _SCALARS else item for item in arguments))

    def version(self) -> str | None:
        return self.call("version", returns=ctypes.c_char_p).decode() if self.has("version") else None

    def features(self) -> list[str]:
        known = (name for name in _FEATURES if self.has(f"cpu_has_{name}"))
        return [name for name in known if self.call(f"cpu_has_{name}", returns=ctypes.c_int)]

    def type_of(self, name: str) -> int:
        """For one of our dtypes or block formats."""
        return _TYPES[_TYPE_NAMES.get(name, name)]

    def has_format(self, name: str) -> bool:
        """Asking an older build for a newer type would abort, so the newest are known by their decoders."""
        return hasattr(self._base, f"dequantize_row_{name.replace('_k', '_K')}")

    def repacking_buffer_types(self) -> list[Pointer]:
        """Those in which the CPU backend lays weights out anew for its fastest kernels, in its order of preference."""
        registry = self.call("backend_dev_backend_reg", self.device)
        address = self.call("backend_reg_get_proc_address", registry, b"ggml_backend_dev_get_extra_bufts")
        if not address:
            return []
        listed = ctypes.CFUNCTYPE(ctypes.POINTER(Pointer), Pointer)(address.value)(self.device)
        found: list[Pointer] = []
        while listed and listed[len(found)]:
            found.append(listed[len(found)])
        return found


def _score(cpu: ctypes.CDLL) -> int:
    """0 if this processor lacks something that it needs. Only a build with several CPU backends scores them."""
    return int(cpu.ggml_backend_score()) if hasattr(cpu, "ggml_backend_score") else 1
