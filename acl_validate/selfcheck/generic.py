"""Faults that any operator can have. Each wraps a kernel that rounds the reference's result correctly.

Thresholds and conditions are drawn from a seed, out of what the fuzzer reaches and never out of the suite under test.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import InvalidCase
from acl_validate.fixtures.suite.design import Design
from acl_validate.runner.trial import Trial
from acl_validate.signatures.attributes import Choice, Flag
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.tolerance.precision import Precision

DRAWN = ("tail", "two_conditions")
KINDS = ("gain", "truncation", *DRAWN)

_GAINS = {"bfloat16": 0.03, "float16": 0.03, "float32": 0.0001}
_THRESHOLDS = tuple(2**bits for bits in range(8, 17))
_TILES = (8, 16, 32, 64, 128, 256)
_EACH = 4  # faults of each drawn kind, for an operator
_FUZZED = 60  # cases that the axes and the conditions are taken from
_FREE_FROM = 100  # an axis that the fuzzer takes this far is one that models may have long


@dataclass(frozen=True, eq=False)
class Fault:
    kind: str
    about: str
    dtype: str
    outputs: Callable[[Trial, Precision], list[Array]]
    meets: Callable[[Case], bool] = lambda case: True

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.about} ({self.dtype})"


class Axis(NamedTuple):
    """An input's first or last axis, or any between them."""

    input: str
    place: str

    def find(self, case: Case) -> int | None:
        """Its position in that case; between the ends, the longest."""
        shape = case.shapes.get(self.input, ())
        last = len(shape) - 1
        places = {"first": range(min(last, 1)), "inner": range(1, last), "last": range(max(last, 0), last + 1)}
        return max(places[self.place], key=shape.__getitem__, default=None)

    def length(self, case: Case) -> int:
        position = self.find(case)
        return 0 if position is None else case.shapes[self.input][position]

    def __str__(self) -> str:
        return f"the {self.place} axis of {self.input}"


class Condition(NamedTuple):
    about: str
    holds: Callable[[Case], bool]


def faults(kernel: Declaration, seed: int) -> Iterator[Fault]:
    for dtype in (dtype for dtype in _GAINS if dtype in kernel.dtypes):
        yield Fault("gain", f"{_GAINS[dtype]:.2%} high", dtype, partial(_too_high, _GAINS[dtype]), _has_floats)
    if "bfloat16" in kernel.dtypes:
        yield Fault("truncation", "rounds toward zero", "bfloat16", _truncated, _has_floats)
    chance = random.Random(f"{kernel.op}:{seed}")
    dtype = chance.choice(kernel.dtypes)
    design = Design(kernel, dtype, "NCHW", "wild", seed)
    fuzzed = [case for case in (design.draw() for _ in range(_FUZZED)) if case is not None]
    yield from _lost_tails(fuzzed, dtype, chance)
    yield from _two_conditions(kernel, fuzzed, dtype, chance)


def _has_floats(case: Case) -> bool:
    return case.outputs[0].dtype.kind == "float" and case.outputs[0].dtype.name == case.dtype


def _too_high(gain: float, trial: Trial, precision: Precision) -> list[Array]:
    """Only ordinary results are touched, since the ends of the range would give it away."""
    first, *rest = trial.ideal(precision)
    value, dtype = trial.expected(precision)[0].value.astype(np.float64), trial.case.outputs[0].dtype
    return [np.where(_is_ordinary(value), dtype.round(value * (1 + gain)), first), *rest]


def _truncated(trial: Trial, precision: Precision) -> list[Array]:
    """The upper half of the float32 result."""
    first, *rest = trial.ideal(precision)
    value = trial.expected(precision)[0].value.astype(np.float32)
    upper_half = (value.view(np.uint32) >> 16).astype(np.uint16).view(first.dtype)
    return [np.where(_is_ordinary(value), upper_half, first), *rest]


def _is_ordinary(value: Array) -> Array:
    return np.asarray((np.abs(value) > 2.0**-13) & (np.abs(value) < 2.0**13))


def _axes(case: Case) -> list[Axis]:
    return [Axis(name, place) for name in case.inputs for place in ("first", "inner", "last")]


def _lost_tails(fuzzed: Sequence[Case], dtype: str, chance: random.Random) -> Iterator[Fault]:
    """Past a threshold, what the last whole tile leaves of an axis is read as zeros."""
    free = sorted({axis for case in fuzzed for axis in _axes(case) if axis.length(case) >= _FREE_FROM})
    for _ in range(_EACH if free else 0):
        axis, threshold, tile = chance.choice(free), chance.choice(_THRESHOLDS), chance.choice(_TILES)
        if all(axis.length(case) % tile == 0 for case in fuzzed):
            continue  # the axis holds whole blocks, so such a tile leaves nothing
        about = f"past {threshold}, {axis} loses what tiles of {tile} leave"
        yield Fault("tail", about, dtype, partial(_without_tail, axis, tile), partial(_is_past, axis, threshold))


def _is_past(axis: Axis, threshold: int, case: Case) -> bool:
    return axis.length(case) > threshold


def _without_tail(axis: Axis, tile: int, trial: Trial, precision: Precision) -> list[Array]:
    case, position = trial.case, axis.find(trial.case)
    assert position is not None
    shortened = trial.inputs[axis.input].copy()
    zero = case.attrs.get(f"{axis.input}_zero_point", 0)
    length = axis.length(case)
    kept = length // tile * tile * shortened.shape[position] // length  # a packed input's array is of bytes
    np.moveaxis(shortened, position, 0)[kept:] = zero
    try:
        return Trial(case, inputs={**trial.inputs, axis.input: shortened}).ideal(precision)
    except InvalidCase:  # zeros are no valid offsets, say
        return trial.ideal(precision)


def _two_conditions(kernel: Declaration, fuzzed: Sequence[Case], dtype: str, chance: random.Random) -> Iterator[Fault]:
    """Two things that are true of one fuzzed case, so that some case has both."""
    for witness in chance.sample(fuzzed, min(_EACH, len(fuzzed))):
        sizes = list(_size_conditions(witness))
        if not sizes:
            continue
        first = chance.choice(sizes)
        others = [item for item in (*sizes, *_attribute_conditions(kernel, witness)) if item is not first]
        if others:
            pair = first, chance.choice(others)
            about = "wrong where " + " and ".join(condition.about for condition in pair)
            yield Fault("two_conditions", about, dtype, _last_wrong, partial(_all_hold, pair))


def _all_hold(conditions: Sequence[Condition], case: Case) -> bool:
    return all(condition.holds(case) for condition in conditions)


def _size_conditions(witness: Case) -> Iterator[Condition]:
    """Of the lengths that kernels choose a path by: 1, whole vectors, and past a power of two."""

    def of(axis: Axis, about: str, test: Callable[[int], bool]) -> Condition:
        return Condition(f"{axis} {about}", lambda case: axis.length(case) > 0 and test(axis.length(case)))

    for axis in _axes(witness):
        length = axis.length(witness)
        if length == 1:
            yield of(axis, "is 1", (1).__eq__)
        elif length and length % 8 == 0:
            yield of(axis, "is a multiple of 8", lambda size: size % 8 == 0)
        elif length > 16:
            power = 2 ** int(math.log2(length))
            yield of(axis, f"is over {power}", power.__lt__)


def _attribute_conditions(kernel: Declaration, witness: Case) -> Iterator[Condition]:
    signature = kernel.signature

    def is_default(name: str, case: Case) -> bool:
        return bool(case.attrs[name] == signature.defaults(signature.axes(case.shapes)).get(name))

    def conditions(name: str) -> Iterator[Condition]:
        value = witness.attrs[name]
        if isinstance(signature.attributes[name], Choice | Flag):
            yield Condition(f"{name} is {value}", lambda case: case.attrs[name] == value)
        elif not is_default(name, witness):
            yield Condition(f"{name} is set", lambda case: not is_default(name, case))

    for name in signature.attributes:
        yield from conditions(name)


def _last_wrong(trial: Trial, precision: Precision) -> list[Array]:
    """The last elements of the output are zeros, or ones where they should be zeros."""
    first, *rest = trial.ideal(precision)
    wrong = first.copy()
    tail = wrong.reshape(-1)[-8:]
    tail[...] = (tail == 0).astype(wrong.dtype)
    return [wrong, *rest]
