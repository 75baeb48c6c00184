"""Logic on bits."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import INTEGERS, SIGNED


@implements("bitwise_not", dtypes=(*SIGNED, "uint8"), strided=True)
def bitwise_not(x: Tensor) -> Tensor:
    return torch.bitwise_not(x)


def _define(op: str) -> None:
    @implements(op, dtypes=INTEGERS, strided=True)
    def kernel(x: Tensor, y: Tensor) -> Tensor:
        return getattr(torch, op)(x, y)


for _op in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    _define(_op)
