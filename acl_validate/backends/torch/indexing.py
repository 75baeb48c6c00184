"""Gathering, scattering and top-k."""

from functools import partial

from acl_validate.backends.torch.adapter import NUMBERS, array, declare, tensor
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}
_kernel = partial(declare, dtypes=(*NUMBERS, "bool"), strided=True)


@_kernel("gather", name="index_select", only=_INDICES)
def index_select(x: Array, indices: Array, axis: int, indices_dtype: str) -> Array:
    if indices.ndim != 1:
        raise Unsupported("index_select takes a vector of indices")
    return array(tensor(x).index_select(axis, tensor(indices)))


@_kernel("gather", name="index", only=_INDICES)
def index(x: Array, indices: Array, axis: int, negative_indices: bool, indices_dtype: str) -> Array:
    leading = (slice(None),) * (axis + x.ndim * (axis < 0))
    return array(tensor(x)[(*leading, tensor(indices))])


@_kernel("gather_elements", only=_INDICES)
def gather_elements(x: Array, indices: Array, axis: int, indices_dtype: str) -> Array:
    return array(tensor(x).gather(axis, tensor(indices)))


@_kernel("gather_nd", only=_INDICES)
def gather_nd(x: Array, indices: Array, negative_indices: bool, indices_dtype: str) -> Array:
    return array(tensor(x)[tensor(indices).unbind(-1)])


@_kernel("scatter", only={"reduction": ["none", "add"], **_INDICES})
def scatter(
    x: Array, indices: Array, updates: Array, reduction: str, negative_indices: bool, indices_dtype: str
) -> Array:
    return array(tensor(x).index_put(tensor(indices).unbind(-1), tensor(updates), accumulate=reduction == "add"))


@_kernel("scatter_elements", only={"reduction": ["none", *_REDUCTIONS], **_INDICES})
def scatter_elements(x: Array, indices: Array, updates: Array, axis: int, reduction: str, indices_dtype: str) -> Array:
    target, arguments = tensor(x), (axis, tensor(indices), tensor(updates))
    if reduction == "none":
        return array(target.scatter(*arguments))
    return array(target.scatter_reduce(*arguments, _REDUCTIONS[reduction]))


@_kernel("top_k", dtypes=NUMBERS)
def top_k(x: Array, k: int, axis: int, largest: bool, ordered: bool) -> tuple[Array, ...]:
    return tuple(map(array, tensor(x).topk(k, axis, largest, ordered)))
