"""Running a NumPy reference. The functions that make arrays offer no hook, so they are replaced while it runs."""

import dis
import functools
import importlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from acl_validate.core.dtypes import SMALL_FLOATS, Array
from acl_validate.tolerance.derived import numpy_composites  # noqa: F401  (it fills COMPOSITES)
from acl_validate.tolerance.derived.numpy_arrays import Tracked, cast, current, is_real, plain, run, tracked
from acl_validate.tolerance.derived.steps import RUNNING, Grade, Steps
from acl_validate.tolerance.derived.table import RULES

# For each: the rule, and where `dtype` comes if it is given by position.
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
_LOOK_UPS = {dis.opmap[name] for name in ("LOAD_ATTR", "LOAD_METHOD") if name in dis.opmap}
_CALL_VECTORIZED, _AS_STRIDED = np.vectorize.__call__, stride_tricks.as_strided
_originals: dict[str, Any] = {"__getattr__": vars(np)["__getattr__"]}
_replacing = threading.RLock()


def call(
    function: Callable[..., Any], inputs: Mapping[str, tuple[Array, Grade]], others: Mapping[str, Any], steps: Steps
) -> list[Any]:
    """The function's outputs, with each of its operations a step."""
    arrays = {
        name: Tracked(values, grade if is_real(values) else Grade(steps.wide))
        for name, (values, grade) in inputs.items()
    }
    with _replaced():
        found = function(**arrays, **others)
        outputs = found if isinstance(found, tuple | list) else (found,)
        return [None if output is None else tracked(output).values for output in outputs]


@contextmanager
def _replaced() -> Iterator[None]:
    """The names are taken out of the module, so that its `__getattr__` is asked for them."""
    namespace = vars(np)
    with _replacing:
        if namespace["__getattr__"] is _look_up:  # one reference within another
            yield
            return
        np.vectorize.__call__ = _call_vectorized  # type: ignore[method-assign]
        stride_tricks.as_strided = _as_strided
        namespace["__getattr__"] = _look_up
        for name in (*_MAKERS, "finfo"):
            _originals[name] = namespace[name]
            del namespace[name]
        try:
            yield
        finally:
            namespace.update(_originals)
            stride_tricks.as_strided = _AS_STRIDED
            np.vectorize.__call__ = _CALL_VECTORIZED  # type: ignore[method-assign]


def _look_up(name: str) -> Any:
    """Only `np.NAME` in the reference's Python gets a replacement. Compiled code would take its result for an ndarray
    and crash; NumPy itself and other threads need the originals too."""
    if name not in _originals:
        return _originals["__getattr__"](name)
    caller = sys._getframe(1)
    is_written = caller.f_code.co_code[caller.f_lasti] in _LOOK_UPS
    if RUNNING.get() is None or not is_written or caller.f_globals.get("__name__", "").startswith(_OWN_MODULES):
        return _originals[name]
    return functools.partial(_limits, _originals[name]) if name == "finfo" else functools.partial(_make, name)


def _call_vectorized(vectorized: Any, *args: Any, **options: Any) -> Any:
    """`np.vectorize(math.erf)` is the usual erf without SciPy."""
    function = vectorized.pyfunc
    if RUNNING.get() is not None and getattr(function, "__module__", None) == "math" and function.__name__ in RULES:
        return run(function.__name__, np.vectorize(function, otypes=[float]), *args)
    return _CALL_VECTORIZED(vectorized, *args, **options)


def _as_strided(x: Any, *args: Any, **options: Any) -> Any:
    if isinstance(x, Tracked):
        return run("sliding_window_view", _AS_STRIDED, x, *args, **options)
    return _AS_STRIDED(x, *args, **options)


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


def _make(name: str, /, *args: Any, **options: Any) -> Any:
    maker = _originals[name]
    if RUNNING.get() is None:
        return maker(*args, **options)
    rule, place = _MAKERS[name]
    dtype = options.pop("dtype", args[place] if len(args) > place else None)
    if name == "arange":  # its count must not move with a rounded step
        made = Tracked(maker(*map(plain, args[:place]), **options), Grade(current().wide))
        made = run("arange", np.copy, made) if is_real(made.values) else made
    elif name.startswith("as") and args and isinstance(args[0], Tracked):
        made = args[0]
    else:
        made = run(rule, np.zeros if name == "empty" else maker, *args[:place], **options)
    if dtype is None or (name.startswith("as") and dtype is made.dtype):
        return made
    return cast(made, dtype)
