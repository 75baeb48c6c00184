"""NumPy's functions that have no rule of their own, in terms of those that have."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.tolerance.derived.numpy_arrays import COMPOSITES, Tracked, cast, current, is_real, run, tracked
from acl_validate.tolerance.derived.table import no_rule


def _composite(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Its inner values are not the author's to see."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def as_one_operation(*args: Any, **options: Any) -> Any:
            steps = current()
            with steps.as_one_operation(hidden=True):
                result = function(*args, **options)
            if isinstance(result, Tracked) and result.dtype.kind == "f":
                return Tracked(steps.revealed(result.values, result.memory.grade), result.memory.grade)
            return result

        COMPOSITES.update(dict.fromkeys(names, as_one_operation))
        return function

    return register


@_composite("var")
def _variance(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False, correction: float = 0
) -> Any:
    a = a if dtype is None else cast(a, dtype)
    total = np.sum(np.square(np.abs(a - np.mean(a, axis, keepdims=True))), axis, keepdims=keepdims)
    return total / max(a.size // max(total.size, 1) - ddof - correction, 0)


@_composite("std")
def _deviation(*args: Any, **options: Any) -> Any:
    return np.sqrt(_variance(*args, **options))


@_composite("norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    of_matrices = x.ndim == 2 if axis is None else np.size(axis) == 2
    if of_matrices and ord not in (None, "fro"):
        raise no_rule(f"numpy.linalg.norm of a matrix with ord={ord!r}")
    return _vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord in (None, "fro") else ord)


@_composite("vector_norm")
def _vector_norm(x: Any, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Any:
    sizes = np.abs(x)
    if math.isinf(ord):
        return (np.max if ord > 0 else np.min)(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return cast(np.sum(sizes != 0, axis, keepdims=keepdims), float)
    return np.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


@_composite("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    a, weights = tracked(a), tracked(weights)
    if weights.shape != a.shape:
        weights = np.moveaxis(weights.reshape(-1, *[1] * (a.ndim - 1)), 0, axis)
    return np.sum(a * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


@_composite("diff")
def _differences(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    def along(part: Any) -> Any:
        return np.moveaxis(part if np.ndim(part) else np.full_like(np.take(a, [0], axis), part), axis, 0)

    a = np.concatenate([along(part) for part in (prepend, a, append) if part is not None])
    for _ in range(n):
        a = a[1:] - a[:-1]
    return np.moveaxis(a, 0, axis)


@_composite("round", "around")
def _round(a: Any, decimals: int = 0) -> Any:
    if not is_real(a.values):
        return run("round", np.round, a, decimals)
    return np.rint(a * 10.0**decimals) / 10.0**decimals if decimals else np.rint(a)


@_composite("polyval")
def _polynomial(p: Any, x: Any) -> Any:
    return functools.reduce(lambda total, coefficient: total * x + coefficient, p, np.zeros_like(x))


@_composite("logaddexp.reduce")
def _log_sum_exp(array: Any, axis: Any = 0, keepdims: bool = False) -> Any:
    largest = np.max(array, axis, keepdims=True)
    shift = np.where(np.isfinite(largest), largest, 0)
    found = np.log(np.sum(np.exp(array - shift), axis, keepdims=True)) + shift
    return found if keepdims else np.squeeze(found, axis)


@_composite("logaddexp.accumulate")
def _running_log_sum_exp(array: Any, axis: int = 0) -> Any:
    totals: list[Any] = []
    for part in np.moveaxis(array, axis, 0):
        totals.append(np.logaddexp(totals[-1], part) if totals else part)
    return np.stack(totals, axis)


def _along_axis(func1d: Callable[..., Any], axis: int, arr: Any, *args: Any, **options: Any) -> Any:
    rows = np.moveaxis(arr, axis, -1)
    found = np.stack([tracked(func1d(row, *args, **options)) for row in rows.reshape(-1, rows.shape[-1])])
    outer, inner = rows.ndim - 1, range(found.ndim - 1)
    found = found.reshape(*rows.shape[:-1], *found.shape[1:])
    return np.moveaxis(found, [outer + k for k in inner], [axis % arr.ndim + k for k in inner])


def _put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    index = list(np.indices(indices.shape, sparse=True))
    index[axis] = indices
    arr[tuple(index)] = values


def _put_mask(a: Any, mask: Any, values: Any) -> None:
    a[...] = np.where(mask, np.resize(values, a.shape), a)


def _copy_to(dst: Any, src: Any, casting: str = "", where: Any = True) -> None:
    dst[...] = np.where(where, src, dst)


def _result_type(*given: Any) -> Any:
    return np.result_type(*(one.dtype if isinstance(one, Tracked) else one for one in given))


def _fill_diagonal(a: Any, val: Any) -> None:
    a[(np.arange(min(a.shape)),) * a.ndim] = val


COMPOSITES.update(
    apply_along_axis=_along_axis,
    astype=lambda x, dtype, copy=True: cast(x, dtype),
    copyto=_copy_to,
    empty_like=lambda *args, **options: np.zeros_like(*args, **options),
    fill_diagonal=_fill_diagonal,
    multi_dot=lambda arrays: functools.reduce(np.matmul, arrays),
    ptp=lambda a, axis=None, keepdims=False: np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims),
    put_along_axis=_put_along_axis,
    putmask=_put_mask,
    result_type=_result_type,
)
