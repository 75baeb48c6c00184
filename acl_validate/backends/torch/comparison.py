"""The comparisons, and select."""

import torch

from acl_validate.backends.torch.adapter import CODES, NUMBERS, array, declare, quantized, tensor
from acl_validate.core.dtypes import FLOATS, SIGNED, UNSIGNED, Array

_ALL = (*FLOATS, *SIGNED, *UNSIGNED, "bool")
_FUNCTIONS = {
    "equal": torch.eq,
    "not_equal": torch.ne,
    "less": torch.lt,
    "less_equal": torch.le,
    "greater": torch.gt,
    "greater_equal": torch.ge,
}


def _define(op: str) -> None:
    @declare(op, dtypes=_ALL if op in ("equal", "not_equal") else NUMBERS, strided=True)
    def kernel(x: Array, y: Array) -> Array:
        return array(_FUNCTIONS[op](tensor(x), tensor(y)))

    @declare(op, dtypes=CODES)
    def on_codes(x: Array, y: Array, x_scale: float, x_zero_point: int, y_scale: float, y_zero_point: int) -> Array:
        return array(_FUNCTIONS[op](quantized(x, x_scale, x_zero_point), quantized(y, y_scale, y_zero_point)))


for _op in _FUNCTIONS:
    _define(_op)


@declare("select", dtypes=_ALL, strided=True)
def select(x: Array, y: Array, condition: Array) -> Array:
    return array(torch.where(tensor(condition), tensor(x), tensor(y)))
