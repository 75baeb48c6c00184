"""Our arguments in the forms that torch takes."""

import torch
from torch import Tensor

from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


def quantized(codes: Tensor, scale: float, zero_point: int) -> Tensor:
    """The codes as a quantised tensor. The backend turns a quantised result back into its codes."""
    return torch._make_per_tensor_quantized_tensor(codes, scale, zero_point)


def unrescaled(codes: Tensor, given: tuple[float, int], wanted: tuple[float, int]) -> Tensor:
    """`quantized`, for an operator whose result has its input's scale and zero point."""
    if given != wanted:
        raise Unsupported("this quantised operator keeps the input's scale and zero point")
    return quantized(codes, *given)


def one_sided(pads: PadPairs) -> Shape:
    if any(before != after for before, after in pads):
        raise Unsupported("torch pads both ends alike")
    return tuple(before for before, _ in pads)
