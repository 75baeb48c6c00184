"""Normalisation. The other kinds have no operator of their own: converters spell them out in arithmetic."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node, options
from acl_validate.backends.litert.table import kernel

_ODD = list(range(1, 12, 2))  # a window is given by its radius


@kernel("l2_normalize", ["float32"], only={"rank": [1, 2, 3, 4], "epsilon": [1e-6], "epsilon_mode": ["max_norm"]})
def l2_normalize(x: Tensor, result: Type) -> Any:
    return node("L2_NORMALIZATION", [x], result, options("L2Norm"))


@kernel("local_response_norm", ["float32"], layouts=["NHWC"], only={"rank": [4], "scaled": [False], "size": _ODD})
def local_response_norm(x: Tensor, result: Type, size: int, alpha: float, beta: float, bias: float) -> Any:
    settings = options("LocalResponseNormalization", radius=size // 2, bias=bias, alpha=alpha, beta=beta)
    return node("LOCAL_RESPONSE_NORMALIZATION", [x], result, settings)
