"""The NumPy front end: an array whose every operation is a step with a rule."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from acl_validate.core.dtypes import DTYPES, SMALL_FLOATS, Array
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived import rules
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.derived.steps import RUNNING, Grade, Operand, Step, Steps
from acl_validate.tolerance.derived.table import RULES, apply, no_rule
from acl_validate.tolerance.precision import Precision

COMPOSITES: dict[str, Callable[..., Any]] = {}
"""NumPy's functions that are written in terms of others, by name."""

_ARRAYS = (np.ndarray, np.generic)
_BRANCHES = (list, tuple)
_REDUCTIONS = {
    ("add", "reduce"): "sum",
    ("add", "accumulate"): "cumsum",
    ("add", "reduceat"): "sum",
    ("add", "at"): "scattered_sum",
    ("subtract", "at"): "scattered_sum",
    ("multiply", "reduce"): "prod",
    ("multiply", "accumulate"): "cumprod",
}
_TAKE_NUMBERS = ("power", "float_power", "multiply", "divide", "add", "subtract")  # their rules see whole ones too
# Methods that are the function of the same name.
_METHODS = """all any argmax argmin argpartition argsort choose clip conj conjugate cumprod cumsum diagonal dot max mean
min nonzero prod ravel repeat round searchsorted squeeze std sum swapaxes take trace var"""
_LOST = (
    "the reference turns a float array into a plain one, whose roundings the derived bound cannot follow. That happens "
    "in compiled code such as most of SciPy, in np.float32(x), in asarray or as_strided after `from ... import`, "
    "and on writing into an array made outside the reference. Use NumPy's operations, as np.NAME"
)


@dataclass
class _Memory:
    """What an array shares with its views."""

    grade: Grade


class Tracked(NDArrayOperatorsMixin):
    """It is no ndarray, since NumPy would turn one of those into a plain array without a word."""

    def __init__(self, values: Any, grade: Grade | _Memory) -> None:
        self.values = np.asarray(values)
        self.memory = grade if isinstance(grade, _Memory) else _Memory(grade)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For a reference that asks `isinstance(x, np.ndarray)`."""
        return np.ndarray

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes", "strides", "flags", "device"):
            return getattr(self.values, name)
        if name in ("T", "mT", "real", "imag"):
            return run("transpose", operator.attrgetter(name), self)
        if name in ("reshape", "transpose", "flatten", "copy"):
            return lambda *args, **kwargs: run(name, getattr(np.ndarray, name), self, *args, **kwargs)
        if name in _METHODS.split():
            return lambda *args, **kwargs: getattr(np, name)(self, *args, **kwargs)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"an array has no attribute {name!r}")
        if not is_real(self.values):
            return getattr(self.values, name)
        raise no_rule(f"ndarray.{name}")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method == "at":
            return _store(inputs[0], ..., run(_rule_name(name, method), _functional(ufunc.at), *inputs))
        if method in ("reduce", "accumulate") and name == "logaddexp":
            return COMPOSITES["logaddexp." + method](*inputs, **options)
        out, dtype = options.pop("out", (None,))[0], options.pop("dtype", None)
        where = options.pop("where", True) if method == "__call__" else True
        if dtype is not None:
            inputs = (cast(inputs[0], dtype), *inputs[1:])
        if name in _TAKE_NUMBERS:
            inputs = tuple(
                float(one) if type(one) is int and any(map(_is_real_array, inputs)) else one for one in inputs
            )
        result = run(_rule_name(name, method), getattr(ufunc, method), *inputs, **options)
        return result if out is None else _store(out, ..., result if where is True else np.where(where, result, out))

    def __array_function__(self, function: Callable[..., Any], _: Any, args: Any, options: dict[str, Any]) -> Any:
        name, options = function.__name__, dict(options)
        if name in COMPOSITES:
            return COMPOSITES[name](*args, **options)
        if name in ("sort", "argsort") and (options.get("stable") or options.get("kind") in ("stable", "mergesort")):
            name = "stable_sort"
        out, dtype = options.pop("out", None), options.pop("dtype", None)
        if dtype is not None and RULES.get(name) is not rules.exact and isinstance(args[0], Tracked):
            args, dtype = (cast(args[0], dtype), *args[1:]), None
        result = run(name, function, *args, **options)
        result = result if dtype is None else cast(result, dtype)
        return result if out is None else _store(out, ..., result)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if not is_real(self.values) or RUNNING.get() is None:
            return np.array(self.values, dtype, copy=copy)
        if self.ndim:
            raise UsageError(_LOST)
        return np.array(self.item(), dtype)

    def __array_namespace__(self, api_version: str | None = None) -> Any:
        return np

    def __getitem__(self, index: Any) -> Any:
        return run("index", operator.getitem, self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        _store(self, index, value)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.values)

    def __int__(self) -> int:
        return int(self.values)

    def __index__(self) -> int:
        return operator.index(self.values)

    def __float__(self) -> float:
        return float(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return int(np.rint(self)) if digits is None else np.round(self, digits)

    def __hash__(self) -> int:
        return hash(self.values[()])

    def __format__(self, form: str) -> str:
        return format(self.values, form)

    def __repr__(self) -> str:
        return repr(self.values)

    def item(self, *index: Any) -> Any:
        value = self.values.item(*index)
        return current().scalar(value, self.memory.grade) if isinstance(value, float) else value

    def tolist(self) -> Any:
        return [part.tolist() for part in self] if self.ndim else self.item()

    def astype(self, dtype: Any, *_: Any, **__: Any) -> "Tracked":
        return cast(self, dtype)

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, *args: Any, **options: Any) -> None:
        self[...] = np.sort(self, *args, **options)


def current() -> Steps:
    """An array that a reference has kept beyond its run computes exactly."""
    return RUNNING.get() or Steps(Noise(Precision(DTYPES["float64"])))


def is_real(array: Array) -> bool:
    return array.dtype.kind in "fc" or (array.dtype.kind == "V" and array.dtype.name in SMALL_FLOATS)


def _is_real_array(value: Any) -> bool:
    return isinstance(value, Tracked | np.ndarray) and is_real(plain(value))


def plain(value: Any) -> Any:
    return value.values if isinstance(value, Tracked) else value


def tracked(value: Any) -> Tracked:
    """Arrays, numbers and lists of them."""
    return value if isinstance(value, Tracked) else run("copy", np.array, value)


def cast(value: Any, dtype: Any) -> Tracked:
    """Floats stay float64. `x.dtype` is told from `np.float64` by being an instance, and means the inputs' type."""
    array, wanted, steps = tracked(value), np.dtype(dtype), current()
    if wanted.kind == "c":
        return Tracked(array.values.astype(np.complex128), array.memory.grade)
    if wanted.name not in DTYPES or DTYPES[wanted.name].kind != "float":
        return Tracked(array.values.astype(wanted), Grade(steps.wide))
    of_inputs = isinstance(dtype, np.dtype) and wanted == np.float64
    values = array.values.astype(np.float64)
    return Tracked(
        *steps.cast(values, array.memory.grade, steps.of_input().dtype if of_inputs else DTYPES[wanted.name])
    )


def run(name: str, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """`function(*args, **options)` as one step, under the rule for `name`."""
    steps, given = current(), [*args, *options.values()]
    leaves = _leaves(given)
    operands = {place: found for place, leaf in enumerate(leaves) if (found := _operand(leaf, steps)) is not None}
    if name not in RULES and operands:
        raise no_rule(f"numpy.{name}")
    latest: list[Any] = []

    def compute(values: Sequence[Array]) -> list[Array]:
        filled = [plain(leaf) for leaf in leaves]
        for place, value in zip(operands, values):
            filled[place] = value if isinstance(filled[place], np.ndarray) else value.item()
        arguments = _rebuilt(given, iter(filled))
        latest[:] = [function(*arguments[: len(args)], **dict(zip(options, arguments[len(args) :])))]
        return [np.asarray(leaf) for leaf in _leaves(latest) if isinstance(leaf, _ARRAYS)]

    step = Step(steps, name, compute, list(operands.values()), steps.promoted([one.grade for one in operands.values()]))
    paused = RUNNING.set(None)
    try:
        results = iter(apply(RULES.get(name, rules.exact), step))
    finally:
        RUNNING.reset(paused)
    source = leaves[0] if leaves else None
    wrapped = [
        _result(next(results), source, step.grade) if isinstance(leaf, _ARRAYS) else leaf for leaf in _leaves(latest)
    ]
    return _rebuilt(latest, iter(wrapped))[0]


def _operand(leaf: Any, steps: Steps) -> Operand | None:
    if isinstance(leaf, Tracked):
        return Operand(leaf.values, leaf.memory.grade) if is_real(leaf.values) else None
    if isinstance(leaf, (float, *_ARRAYS)) and is_real(array := np.asarray(leaf)):
        wide = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
        return Operand(wide, Grade(steps.wide) if array.ndim else None)
    return None


def _result(values: Array, source: Any, grade: Grade) -> Tracked:
    if values.dtype.kind == "f" and values.dtype != np.float64:  # as from a function of small integers
        values = values.astype(np.float64)
    if isinstance(source, Tracked) and values is source.values:
        return source
    is_view = values.base is not None and isinstance(source, Tracked) and np.may_share_memory(values, source.values)
    return Tracked(values, source.memory if is_view else grade)


def _store(target: Any, index: Any, value: Any) -> Any:
    if not isinstance(target, Tracked):
        target[index] = value
        return target
    source, memory = tracked(value), target.memory
    if is_real(target.values) and source.values.dtype.kind == "f":
        steps, grade = current(), source.memory.grade
        if steps.u(memory.grade) > steps.u(grade):
            source = Tracked(*steps.cast(source.values, grade, memory.grade.dtype))
        memory.grade = steps.promoted((memory.grade, source.memory.grade))
    target.values[_rebuilt([index], map(plain, _leaves([index])))[0]] = source.values
    return target


def _rule_name(ufunc: str, method: str) -> str:
    if method in ("__call__", "outer") or RULES.get(ufunc) is rules.exact:
        return ufunc
    return _REDUCTIONS.get((ufunc, method), f"{ufunc}.{method}")


def _functional(in_place: Callable[..., None]) -> Callable[..., Array]:
    def on_a_copy(target: Array, *others: Any) -> Array:
        result = target.copy()
        in_place(result, *others)
        return result

    return on_a_copy


def _leaves(branches: Sequence[Any]) -> list[Any]:
    """What is in them, and in the lists and tuples among them."""
    leaves = []
    for branch in branches:
        leaves += _leaves(branch) if issubclass(type(branch), _BRANCHES) else [branch]
    return leaves


def _rebuilt(branches: Any, leaves: Iterator[Any]) -> Any:
    """The same nesting, around other leaves."""
    found = [_rebuilt(branch, leaves) if issubclass(type(branch), _BRANCHES) else next(leaves) for branch in branches]
    return found if isinstance(branches, list) else tuple(found)
