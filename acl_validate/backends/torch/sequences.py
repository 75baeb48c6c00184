"""Range and fill."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import NUMBERS, implements
from acl_validate.core.dtypes import DTYPES, FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE


def _number(value: float, dtype: str) -> float:
    return value if dtype in FLOATS else int(value)


def _stored_as(dtype: str) -> torch.dtype:
    return getattr(torch, DTYPES[dtype].stored_as)


@implements("range", dtypes=NUMBERS)
def progression(start: float, stop: float, step: float, dtype: str, device: torch.device) -> Tensor:
    numbers = [_number(value, dtype) for value in (start, stop, step)]
    return torch.arange(*numbers, dtype=_stored_as(dtype), device=device)


@implements("fill", dtypes=MOVABLE)
def fill(shape: Shape, value: float, dtype: str, device: torch.device) -> Tensor:
    return torch.full(shape, _number(value, dtype), dtype=_stored_as(dtype), device=device)
