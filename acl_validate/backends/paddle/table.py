"""The table of Paddle's operators: functions that take and return its tensors."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import paddle

from acl_validate.backends.backend import Function
from acl_validate.backends.table import Table
from acl_validate.signatures.registry import find_signature

Tensor: TypeAlias = Any
Paths: TypeAlias = tuple[str, ...]

# How a function is run. Making a predictor takes some 30 ms, so that path is for operators that oneDNN computes.
EAGER, INFERENCE, BOTH = ("eager",), ("inference",), ("eager", "inference")

TABLE = Table(__package__, single=(), paths=EAGER)

_REGISTRY = paddle.base.core._get_all_register_op_kernels("phi")
_PLAIN_CPU = re.compile(r"data_type\[(?:.*::)?(\w+?)(?:_t)?\].*place\[Place\(cpu\)\].*library_type\[PLAIN\]")
_C_NAMES = {"float": "float32", "double": "float64", "int": "int32"}
# A few kernels take these, but to the Python interface "uint16" means bfloat16, and the others do not exist.
_HIDDEN = {"uint16", "uint32", "uint64"}


def registered(name: str) -> set[str]:
    """The dtypes that this build has a CPU kernel of that name for."""
    found = filter(None, map(_PLAIN_CPU.search, _REGISTRY.get(name, ())))
    return {_C_NAMES.get(match[1], match[1]) for match in found} - _HIDDEN


def kernel(
    op: str, native: str | None = None, *, dtypes: Sequence[str] | None = None, **options: Any
) -> Callable[[Function], Function]:
    """Add a function to the table. `options` are those of `Backend.kernel`, `paths` and `single`.

    Its dtypes are those of the kernel that Paddle registers as `native` (by default `op`); `dtypes` narrows them.
    `single` names the attributes that Paddle holds in float32, so that a float64 case can have only such values.
    """
    wanted = find_signature(op).dtypes if dtypes is None else dtypes
    return TABLE.add(op, [dtype for dtype in wanted if dtype in registered(native or op)], **options)


def data_format(layout: str, rank: int) -> str:
    spatial = {3: "L", 4: "HW", 5: "DHW"}[rank]
    return f"N{spatial}C" if layout == "NHWC" else f"NC{spatial}"


def flat(pads: tuple[tuple[int, int], ...]) -> list[int]:
    return [amount for pair in pads for amount in pair]
