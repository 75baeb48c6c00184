"""Normalisation."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.fused import activate
from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape

_kernel = partial(implements, dtypes=FLOATS, layouts=LAYOUTS, strided=True)


def _normalised_shape(x: Tensor, axis: int, *parameters: Tensor | None) -> Shape:
    if not -x.ndim <= axis < x.ndim or any(p is not None and p.shape != x.shape[axis:] for p in parameters):
        raise Unsupported("torch takes the normalised shape, which scale and bias must have")
    return tuple(x.shape[axis:])


@_kernel("layer_norm")
def layer_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int, epsilon: float) -> Tensor:
    shape = _normalised_shape(x, axis, scale, bias)
    return functional.layer_norm(x, shape, scale, bias, epsilon)


@_kernel("rms_norm")
def rms_norm(x: Tensor, scale: Tensor | None, axis: int, epsilon: float) -> Tensor:
    return functional.rms_norm(x, list(_normalised_shape(x, axis, scale)), scale, epsilon)


@_kernel("batch_norm")
def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    epsilon: float,
    activation: str,
    activation_args: tuple[float, ...],
) -> Tensor:
    y = functional.batch_norm(x, mean, variance, scale, bias, eps=epsilon)
    return activate(y, activation, activation_args)


@_kernel("instance_norm")
def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float) -> Tensor:
    if x.shape[2:].numel() == 1:
        raise Unsupported("torch needs more than one element in each plane")
    return functional.instance_norm(x, weight=scale, bias=bias, eps=epsilon)


@_kernel("group_norm")
def group_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, groups: int, epsilon: float) -> Tensor:
    return torch.group_norm(x, groups, scale, bias, epsilon)


@_kernel("local_response_norm", only={"extra_tap": ["before"]})
def local_response_norm(x: Tensor, size: int, alpha: float, beta: float, bias: float) -> Tensor:
    return functional.local_response_norm(x, size, alpha, beta, bias)


@_kernel("l2_normalize", only={"epsilon_mode": ["max_norm"]})
def l2_normalize(x: Tensor, axis: int, epsilon: float) -> Tensor:
    return functional.normalize(x, dim=axis, eps=epsilon)
