"""Gathering, scattering and top-k."""

from typing import Any

import paddle

from acl_validate.backends.paddle.table import Tensor, kernel

_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"none": "assign", "add": "add", "mul": "mul", "max": "amax", "min": "amin"}


@kernel("gather", only=_INDICES)
def gather(x: Tensor, indices: Tensor, axis: int, indices_dtype: str, negative_indices: bool) -> Any:
    if indices.ndim < 2:
        return paddle.gather(x, indices, axis)
    axis %= x.ndim
    shape = [*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]]
    return paddle.gather(x, indices.flatten(), axis).reshape(shape)


@kernel("gather_elements", "take_along_axis", only=_INDICES)
def gather_elements(x: Tensor, indices: Tensor, axis: int, indices_dtype: str, negative_indices: bool) -> Any:
    return paddle.take_along_axis(x, indices, axis, broadcast=False)


@kernel("gather_nd", only=_INDICES)
def gather_nd(x: Tensor, indices: Tensor, indices_dtype: str, negative_indices: bool) -> Any:
    return paddle.gather_nd(x, indices)


@kernel("scatter", "scatter_nd_add", only=_INDICES | {"reduction": ["add"]})
def scatter(x: Tensor, indices: Tensor, updates: Tensor, indices_dtype: str, negative_indices: bool) -> Any:
    return paddle.scatter_nd_add(x, indices, updates)


@kernel("scatter", "index_put", name="index_put", only=_INDICES | {"reduction": ["none", "add"]})
def index_put(
    x: Tensor, indices: Tensor, updates: Tensor, reduction: str, indices_dtype: str, negative_indices: bool
) -> Any:
    places = indices.reshape([-1, indices.shape[-1]])
    values = updates.reshape([len(places), *x.shape[indices.shape[-1] :]])
    return paddle.index_put(x, paddle.unstack(places, 1), values, accumulate=reduction == "add")


@kernel("scatter_elements", "put_along_axis", only=_INDICES | {"reduction": list(_REDUCTIONS)})
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, axis: int, reduction: str, indices_dtype: str, negative_indices: bool
) -> Any:
    return paddle.put_along_axis(x, indices, updates, axis, _REDUCTIONS[reduction], broadcast=False)


@kernel("top_k", "top_k_v2")
def top_k(x: Tensor, k: int, axis: int, largest: bool, ordered: bool) -> Any:
    return tuple(paddle.topk(x, k, axis, largest, ordered))
