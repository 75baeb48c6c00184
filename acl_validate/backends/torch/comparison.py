"""The comparisons, and select."""

import torch
from torch import Tensor

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.table import CODES, NUMBERS, implements
from acl_validate.core.dtypes import FLOATS, SIGNED, UNSIGNED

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
    @implements(op, dtypes=_ALL if op in ("equal", "not_equal") else NUMBERS, strided=True)
    def kernel(x: Tensor, y: Tensor) -> Tensor:
        return _FUNCTIONS[op](x, y)

    @implements(op, dtypes=CODES)
    def on_codes(x: Tensor, y: Tensor, x_scale: float, x_zero_point: int, y_scale: float, y_zero_point: int) -> Tensor:
        return _FUNCTIONS[op](quantized(x, x_scale, x_zero_point), quantized(y, y_scale, y_zero_point))


for _op in _FUNCTIONS:
    _define(_op)


@implements("select", dtypes=_ALL, strided=True)
def select(x: Tensor, y: Tensor, condition: Tensor) -> Tensor:
    return torch.where(condition, x, y)
