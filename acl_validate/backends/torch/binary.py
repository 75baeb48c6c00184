"""prelu and pow. torch has no squared difference."""

import math

import torch
from torch.nn import functional

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.core.dtypes import FLOATS, Array
from acl_validate.core.errors import Unsupported


@declare("prelu", dtypes=FLOATS, strided=True)
def prelu(x: Array, slope: Array) -> Array:
    """torch's slopes run along axis 1, so the axes that they span are moved there as one."""
    given, sizes = tensor(x), (1,) * (x.ndim - slope.ndim) + slope.shape
    spanned = [axis for axis, size in enumerate(sizes) if size > 1]
    if not spanned:
        return array(functional.prelu(given, tensor(slope).reshape(1)))
    first, end = spanned[0], spanned[-1] + 1
    if sizes[first:end] != x.shape[first:end]:
        raise Unsupported("torch's slopes run along one axis, or several that are adjacent")
    grouped = given.reshape(math.prod(x.shape[:first]), slope.size, -1)
    return array(functional.prelu(grouped, tensor(slope).reshape(-1)).reshape(x.shape))


@declare("pow", dtypes=FLOATS, strided=True)
def power(x: Array, y: Array) -> Array:
    """A scalar exponent goes in as a number, which is how models give it and what has the fast paths."""
    exponent = tensor(y)
    return array(torch.pow(tensor(x), exponent if y.ndim else exponent.item()))
