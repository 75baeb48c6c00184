"""Gathering, scattering and top-k."""

from functools import partial

from acl_validate.backends.onnxruntime.adapter import backend, int64s, run
from acl_validate.backends.onnxruntime.shaping import TYPES
from acl_validate.core.dtypes import SIGNED, Array
from acl_validate.core.errors import Unsupported

_kernel = partial(backend.kernel, dtypes=TYPES)
_INDICES = {"indices_dtype": ["int64", "int32"]}
_REDUCTIONS = {"reduction": ["none", "add", "mul", "max", "min"]}


def _reduction(reduction: str, x: Array, halves: tuple[str, ...]) -> str:
    if x.dtype == "float16" and reduction not in halves:
        raise Unsupported(f"the runtime has no float16 kernel for reduction={reduction}")
    return reduction


@_kernel("gather", only=_INDICES)
def gather(x: Array, indices: Array, axis: int, negative_indices: bool, indices_dtype: str) -> Array:
    return run("Gather", x, indices, axis=axis)


@_kernel("gather_elements", only=_INDICES)
def gather_elements(x: Array, indices: Array, axis: int, negative_indices: bool, indices_dtype: str) -> Array:
    return run("GatherElements", x, indices, axis=axis)


@_kernel("gather_nd")
def gather_nd(x: Array, indices: Array, negative_indices: bool) -> Array:
    return run("GatherND", x, indices)


@_kernel("scatter", only=_REDUCTIONS)
def scatter(x: Array, indices: Array, updates: Array, reduction: str, negative_indices: bool) -> Array:
    return run("ScatterND", x, indices, updates, reduction=_reduction(reduction, x, ("none",)))


@_kernel("scatter_elements", only={**_REDUCTIONS, **_INDICES})
def scatter_elements(
    x: Array, indices: Array, updates: Array, axis: int, reduction: str, negative_indices: bool, indices_dtype: str
) -> Array:
    return run(
        "ScatterElements", x, indices, updates, axis=axis, reduction=_reduction(reduction, x, ("none", "max", "min"))
    )


@_kernel("top_k", dtypes=["float32", "float16", "float64", *SIGNED, "uint8"])
def top_k(x: Array, k: int, axis: int, largest: bool, ordered: bool) -> tuple[Array, Array]:
    return run("TopK", x, int64s([k]), outputs=2, axis=axis, largest=int(largest), sorted=int(ordered))
