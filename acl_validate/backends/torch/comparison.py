"""The comparisons, and select."""

import torch

from acl_validate.backends.torch.adapter import array, backend, quantized, tensor
from acl_validate.core.dtypes import FLOATS, SIGNED, UNSIGNED, Array

_ORDERED = (*FLOATS, *SIGNED, "uint8")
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
    @backend.kernel(op, dtypes=_ALL if op in ("equal", "not_equal") else _ORDERED, strided=True)
    def kernel(x: Array, y: Array) -> Array:
        return array(_FUNCTIONS[op](tensor(x), tensor(y)))

    @backend.kernel(op, dtypes=["qasymm8", "qasymm8_signed", "qsymm8"])
    def on_codes(x: Array, y: Array, x_scale: float, x_zero_point: int, y_scale: float, y_zero_point: int) -> Array:
        return array(_FUNCTIONS[op](quantized(x, x_scale, x_zero_point), quantized(y, y_scale, y_zero_point)))


for _op in _FUNCTIONS:
    _define(_op)


@backend.kernel("select", dtypes=_ALL, strided=True)
def select(x: Array, y: Array, condition: Array) -> Array:
    return array(torch.where(tensor(condition), tensor(x), tensor(y)))
