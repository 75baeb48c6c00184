"""One run of a reference as a series of steps, each in the type that a kernel may compute it in."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.precision import REFERENCE_U

FLOAT32 = DTYPES["float32"]
_MOST_SCALARS = 8  # enough for a few statistics, and too few for a loop over elements
_SCALAR_ROUNDINGS = 4  # stands for the arithmetic that follows in Python


class Grade(NamedTuple):
    """The type that a value would have if the reference ran as it is written, though here all are float64."""

    dtype: DType
    made: bool = False  # it does not depend on the float inputs, as a table of angles does not


class Operand(NamedTuple):
    """A real operand of a step. A Python number has no grade."""

    value: Array
    grade: Grade | None


Compute: TypeAlias = Callable[[Sequence[Array]], list[Array]]
"""An operation as a function of its real operands alone."""


@dataclass
class Steps:
    """What a front end keeps during one run."""

    noise: Noise
    lengths: dict[Any, int] = field(default_factory=dict)  # of the sums; all runs share it
    count: int = 0
    elements: int = 0
    hidden: int = 0  # above 0 inside an operation that the reference calls as one, such as a softmax
    scalars: int = 0

    @property
    def of_inputs(self) -> Grade:
        return Grade(self.noise.precision.working)

    @property
    def wide(self) -> DType:
        """float32, unless the kernel works in more."""
        working = self.noise.precision.working
        return working if working.digits > FLOAT32.digits else FLOAT32

    def promoted(self, grades: Iterable[Grade | None], default: DType) -> Grade:
        """The widest among those that depend on the inputs, or else among all."""
        known = [grade for grade in grades if grade is not None]
        if not known:
            return Grade(default, made=True)
        return max(known, key=lambda grade: (not grade.made, grade.dtype.digits))

    def cast(self, values: Array, grade: Grade, dtype: DType | None) -> tuple[Array, Grade]:
        """A cast to `dtype`, or with None to the inputs' type. It allows a rounding, and asks for none.

        A cast to 8 bits is another matter: it is the point of a function that has one.
        """
        if dtype is None:
            case = self.noise.precision.dtype
            narrow = case if case.kind == "float" and case.storage.itemsize > 1 else self.of_inputs.dtype
            return self._narrowed(values, narrow), self.of_inputs
        if dtype.storage.itemsize == 1:
            return dtype.round(self.noise.stored(values, FLOAT32)).astype(np.float64), grade
        if dtype.digits > self.wide.digits:
            dtype = self.wide
        if dtype.digits < grade.dtype.digits or dtype.max < grade.dtype.max or grade.made:
            values = self._narrowed(values, dtype)
        return values, Grade(dtype, grade.made)

    def _narrowed(self, values: Array, dtype: DType) -> Array:
        return self.noise.within_range(self.noise.converted(values, dtype), dtype)

    def revealed(self, values: Array, grade: Grade) -> Array:
        """The result of an operation whose inner values were hidden: this one must fit its type."""
        if self.hidden or grade.dtype.max > self.wide.max / 2:
            return values
        return self.noise.rounded(values, 0.0, grade.dtype)

    def scalar(self, value: float, grade: Grade) -> float:
        """A value that leaves as a Python number, where its arithmetic cannot be followed."""
        if not grade.made:
            self.scalars += 1
        if self.scalars > _MOST_SCALARS:
            raise UsageError(
                "the reference computes with Python numbers taken from its arrays (float(), item(), math.exp), whose "
                "roundings the derived bound cannot follow: use array operations instead"
            )
        if not math.isfinite(value) or value == round(value) or self.hidden:
            return value
        return float(self.noise.added(np.array(value), _SCALAR_ROUNDINGS * self.u(grade) * abs(value)))

    def u(self, grade: Grade) -> float:
        """A cast up does not bind the kernel: it may still round to its own type what depends on the inputs."""
        return max(grade.dtype.u, 0.0 if grade.made else self.noise.precision.working.u) + REFERENCE_U

    def note(self, elements: int) -> None:
        self.count += 1
        self.elements += elements


@dataclass
class Step:
    """One operation of the reference, as a rule sees it."""

    steps: Steps
    name: str
    compute: Compute
    operands: Sequence[Operand]
    grade: Grade  # of the result

    @property
    def noise(self) -> Noise:
        return self.steps.noise

    @property
    def u(self) -> float:
        return self.steps.u(self.grade)

    @property
    def library_u(self) -> float:
        """Of the inside of a mathematical function, which is never in 16 bits."""
        return min(self.u, FLOAT32.u + REFERENCE_U)

    def values(self) -> list[Array]:
        """The operands, with the constants among them rounded to the step's type."""
        dtype = self.grade.dtype
        if not self.grade.made:
            dtype = min(dtype, self.noise.precision.working, key=lambda one: one.digits)
        return [
            self.noise.converted(value, dtype) if grade is None or grade.made > self.grade.made else value
            for value, grade in self.operands
        ]

    def stored(self, result: Array, relative: float, least: Array | float | None = None) -> Array:
        """What the reference's author cannot see as a tensor is not at risk of a narrow type's range."""
        if result.dtype.kind not in "fc":
            return result
        dtype = self.steps.wide if self.steps.hidden else self.grade.dtype
        return self.noise.rounded(result, relative, dtype, least)

    def terms(self) -> int:
        """The length of the longest sum, found by giving the operation ones."""
        key = (self.steps.count, self.name, *(operand.value.shape for operand in self.operands))
        if key not in self.steps.lengths:
            ones = [np.ones_like(value) if grade else value for value, grade in self.operands]
            results = self.compute(ones)
            longest = max(float(np.abs(result).max(initial=1)) for result in results)
            averaged = self.operands[0].value.size / max(results[0].size, 1) if len(ones) == 1 else 1
            self.steps.lengths[key] = math.ceil(max(longest if math.isfinite(longest) else 1, averaged))
        return self.steps.lengths[key]
