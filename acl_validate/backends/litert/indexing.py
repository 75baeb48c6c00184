"""Gathering and top-k. SCATTER_ND is left out: it writes into zeros, not into a given tensor."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.adapter import kernel
from acl_validate.backends.litert.model import Tensor, Type, constant, options, plain, run

_BASIC = ("float32", "int8", "int16", "int32", "int64", "uint8")
_GATHERED = (*_BASIC, "float16", "bfloat16", "bool")
_INDICES = {"indices_dtype": ["int64", "int32"]}


@kernel("gather", _GATHERED, only=_INDICES)
def gather(x: Tensor, indices: Tensor, result: Type, axis: int) -> Any:
    return run("GATHER", [x, indices], result, options("Gather", axis=axis))


@kernel("gather_nd", _GATHERED, only=_INDICES)
def gather_nd(x: Tensor, indices: Tensor, result: Type) -> Any:
    return run("GATHER_ND", [x, indices], result)


@kernel("top_k", _BASIC)
def top_k(x: Tensor, result: Type, k: int) -> Any:
    values, indices = run("TOPK_V2", [x, constant(k)], [result, plain(np.int32)])
    return values, indices.astype(np.int64)
