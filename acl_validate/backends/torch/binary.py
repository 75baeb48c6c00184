"""prelu and pow. torch has no squared difference."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported


@implements("prelu", dtypes=FLOATS, strided=True)
def prelu(x: Tensor, slope: Tensor) -> Tensor:
    """torch's slopes run along axis 1, so the axes that they span are moved there as one."""
    sizes = (1,) * (x.ndim - slope.ndim) + tuple(slope.shape)
    spanned = [axis for axis, size in enumerate(sizes) if size > 1]
    if not spanned:
        return functional.prelu(x, slope.reshape(1))
    first, end = spanned[0], spanned[-1] + 1
    if sizes[first:end] != tuple(x.shape[first:end]):
        raise Unsupported("torch's slopes run along one axis, or several that are adjacent")
    grouped = x.reshape(math.prod(x.shape[:first]), slope.numel(), -1)
    return functional.prelu(grouped, slope.reshape(-1)).reshape(x.shape)


@implements("pow", dtypes=FLOATS, strided=True, needs=["eager"])
def power(x: Tensor, y: Tensor) -> Tensor:
    """A scalar exponent goes in as a number, which is how models give it and what has the fast paths."""
    return torch.pow(x, y if y.ndim else y.item())


@implements("pow", dtypes=FLOATS, strided=True, needs=["compiled"])
def traced_power(x: Tensor, y: Tensor) -> Tensor:
    """A tracer would take the first call's number for a constant."""
    return torch.pow(x, y)
