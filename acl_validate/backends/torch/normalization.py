"""Normalisation."""

from functools import partial

import torch
from torch.nn import functional

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.backends.torch.fused import activate
from acl_validate.core.dtypes import FLOATS, Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape

_kernel = partial(declare, dtypes=FLOATS, layouts=LAYOUTS, strided=True)


def _normalised_shape(x: Array, axis: int, *parameters: Array | None) -> Shape:
    if not -x.ndim <= axis < x.ndim or any(p is not None and p.shape != x.shape[axis:] for p in parameters):
        raise Unsupported("torch takes the normalised shape, which scale and bias must have")
    return x.shape[axis:]


@_kernel("layer_norm")
def layer_norm(x: Array, scale: Array | None, bias: Array | None, axis: int, epsilon: float) -> Array:
    shape = _normalised_shape(x, axis, scale, bias)
    return array(functional.layer_norm(tensor(x), shape, tensor(scale), tensor(bias), epsilon))


@_kernel("rms_norm")
def rms_norm(x: Array, scale: Array | None, axis: int, epsilon: float) -> Array:
    return array(functional.rms_norm(tensor(x), list(_normalised_shape(x, axis, scale)), tensor(scale), epsilon))


@_kernel("batch_norm")
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    scale: Array | None,
    bias: Array | None,
    epsilon: float,
    activation: str,
    activation_args: tuple[float, ...],
    layout: str,
) -> Array:
    y = functional.batch_norm(
        tensor(x, layout), tensor(mean), tensor(variance), tensor(scale), tensor(bias), eps=epsilon
    )
    return array(activate(y, activation, activation_args), layout)


@_kernel("instance_norm")
def instance_norm(x: Array, scale: Array | None, bias: Array | None, epsilon: float, layout: str) -> Array:
    given = tensor(x, layout)
    if given.shape[2:].numel() == 1:
        raise Unsupported("torch needs more than one element in each plane")
    return array(functional.instance_norm(given, weight=tensor(scale), bias=tensor(bias), eps=epsilon), layout)


@_kernel("group_norm")
def group_norm(x: Array, scale: Array | None, bias: Array | None, groups: int, epsilon: float, layout: str) -> Array:
    return array(torch.group_norm(tensor(x, layout), groups, tensor(scale), tensor(bias), epsilon), layout)


@_kernel("local_response_norm", only={"extra_tap": ["before"]})
def local_response_norm(x: Array, size: int, alpha: float, beta: float, bias: float, layout: str) -> Array:
    return array(functional.local_response_norm(tensor(x, layout), size, alpha, beta, bias), layout)


@_kernel("l2_normalize", only={"epsilon_mode": ["max_norm"]})
def l2_normalize(x: Array, axis: int, epsilon: float) -> Array:
    return array(functional.normalize(tensor(x), dim=axis, eps=epsilon))
