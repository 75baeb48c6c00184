"""Logic."""

import torch

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.core.dtypes import Array

_DTYPES = ("bool", "uint8")


@declare("logical_not", dtypes=_DTYPES, strided=True)
def logical_not(x: Array) -> Array:
    given = tensor(x)
    return array(torch.logical_not(given, out=given.new_empty(0)))  # `out` sets the result's type


def _define(op: str) -> None:
    @declare(op, dtypes=_DTYPES, strided=True)
    def kernel(x: Array, y: Array) -> Array:
        left = tensor(x)
        return array(getattr(torch, op)(left, tensor(y), out=left.new_empty(0)))


for _op in ("logical_and", "logical_or", "logical_xor"):
    _define(_op)
