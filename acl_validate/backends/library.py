"""Loading a shared library that was built with acl_validate.h. This runs in the child."""

import ctypes
import os
import platform
import re
from collections.abc import Callable

from acl_validate.backends import catalog
from acl_validate.core.errors import UsageError

_SUFFIX = re.compile(r"\.(so(\.[0-9]+)*|dylib)$")
_ELF_MACHINES = {3: "i386", 40: "arm", 62: "x86_64", 183: "aarch64", 243: "riscv64"}


def names_library(spec: str) -> bool:
    """A library after a bundled backend's name, as in ggml:libggml-cpu.so, is that backend's option."""
    return _SUFFIX.search(spec) is not None and spec.partition(":")[0] not in catalog.bundled()


def open_library(file: str) -> Callable[[int, int], int]:
    """The library's function that serves the wire protocol on two descriptors, until the first one ends."""
    if not os.path.isfile(file):
        raise UsageError(f"backend library {file} does not exist")
    try:
        # A bare name would be looked up on the loader's path, and not here.
        library = ctypes.CDLL(os.path.abspath(file))
    except OSError as error:
        raise UsageError(f"backend library {file} cannot be loaded: {_foreign(file) or error}") from None
    if not hasattr(library, "acl_validate_serve"):
        raise UsageError(f"backend library {file} lists no kernels: one of its source files must use ACLV_BACKEND")
    return library.acl_validate_serve


def _foreign(file: str) -> str | None:
    """The loader says only "no such file" of a library for another processor."""
    if not os.access(file, os.R_OK):
        return None
    with open(file, "rb") as stream:
        start = stream.read(20)
    machine = _ELF_MACHINES.get(int.from_bytes(start[18:], "little")) if start.startswith(b"\x7fELF") else None
    if machine is None or machine == platform.machine():
        return None
    return f"it is built for {machine}; build it as a program, and use --backend 'exec:qemu-{machine} ./PROGRAM'"
