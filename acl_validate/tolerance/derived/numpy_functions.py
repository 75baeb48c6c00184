"""Running a NumPy reference: the functions that make arrays, and those that are written in terms of others."""

import functools
import importlib
import math
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from acl_validate.core.dtypes import SMALL_FLOATS
from acl_validate.tolerance.derived import rules
from acl_validate.tolerance.derived.numpy_arrays import (
    COMPOSITES,
    RUNNING,
    Tracked,
    cast,
    current,
    is_real,
    plain,
    run,
    tracked,
)
from acl_validate.tolerance.derived.steps import Grade, Steps

# NumPy offers no hook for these. For each: the rule, and where `dtype` comes if it is given by position.
_MAKERS = {
    **dict.fromkeys(("array", "asarray", "asanyarray", "ascontiguousarray", "asfortranarray"), ("copy", 1)),
    **dict.fromkeys(("zeros", "ones", "empty", "identity"), ("zeros", 1)),
    **dict.fromkeys(("eye", "tri"), ("eye", 3)),
    "full": ("full", 2),
    "arange": ("arange", 3),
    "linspace": ("linspace", 5),
    "logspace": ("logspace", 5),
}
_OWN_MODULES = ("numpy.", "ml_dtypes", "acl_validate.tolerance.", "acl_validate.core.")
_replacing = threading.RLock()


def call(function: Callable[..., Any], arguments: Mapping[str, Any], steps: Steps) -> list[Any]:
    """The function's outputs, with each of its operations a step."""

    def argument(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        return Tracked(value.copy(), steps.of_inputs if is_real(value) else Grade(steps.wide, made=True))

    given = {name: argument(value) for name, value in arguments.items()}
    with _following(steps):
        found = function(**given)
        outputs = found if isinstance(found, tuple | list) else (found,)
        return [None if output is None else tracked(output).values for output in outputs]


@contextmanager
def _following(steps: Steps) -> Iterator[None]:
    """Other threads, and NumPy itself, find the replaced functions working as ever."""
    with _replacing:
        originals = {name: getattr(np, name) for name in (*_MAKERS, "finfo")}
        for name, original in originals.items():
            setattr(np, name, _replacement(name, original))
        running = RUNNING.set(steps)
        try:
            yield
        finally:
            RUNNING.reset(running)
            for name, original in originals.items():
                setattr(np, name, original)


@functools.cache
def _replacement(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(*args: Any, **options: Any) -> Any:
        if RUNNING.get() is None or sys._getframe(1).f_globals.get("__name__", "").startswith(_OWN_MODULES):
            return original(*args, **options)
        return _limits(original, *args, **options) if name == "finfo" else _make(name, original, args, options)

    return replacement


def _limits(finfo: Callable[..., Any], dtype: Any) -> Any:
    """`finfo(x.dtype)` is about the case's type."""
    case = current().noise.precision.dtype
    if isinstance(dtype, np.dtype) and dtype == np.float64 and case.kind == "float":
        return (
            importlib.import_module("ml_dtypes").finfo(case.storage)
            if case.name in SMALL_FLOATS
            else finfo(case.storage)
        )
    return finfo(dtype)


def _make(name: str, maker: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    rule, place = _MAKERS[name]
    dtype = options.pop("dtype", args[place] if len(args) > place else None)
    if name == "arange":  # its count must not move with a rounded step
        made = Tracked(maker(*map(plain, args[:place]), **options), Grade(current().wide, made=True))
        made = made * 1.0 if is_real(made.values) else made
    else:
        made = run(rule, np.zeros if name == "empty" else maker, *args[:place], **options)
    if dtype is None or (name.startswith("as") and dtype is made.dtype):
        return made
    return cast(made, dtype)


def _composite(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Its inner values are not the author's to see."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def as_one_operation(*args: Any, **options: Any) -> Any:
            steps = current()
            steps.hidden += 1
            try:
                result = function(*args, **options)
            finally:
                steps.hidden -= 1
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
        raise rules.no_rule(f"numpy.linalg.norm of a matrix with ord={ord!r}")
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
def _differences(a: Any, n: int = 1, axis: int = -1) -> Any:
    a = np.moveaxis(a, axis, 0)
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


def _copy_to(dst: Any, src: Any, casting: str = "", where: Any = True) -> None:
    dst[...] = np.where(where, src, dst)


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
)
