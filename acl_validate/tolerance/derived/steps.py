"""One run of a reference as a series of steps, each in the type that a kernel may compute it in."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.precision import REFERENCE_U

FLOAT32 = DTYPES["float32"]
RUNNING: ContextVar["Steps | None"] = ContextVar("RUNNING", default=None)

_SCALAR_ROUNDINGS = 4  # stands for the arithmetic that follows in Python
REARRANGED = 2  # roundings for each step in float32, where kernels approximate and regroup freely

Fact = TypeVar("Fact")


class Product(NamedTuple):
    """What later steps need to know of a value that came from a sum of products."""

    relative: float  # the error that its additions leave in whatever they were added to
    usual: float  # the usual error of an element


class Grade(NamedTuple):
    """Every value here is float64. This says what it would be in a kernel."""

    dtype: DType  # if the reference ran as it is written
    source: DType | None = None  # of the inputs that it depends on; None for a constant, such as a table of angles
    product: Product | None = None
    form: Literal["exp", "1 + exp"] | None = None  # so that a sigmoid is known where it is spelt out

    @property
    def is_constant(self) -> bool:
        return self.source is None


class Operand(NamedTuple):
    """A real operand of a step. A Python number has no grade."""

    value: Array
    grade: Grade | None


Compute: TypeAlias = Callable[[Sequence[Array]], list[Array]]
"""An operation as a function of its real operands alone."""


def _digits(dtype: DType) -> int:
    return dtype.digits


def _coarser(one: DType, other: DType) -> DType:
    return one if one.digits <= other.digits else other


def _finer(one: DType, other: DType) -> DType:
    return one if one.digits >= other.digits else other


def _product_among(grades: Iterable[Grade | None]) -> Product | None:
    return next((grade.product for grade in grades if grade is not None and grade.product is not None), None)


def is_working_type(dtype: DType) -> bool:
    """Nothing computes in 8 bits."""
    return dtype.kind == "float" and dtype.storage.itemsize > 1


@dataclass
class Steps:
    """What a front end keeps during one run."""

    noise: Noise
    facts: dict[Any, Any] = field(default_factory=dict)  # about single steps; all runs share them
    serves: DType | None = None  # the type of the outputs that this run is for
    most_scalars: float = math.inf

    count: int = 0
    elements: int = 0
    names: set[str] = field(default_factory=set)
    scalars: int = 0
    inside: int = 0  # above 0 in the parts of an operation that the reference calls as one
    hidden: int = 0  # the same for an operation whose inner values a kernel must keep from overflowing
    backward: bool = False
    shift: Array | None = None  # the size of the maxima that were last subtracted

    @contextmanager
    def running(self) -> Iterator[None]:
        token = RUNNING.set(self)
        try:
            yield
        finally:
            RUNNING.reset(token)

    @contextmanager
    def as_one_operation(self, hidden: bool) -> Iterator[None]:
        self.inside, self.hidden = self.inside + 1, self.hidden + hidden
        try:
            yield
        finally:
            self.inside, self.hidden = self.inside - 1, self.hidden - hidden

    @cached_property
    def wide(self) -> DType:
        """float32, unless the kernel works in more."""
        return _finer(FLOAT32, self.noise.precision.working)

    def of_input(self, dtype: DType | None = None) -> Grade:
        """Of an input of that type, by default the case's."""
        precision = self.noise.precision
        usable = (one for one in (dtype, precision.dtype) if one is not None and is_working_type(one))
        dtype = next(usable, precision.working)
        return Grade(dtype, self.computed_in(dtype))

    def computed_in(self, dtype: DType) -> DType:
        """What the kernel has where the reference has that type. It may have declared a wider one for the case's."""
        precision = self.noise.precision
        return precision.working if dtype is precision.dtype else _coarser(dtype, self.wide)

    def digits(self, grade: Grade) -> DType:
        """The coarsest type that a kernel may round the value to. A cast up does not bind it: what the reference's
        author can see as a tensor may be stored in the type of the inputs."""
        dtype = self.computed_in(grade.dtype)
        return dtype if grade.source is None else _coarser(dtype, grade.source)

    def span(self, grade: Grade) -> DType:
        """The type whose range the value may have to fit."""
        return self.wide if self.hidden else self.computed_in(grade.dtype)

    def u(self, grade: Grade) -> float:
        digits = self.digits(grade)
        return (digits.u + REFERENCE_U) * (REARRANGED if digits.digits >= FLOAT32.digits else 1)

    def promoted(self, grades: Iterable[Grade | None]) -> Grade:
        """Of a step's result. Where inputs of two types meet, the finer one binds the kernel if the output has it."""
        known = [grade for grade in grades if grade is not None]
        known = [grade for grade in known if not grade.is_constant] or known
        if len(known) < 2 or all(grade[:2] == known[0][:2] for grade in known):
            return Grade(known[0].dtype, known[0].source) if known else Grade(self.wide)
        sources = sorted((grade.source for grade in known if grade.source is not None), key=_digits)
        shown = [source for source in sources if self.serves and source.digits <= self.serves.digits]
        source = shown[-1] if shown else sources[0] if sources else None
        return Grade(max((grade.dtype for grade in known), key=_digits), source)

    def moved(self, grades: Sequence[Grade | None]) -> Grade:
        """The same for a step that computes nothing."""
        return self.promoted(grades)._replace(product=_product_among(grades))

    def cast(self, values: Array, grade: Grade, dtype: DType) -> tuple[Array, Grade]:
        """A cast allows a rounding, and asks for none. But one to 8 bits is the point of a function that has it."""
        if not is_working_type(dtype):
            return dtype.round(self.noise.converted(values, FLOAT32, FLOAT32)).astype(np.float64), grade
        allowed = _coarser(dtype, self.wide)
        if grade.is_constant or allowed.digits < self.digits(grade).digits:
            values = self.noise.converted(values, allowed, allowed)
        elif allowed.max < self.span(grade).max / 2:
            values = self.noise.rounded(values, 0.0, allowed, allowed)
        return self.noise.within_range(values, allowed), grade._replace(dtype=dtype)

    def revealed(self, values: Array, grade: Grade) -> Array:
        """The result of an operation whose inner values were hidden: this one must fit its type."""
        span = self.span(grade)
        return values if span.max > self.wide.max / 2 else self.noise.rounded(values, 0.0, span, span)

    def scalar(self, value: float, grade: Grade) -> float:
        """A value that leaves as a Python number, where its arithmetic cannot be followed."""
        if self.inside or not math.isfinite(value):
            return value
        self.scalars += not grade.is_constant
        if self.scalars > self.most_scalars:
            raise UsageError(
                "the reference computes element by element with Python numbers (float(), item(), math.exp), whose "
                "roundings the derived bound cannot follow: use array operations instead"
            )
        if value == round(value):
            return value
        return float(self.noise.scaled(np.array(value), _SCALAR_ROUNDINGS * self.u(grade)))

    def note(self, name: str, elements: int) -> None:
        self.count += 1
        self.elements += elements
        self.names.add(name)


def as_passed(value: Any) -> Any:
    """An argument of the reference that is running. A kernel may get a real number as a float32."""
    steps = RUNNING.get()
    if steps is None or type(value) is not float:
        return value
    return float(steps.noise.converted(np.array(value), steps.wide, steps.wide))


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
        return min(self.steps.digits(self.grade).u, FLOAT32.u) + REFERENCE_U

    @property
    def product(self) -> Product | None:
        """If an operand is one."""
        return _product_among(grade for _, grade in self.operands)

    @property
    def forms(self) -> list[str | None]:
        """Of each operand; "1" for that number."""
        return [grade.form if grade else "1" if value == 1 else None for value, grade in self.operands]

    def values(self) -> list[Array]:
        """The operands, with those that are finer than the step rounded to its type."""
        steps = self.steps
        digits, span = steps.digits(self.grade), steps.span(self.grade)
        values = []
        for value, grade in self.operands:
            if grade is None:
                value = self.noise.converted(self._recomputed(value), digits, span)
            elif steps.digits(grade).digits > digits.digits:
                value = self.noise.converted(value, digits, span)
            values.append(value)
        return values

    def _recomputed(self, number: Array) -> Array:
        """A number such as 1 - 0.999 ends in zeros where its digits cancelled. A kernel may subtract in float32."""
        if number.dtype.kind != "f" or not 0 < (size := abs(float(number))) < 0.25:
            return number
        _, denominator = size.as_integer_ratio()
        return self.noise.added(number, self.library_u) if 2**45 <= denominator <= 2**53 else number

    def stored(self, result: Array, relative: float, least: Array | float | None = None) -> Array:
        if result.dtype.kind not in "fc":
            return result
        return self.noise.rounded(result, relative, self.steps.digits(self.grade), self.steps.span(self.grade), least)

    def once(self, find: Callable[["Step"], Fact]) -> Fact:
        """A fact about this step that the noise hardly changes, so that the first run finds it for all."""
        key = (find, self.steps.count, self.name, *(operand.value.shape for operand in self.operands))
        if key not in self.steps.facts:
            self.steps.facts[key] = find(self)
        fact: Fact = self.steps.facts[key]
        return fact
