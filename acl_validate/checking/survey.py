"""What trial runs show of a reference: the sizes that it takes, the shapes that it gives, and what it costs."""

import contextlib
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from acl_validate.checking.data import ordinary_inputs
from acl_validate.checking.domains import Signed
from acl_validate.checking.problem import Problem
from acl_validate.checking.shapes import Sizes, multiples, nearest, sizes_text
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import InvalidCase, UsageError, describe
from acl_validate.core.shapes import Shape
from acl_validate.tolerance.derived.references import Work, measure

_FIRST_SIZES = (8, 16, 12, 32, 64, 2, 1, 3, 9, 128, 256, 1024)
_STEPS = (1, 2, 3, 4, 8, 16, 32, 64, 128, 256)
_LEAST_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 16, 32, 64, 128)
_MOST_ELEMENTS_AT_FIRST = 2**22
_ELEMENTS_PER_OPERATION = 6000  # an operation's overhead takes as long as that many elements


class Look(NamedTuple):
    """One run of the reference."""

    shapes: Sequence[Shape]  # of the outputs
    elements: int  # in the inputs, and in the results of all operations
    operations: int

    @property
    def cost(self) -> int:
        return self.cost_beyond(0)

    def cost_beyond(self, operations: int) -> int:
        """Less the overhead of that many operations."""
        return self.elements + _ELEMENTS_PER_OPERATION * max(self.operations - operations, 0)


class Refused(InvalidCase):
    """The reference does not take those sizes."""


def _run(
    problem: Problem, sizes: Sizes, attrs: Mapping[str, Any], seed: int = 0, inputs: Mapping[str, Array] | None = None
) -> Work:
    dtype = problem.dtypes[0]
    inputs = inputs or ordinary_inputs(problem, sizes, dtype, seed)
    try:
        return measure(problem.forward, {**inputs, **attrs, "dtype": dtype}, problem.arrays, dtype)
    except UsageError:
        raise
    except Exception as error:
        where = f" at {sizes_text(sizes)}" if sizes else ""
        raise Refused(f"the reference failed{where}: {describe(error)}") from None


def _first_sizes(problem: Problem) -> Iterator[dict[str, int]]:
    """Equal sizes meet most conditions, such as that one divides another."""
    for wanted in _FIRST_SIZES:
        sizes = {name: nearest(allowed, wanted) for name, allowed in problem.sizes.items()}
        with contextlib.suppress(InvalidCase):
            elements = sum(map(math.prod, problem.shapes_at(sizes).values()))
            if elements <= _MOST_ELEMENTS_AT_FIRST or wanted <= _FIRST_SIZES[0]:
                yield sizes


def _first_run(problem: Problem) -> tuple[dict[str, int], Work]:
    refusals = []
    for sizes in {sizes_text(sizes): sizes for sizes in _first_sizes(problem)}.values():
        try:
            work = _run(problem, sizes, problem.first_scalars)
        except InvalidCase as refusal:
            refusals.append(str(refusal))
        else:
            if all(output.size for output in work.outputs):
                return sizes, work
            refusals.append(f"the reference gives an empty output at {sizes_text(sizes)}")
    advice = "; it took no other size that was tried, so check `shapes`, `sizes` and `domains`"
    if problem.arrays == "numpy" and "torch" in sys.modules and refusals and "ndarray" in refusals[0]:
        raise UsageError(f'{refusals[0]}; if it takes tensors, pass arrays="torch"')
    raise UsageError(refusals[0] + advice * (len(refusals) > 1) if refusals else "`shapes` has no valid size")


def _has_nan(work: Work) -> bool:
    return any(np.isnan(output).any() for output in work.outputs)


def _kept_positive(problem: Problem, sizes: Sizes) -> Problem:
    """The problem with as few inputs positive as leave no NaN, as a logarithm or a root needs."""

    def with_positive(names: set[str]) -> Problem:
        operands = [replace(item, domain=Signed(1)) if item.name in names else item for item in problem.operands]
        return replace(problem, operands=operands, made_positive=sorted(names))

    def is_defined(names: set[str]) -> bool:
        try:
            return not any(_has_nan(_run(with_positive(names), sizes, problem.first_scalars, seed)) for seed in (0, 1))
        except InvalidCase:
            return False

    free = [item.name for item in problem.operands if item.domain is None and item.is_float(problem.dtypes[0])]
    needed = set(free)
    if not is_defined(needed):
        return problem
    for name in free:
        if is_defined(needed - {name}):
            needed.remove(name)
    return with_positive(needed)


class Survey:
    def __init__(self, problem: Problem) -> None:
        self.base, first = _first_run(problem)
        if _has_nan(first):
            problem = _kept_positive(problem, self.base)
            first = _run(problem, self.base, problem.first_scalars)
        self.problem, self.outputs = problem, first.outputs
        self._looks: dict[tuple[Any, ...], Look | str] = {}
        self._measured: list[tuple[Sizes, Look]] = []
        self._check_outputs()

    def _check_outputs(self) -> None:
        if not self.outputs:
            raise UsageError("the reference returns no array")
        if not any(np.isfinite(output).any() for output in self.outputs):
            raise UsageError("the reference gives no finite value on ordinary inputs; say what they hold in `domains`")
        again = _run(self.problem, self.base, self.problem.first_scalars, seed=1).outputs
        if [output.shape for output in again] != [output.shape for output in self.outputs]:
            raise UsageError("the shape of the reference's output depends on the inputs' values; pad it to a fixed one")

    def look(self, sizes: Sizes, attrs: Mapping[str, Any] | None = None) -> Look:
        """Raises InvalidCase if the reference does not take those sizes. `attrs` has the scalars that vary."""
        first = self.problem.first_scalars
        scalars = first if attrs is None else {name: attrs[name] for name in first}
        key = (*(sizes[name] for name in self.base), *scalars.values())
        if key not in self._looks:
            try:
                self._looks[key] = self._new_look(sizes, scalars)
            except InvalidCase as refusal:
                self._looks[key] = str(refusal)
        if isinstance(found := self._looks[key], str):
            raise Refused(found)
        return found

    def _new_look(self, sizes: Sizes, scalars: Mapping[str, Any]) -> Look:
        work = _run(self.problem, sizes, scalars)
        if len(work.outputs) != len(self.outputs):
            raise Refused(f"the reference has another number of outputs at {sizes_text(sizes)}")
        passes = 3 if self.problem.gradients else 1
        shapes = [output.shape for output in work.outputs]
        look = Look(shapes, passes * (self._in_inputs(sizes) + work.elements), passes * work.operations)
        if all(sizes.values()):
            self._measured.append((dict(sizes), look))
        return look

    def takes(self, sizes: Sizes) -> bool:
        try:
            return all(0 not in shape for shape in (*self.look(sizes).shapes, *self.problem.shapes_at(sizes).values()))
        except InvalidCase:
            return False

    @cached_property
    def allowed(self) -> dict[str, Sequence[int]]:
        """For each name the sizes to draw from: the user's, less those that the reference is seen to refuse."""
        return {name: self._allowed(name) for name in self.base}

    def _allowed(self, name: str) -> Sequence[int]:
        allowed, base = self.problem.sizes[name], self.base[name]
        if not isinstance(allowed, range):
            return allowed

        def takes(size: int) -> bool:
            return self.takes({**self.base, name: size})

        for step in (step for step in _STEPS if base % step == 0):
            sizes = multiples(allowed, step)
            position = sizes.index(base)
            neighbours = sizes[position + 1 : position + 3] or sizes[max(position - 2, 0) : position]
            if all(map(takes, neighbours)):
                least = next(filter(takes, (nearest(sizes, size) for size in _LEAST_SIZES if size < base)), base)
                return sizes[sizes.index(least) :]
        # It is tied to another size, or to a constant. Such a size is tried, and dropped where it is refused.
        return allowed

    def is_independent(self, name: str) -> bool:
        """Whether the reference treats each place along that size on its own, as it does the rows of a batch."""
        problem, length = self.problem, self.base[name]
        if length < 3 or not any(length in output.shape for output in self.outputs):
            return False
        inputs, others = (ordinary_inputs(problem, self.base, problem.dtypes[0], seed) for seed in (0, 1))
        for operand in problem.operands:
            for axis in (at for at, axis in enumerate(operand.axes) if name in axis.names):
                np.moveaxis(inputs[operand.name], axis, 0)[0] = np.moveaxis(others[operand.name], axis, 0)[0]
        try:
            changed = _run(problem, self.base, problem.first_scalars, inputs=inputs).outputs
        except InvalidCase:
            return False
        counts = [np.count_nonzero(~np.isclose(*pair, 1e-12, 0, equal_nan=True)) for pair in zip(changed, self.outputs)]
        return any(counts) and all(count * length <= output.size for count, output in zip(counts, self.outputs))

    @cached_property
    def _growth(self) -> dict[str, tuple[int, bool]]:
        """For each name, the power of it that the cost grows as at most, and whether it makes a loop longer."""
        growth = {}
        for name, allowed in self.allowed.items():
            sizes = [{**self.base, name: nearest(allowed, times * self.base[name])} for times in (1, 2, 3, 4)]
            if len(allowed) > 1 and len(looks := [self.look(one) for one in sizes if self.takes(one)]) == len(sizes):
                lengths = [one[name] for one in sizes]
                loops = looks[-1].operations > looks[0].operations
                growth[name] = _degree(lengths, [look.cost for look in looks]), loops
            else:
                growth[name] = 2, False
        return growth

    def makes_a_loop(self, name: str) -> bool:
        return self._growth[name][1]

    def least_cost(self, sizes: Sizes) -> int:
        """A lower estimate, without a run."""
        smaller = (look for known, look in self._measured if all(known[name] <= sizes[name] for name in sizes))
        return max([self._in_inputs(sizes), *(look.cost for look in smaller)])

    def _in_inputs(self, sizes: Sizes) -> int:
        try:
            return sum(map(math.prod, self.problem.shapes_at(sizes).values())) + self.problem.reference.parameters
        except InvalidCase:
            return 0

    def most_cost(self, sizes: Sizes) -> float:
        """An upper estimate, without a run: one at a size that nobody has weighed could take all the memory."""
        degrees = {name: degree for name, (degree, _) in self._growth.items()}
        return min(
            look.cost * math.prod(max(sizes[name] / known[name], 1) ** degree for name, degree in degrees.items())
            for known, look in self._measured or [(self.base, self.look(self.base))]
        )


def _degree(lengths: Sequence[int], costs: Sequence[int]) -> int:
    """Of the polynomial through those points, from its divided differences."""
    points = dict(zip(lengths, map(float, costs)))
    places, differences, degree = list(points), list(points.values()), 1
    for order in range(1, len(places)):
        differences = [
            (differences[at + 1] - differences[at]) / (places[at + order] - places[at])
            for at in range(len(differences) - 1)
        ]
        if min(differences) > 1e-6:
            degree = order
    return degree if len(places) > 2 else 2
