"""Contractions."""

import math

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS


@implements("einsum", dtypes=FLOATS, strided=True, uses=["cublas"])
def einsum(a: Tensor, b: Tensor | None, equation: str) -> Tensor:
    return torch.einsum(equation, a) if b is None else torch.einsum(equation, a, b)


@implements("batched_gemm", dtypes=FLOATS, strided=True, uses=["cublas"])
def batched_gemm(a: Tensor, b: Tensor, alpha: float, transpose_a: bool, transpose_b: bool) -> Tensor:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])

    def operand(x: Tensor, transpose: bool) -> Tensor:
        matrices = x.expand(*batch, -1, -1).reshape(math.prod(batch), *x.shape[-2:])
        return matrices.mT if transpose else matrices

    y = torch.baddbmm(a.new_zeros(()), operand(a, transpose_a), operand(b, transpose_b), beta=0, alpha=alpha)
    return y.reshape(*batch, *y.shape[1:])
