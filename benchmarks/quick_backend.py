"""Kernels that cost about what the references do, for any operator. They measure the framework, and prove nothing."""

import inspect
import os
from typing import Any

import numpy as np

from acl_validate import Backend
from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import DTYPES, widen
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.signatures.registry import find_signature

backend = Backend("quick")


def add_kernel(op: str) -> None:
    signature, definition = find_signature(op), find_fixture(op).reference
    dtype = "float32" if "float32" in signature.dtypes else signature.dtypes[0]

    def kernel(out: Any, **arguments: Any) -> None:
        arguments |= {name: widen(value) for name, value in arguments.items() if isinstance(value, np.ndarray)}
        found = call_by_name(definition, arguments | {"nan": "propagate", "dtype": dtype})
        for buffer, value in zip(*(item if isinstance(item, tuple) else (item,) for item in (out, found))):
            kind = DTYPES[str(buffer.dtype)]
            buffer[...] = kind.round(np.asarray(value, np.float64)) if kind.kind == "float" else value

    names = (*signature.inputs, *signature.attributes, "out")
    kernel.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    )
    only = {
        name: [kind.default]
        for name, kind in signature.attributes.items()
        if name.endswith("_dtype") and isinstance(kind.default, str)
    }
    backend.kernel(op, dtypes=[dtype], only=only)(kernel)


for name in os.environ["QUICK_OPS"].split():
    add_kernel(name)
