"""Logic."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements

_DTYPES = ("bool", "uint8")


@implements("logical_not", dtypes=_DTYPES, strided=True)
def logical_not(x: Tensor) -> Tensor:
    return torch.logical_not(x).to(x.dtype)


def _define(op: str) -> None:
    @implements(op, dtypes=_DTYPES, strided=True)
    def kernel(x: Tensor, y: Tensor) -> Tensor:
        return getattr(torch, op)(x, y).to(x.dtype)


for _op in ("logical_and", "logical_or", "logical_xor"):
    _define(_op)
