"""Scaled and grouped products."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOAT8S
from acl_validate.core.errors import Unsupported

_ALIGNMENT = 16  # bytes


@implements("scaled_matmul", name="_scaled_mm", dtypes=FLOAT8S, needs=["cpu"])
def scaled_matmul(
    a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor, bias: Tensor | None, b_dtype: str, out_dtype: str
) -> Tensor:
    """On the CPU it has only one scale for each tensor."""
    return torch._scaled_mm(a, b.T.contiguous().T, a_scales, b_scales, bias, out_dtype=getattr(torch, out_dtype))


@implements("grouped_matmul", name="_grouped_mm", dtypes=["float32", "float16", "bfloat16"], needs=["cpu", "eager"])
def grouped_matmul(a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    if any(length * a.element_size() % _ALIGNMENT for length in b.shape[1:]):
        raise Unsupported(f"_grouped_mm needs rows that are multiples of {_ALIGNMENT} bytes")
    return torch._grouped_mm(a, b, offsets)
