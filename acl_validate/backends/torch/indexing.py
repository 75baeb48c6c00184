"""Gathering, scattering and top-k."""

from functools import partial

from torch import Tensor

from acl_validate.backends.torch.table import NUMBERS, implements
from acl_validate.core.errors import Unsupported

_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}
_kernel = partial(implements, dtypes=(*NUMBERS, "bool"), strided=True)


@_kernel("gather", name="index_select", only=_INDICES)
def index_select(x: Tensor, indices: Tensor, axis: int, indices_dtype: str) -> Tensor:
    if indices.ndim != 1:
        raise Unsupported("index_select takes a vector of indices")
    return x.index_select(axis, indices)


@_kernel("gather", name="index", only=_INDICES)
def index(x: Tensor, indices: Tensor, axis: int, negative_indices: bool, indices_dtype: str) -> Tensor:
    leading = (slice(None),) * (axis + x.ndim * (axis < 0))
    return x[(*leading, indices)]


@_kernel("gather_elements", only=_INDICES)
def gather_elements(x: Tensor, indices: Tensor, axis: int, indices_dtype: str) -> Tensor:
    return x.gather(axis, indices)


@_kernel("gather_nd", only=_INDICES)
def gather_nd(x: Tensor, indices: Tensor, negative_indices: bool, indices_dtype: str) -> Tensor:
    return x[indices.unbind(-1)]


@_kernel("scatter", only={"reduction": ["none", "add"], **_INDICES})
def scatter(
    x: Tensor, indices: Tensor, updates: Tensor, reduction: str, negative_indices: bool, indices_dtype: str
) -> Tensor:
    return x.index_put(indices.unbind(-1), updates, accumulate=reduction == "add")


@_kernel("scatter_elements", only={"reduction": ["none", *_REDUCTIONS], **_INDICES})
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, axis: int, reduction: str, indices_dtype: str
) -> Tensor:
    if reduction == "none":
        return x.scatter(axis, indices, updates)
    return x.scatter_reduce(axis, indices, updates, _REDUCTIONS[reduction])


@_kernel("top_k", dtypes=NUMBERS)
def top_k(x: Tensor, k: int, axis: int, largest: bool, ordered: bool) -> tuple[Tensor, ...]:
    return tuple(x.topk(k, axis, largest, ordered))
