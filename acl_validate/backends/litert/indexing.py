"""Gathering, scattering and top-k."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.nodes import BODY, Decoded, Tensor, Type, constant, node, options, plain
from acl_validate.backends.litert.table import BASIC, MOST, kernel
from acl_validate.signatures.rules.data_movement import MOVABLE

_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"add": "ADD", "mul": "MULTIPLY", "max": "MAXIMUM", "min": "MINIMUM"}


@kernel("gather", MOST, only=_INDICES)
def gather(x: Tensor, indices: Tensor, result: Type, axis: int) -> Any:
    return node("GATHER", [x, indices], result, options("Gather", axis=axis))


@kernel("gather_nd", MOST, only=_INDICES)
def gather_nd(x: Tensor, indices: Tensor, result: Type) -> Any:
    return node("GATHER_ND", [x, indices], result)


@kernel(
    "scatter",
    [dtype for dtype in MOVABLE if dtype != "bfloat16"],
    only=_INDICES | {"reduction": ["none", *_REDUCTIONS]},
)
def scatter(x: Tensor, indices: Tensor, updates: Tensor, result: Type, reduction: str) -> Any:
    """StableHLO's operator. SCATTER_ND writes into zeros, not into a given tensor."""
    indexed, leading = list(range(indices.shape[-1])), len(indices.shape) - 1
    settings = options(
        "StablehloScatter",
        updateWindowDims=list(range(leading, len(updates.shape))),
        insertedWindowDims=indexed,
        scatterDimsToOperandDims=indexed,
        indexVectorDim=leading,
        updateComputationSubgraphIndex=BODY,
    )
    body = [] if reduction == "none" else [f"STABLEHLO_{_REDUCTIONS[reduction]}"]
    return node("STABLEHLO_SCATTER", [x, indices, updates], result, settings, body=body)


@kernel("top_k", BASIC)
def top_k(x: Tensor, result: Type, k: int) -> Any:
    found = node("TOPK_V2", [x, constant(k)], [result, plain(np.int32)])
    return Decoded(found, lambda values, indices: (values, indices.astype(np.int64)))
