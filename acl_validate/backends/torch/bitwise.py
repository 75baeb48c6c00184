"""Logic on bits."""

import torch

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.core.dtypes import INTEGERS, SIGNED, Array


@declare("bitwise_not", dtypes=(*SIGNED, "uint8"), strided=True)
def bitwise_not(x: Array) -> Array:
    return array(torch.bitwise_not(tensor(x)))


def _define(op: str) -> None:
    @declare(op, dtypes=INTEGERS, strided=True)
    def kernel(x: Array, y: Array) -> Array:
        return array(getattr(torch, op)(tensor(x), tensor(y)))


for _op in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    _define(_op)
