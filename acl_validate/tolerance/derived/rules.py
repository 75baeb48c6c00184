"""What each kind of operation may lose in a kernel.

Errors are standard deviations, in units of u. A rounding's own is about 0.4 u, so each has room to spare.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.derived.steps import REARRANGED, Product, Step
from acl_validate.tolerance.shortcuts import shortened
from acl_validate.tolerance.sums import leaning_roundings

Rule: TypeAlias = Callable[[Step], list[Array]]

NEAR_ONE = 1 / 3  # roundings, in a sigmoid
_TIE_BREAK = 2.0**-30
_LEAN = 1 / 16  # of the worst case: a sum that leans reaches about half of it, which is then 8 deviations
_TRANSFORMED = 16  # how much more a Winograd or FFT convolution loses, for the size of its largest terms
_FLOAT64_SPAN = 1e150  # small enough to be squared


def exact(step: Step) -> list[Array]:
    """Moves and selections lose nothing. A choice changes when the noise of earlier steps makes it."""
    step.grade = step.grade._replace(product=step.product)
    return step.compute([operand.value for operand in step.operands])


def comparison(step: Step) -> list[Array]:
    """Exact, but a constant may have been rounded first."""
    return step.compute(step.values())


def ordering(step: Step) -> list[Array]:
    """Equal keys may come in any order. The probes shuffle them, and the literal run takes them the other way round."""
    keys, *others = step.values()
    found, slight = step.compute([keys, *others]), _TIE_BREAK * np.nan_to_num(np.abs(keys), posinf=0) + 1e-300

    def ordered_by(nudged: Array) -> list[Array]:
        again = step.compute([nudged, *others])
        return [values if values.dtype.kind == "f" else places for values, places in zip(found, again)]

    if step.noise.literal:
        ramp = slight * np.linspace(0, 1, keys.size).reshape(keys.shape)
        both = ordered_by(keys + ramp), ordered_by(keys - ramp)
        return max(both, key=lambda results: np.count_nonzero(results[-1] != found[-1]))
    return ordered_by(step.noise.added(keys, slight)) if step.noise.probing else found


def arithmetic(step: Step) -> list[Array]:
    """One rounding. A backward pass may work a product out anew wherever it needs it."""
    values = step.values()
    for place, (_, grade) in enumerate(step.operands):
        if step.steps.backward and grade is not None and grade.product is not None:
            values[place] = step.noise.added(values[place], grade.product.usual)
    (result,) = step.compute(values)
    numbers = [abs(complex(value)) for value, grade in step.operands if grade is None]
    if numbers and step.product is not None:  # as in alpha a b + c
        step.grade = step.grade._replace(product=step.product._replace(usual=0.0))
    is_exact = any(math.frexp(number)[0] == 0.5 for number in numbers) and step.name.startswith(("mul", "div"))
    return [_unless_exact(step, result, step.stored(result, 0.0 if is_exact else step.u, _of_sigmoid(step, values)))]


def _of_sigmoid(step: Step, values: list[Array]) -> Array | float | None:
    """a / (1 + exp(x)) has the absolute error of a sigmoid, which a kernel may take from a tanh."""
    if step.name not in ("div", "divide", "reciprocal") or step.forms[-1:] != ["1 + exp"]:
        return None
    return NEAR_ONE * step.u * (np.abs(values[0]) if len(values) > 1 and step.forms[0] != "exp" else 1.0)


def addition(step: Step) -> list[Array]:
    """One rounding, or half a rounding of the terms if they cancel: a kernel may group or scale them otherwise, as
    in x a - m a for (x - m) a. What is added to a sum of products may be where its accumulator starts."""
    values = step.values()
    (result,) = step.compute(values)
    if len(values) < 2:
        return [_unless_exact(step, result, step.stored(result, step.u))]
    if all(map(_is_mask, (result, *values))):
        return [result]
    if step.name == "add" and step.forms in (["1", "exp"], ["exp", "1"]):
        step.grade = step.grade._replace(form="1 + exp")
    smaller = np.abs(min(reversed(values), key=np.size))
    if step.name.startswith("sub") and result.dtype.kind == "f" and result.max(initial=-1) == 0:
        step.steps.shift = smaller
    share = step.u / 2 + (0.0 if step.product is None else step.product.relative / 2)
    return [_unless_exact(step, result, step.stored(result, step.u, share * smaller))]


def _is_mask(values: Array) -> bool:
    """Masks and signs have no errors. With any, (1 - mask) * -1e9 would have large ones."""
    return not values.size or (values.flat[0] in (-1, 0, 1) and np.array_equal(np.sign(values), values))


def _unless_exact(step: Step, result: Array, disturbed: Array) -> Array:
    """Arithmetic on constants, such as positions and counts, is exact where its result needs no rounding."""
    if result.dtype.kind != "f":
        return disturbed
    if step.grade.is_constant:
        return np.where(step.steps.digits(step.grade).round(result) == result, result, disturbed)
    return result if _is_mask(result) and all(_is_mask(value) for value, _ in step.operands) else disturbed


def function(step: Step, near_one: float = 0.0, library: float = 0.0) -> list[Array]:
    """A rounding of the argument and 1.5 of the result, and as much again for what a library does in float32.

    Some are computed through a number near 1, and keep its absolute error: `near_one` roundings if any kernel may
    do that in its own type, and `library` roundings if only a library would, in float32.
    """
    first, *others = step.values()
    if step.operands[0].grade is not None:
        first = step.noise.scaled(first, step.u + step.library_u)
    declared = step.noise.precision.ulps * step.noise.precision.u / 2
    relative = 1.5 * step.u + 2 * step.library_u + declared
    least = near_one * step.u + library * step.library_u
    return [step.stored(result, relative, least or None) for result in step.compute([first, *others])]


def exponential(step: Step) -> list[Array]:
    """It may leave the range of float64 itself, and the reference's result then means nothing. One probe of each
    pair keeps it finite and above 0, so that all which depends on that shows."""
    (result,) = function(step)
    step.grade = step.grade._replace(form="exp")
    if step.noise.strength >= 0 or result.dtype.kind != "f":
        return [result]
    kept = np.clip(result, 1 / _FLOAT64_SPAN**2, _FLOAT64_SPAN)
    return [np.where(np.isfinite(step.operands[0].value), kept, result)]


def accurate_near_zero(step: Step) -> list[Array]:
    """A reference that names expm1 or log1p means it. Inside elu or softplus, a kernel may use exp or log."""
    return function(step, near_one=0.5 if step.steps.inside or step.forms == ["exp"] else 0.0)


def power(step: Step) -> list[Array]:
    """A small whole power is a few products. Any other may be exp(y log x), which magnifies the logarithm's error."""
    values = step.values()
    (result,) = step.compute(values)
    exponents = [value if grade is None else None for value, grade in step.operands[1:]]
    if exponents and exponents[0] is not None and complex(exponents[0]) in (-2, -1, -0.5, 0, 0.5, 1, 2, 3, 4):
        return [_unless_exact(step, result, step.stored(result, 1.25 * step.u))]
    size = np.abs(result)
    logarithm = np.abs(np.log(np.where(size > 0, size, 1)))
    return [step.stored(result, 1.5 * step.u + 2 * step.library_u, 2 * step.library_u * logarithm * size)]


def summed(step: Step, stored_each_time: bool = False) -> list[Array]:
    """A sum of n terms t gets u sqrt(n) (|y| + sqrt(sum t^2)) with the accumulator's u, and is then stored. Each term
    may have been rounded too, as when the kernel scales before the sum and the reference after it."""
    values = step.values()
    of_result, of_terms = _lost_in_sum(step, step.u if stored_each_time else None)
    if step.name in ("sum", "cumsum") and _is_count(step):
        return step.compute(values)
    terms = [step.noise.scaled(value, step.u / 2 + of_terms) for value in values]
    results = []
    for result in step.compute(terms):
        if result.dtype.kind == "c" and result.size:  # a part that is 0 by symmetry need not be so in a kernel
            result = step.noise.added(result, of_terms * float(np.abs(result).mean()))
        result = step.stored(result, step.u + of_result, _of_shift(step, result))
        results.append(step.noise.within_range(result, step.noise.precision.accumulator))
    return results


def _is_count(step: Step) -> bool:
    """Whether it adds whole numbers that came from integers, and too few of them for any rounding."""
    if not step.grade.is_constant or any(
        np.any(value.real % 1) or value.dtype.kind == "c" for value, _ in step.operands
    ):
        return False
    largest = max(total.max(initial=0) for total in step.compute([np.abs(value) for value, _ in step.operands]))
    return bool(largest <= 2 ** step.steps.digits(step.grade).digits)


def _of_shift(step: Step, total: Array) -> Array | None:
    """A softmax may go through m + log(sum exp(x - m)), which is rounded at the size of m. In 16 bits that is right
    only while it keeps half the digits."""
    shift = step.steps.shift
    if shift is None or shift.size != total.size:
        return None
    step.steps.shift = None
    relative = step.library_u * shift + step.u / 4 * np.fmin(shift, step.u**-0.5)
    return np.asarray(relative.reshape(total.shape) * np.abs(total))


def products(step: Step) -> list[Array]:
    """The same for a sum of products. Matrix hardware takes the factors in the narrower of their types, or in a
    declared one, and a kernel may have scaled one of them first."""
    if _is_count(step):
        return exact(step)
    sources = [grade.source for _, grade in step.operands if grade is not None and grade.source is not None]
    finest = step.grade
    step.grade = finest._replace(source=min(sources, key=lambda dtype: dtype.digits, default=None))
    factors, leaning = _as_factors(step)
    of_result, of_terms = _lost_in_sum(step)
    results, usual = [], 0.0
    for result, (root, usual_root) in zip(step.compute(factors), step.once(_roots_of_squares)):
        if step.noise.precision.algorithm and step.name.startswith("convol"):
            root = _TRANSFORMED * root.max(initial=0)
        result = step.noise.added(result, (step.u / 2 + of_terms) * root)
        result = step.stored(result, step.u + of_result + leaning)
        results.append(step.noise.within_range(result, step.noise.precision.accumulator))
        usual = max(usual, (step.u / 2 + of_terms) * usual_root)
    step.grade = finest._replace(product=Product(of_result, usual))
    return results


def _as_factors(step: Step) -> tuple[list[Array], float]:
    """Also gives the relative error that a declared shortcut leaves in all of the result."""
    values, leaning, precision = step.values(), 0.0, step.noise.precision
    if step.grade.source is None:
        return values, leaning
    for place, (_, grade) in enumerate(step.operands[:2]):
        if grade is None or values[place].dtype.kind != "f":
            continue
        if step.steps.span(grade).max > 2 * step.grade.source.max:
            values[place] = step.noise.rounded(values[place], 0.0, step.grade.source, step.grade.source)
        if (lost := shortened(values[place], precision, first=place == 0)) is not None:
            values[place] = step.noise.added(values[place], lost.error / 2)
            leaning += lost.leaning / 2
    smaller = min(range(len(values[:2])), key=lambda place: values[place].size)
    values[smaller] = step.noise.scaled(values[smaller], step.u / 2)
    return values, leaning


def _roots_of_squares(step: Step) -> list[tuple[Array, float]]:
    """For each result: sqrt(sum t^2) of every element, and its usual size."""
    squares = [np.asarray(np.nan_to_num(np.abs(value), posinf=0) ** 2, value.dtype) for value, _ in step.operands]
    totals = [np.abs(total) for total in step.compute(squares)]
    return [(np.sqrt(total), math.sqrt(total.sum() / max(total.size, 1))) for total in totals]


def _lost_in_sum(step: Step, sum_u: float | None = None) -> tuple[float, float]:
    """The error of the additions as a share of |y|, and as a share of sqrt(sum t^2)."""
    precision, terms = step.noise.precision, step.once(_length_of_sums)
    if len(step.operands) == 1 and step.once(_variety) < terms * precision.sum_u:
        precision = replace(precision, random_terms=False)
    sum_u = sum_u or max(precision.sum_u, step.library_u)
    lean = _LEAN * float(leaning_roundings(terms, precision))
    of_terms = REARRANGED * math.sqrt(terms) + (0 if precision.random_terms else lean)
    if precision.summation == "sequential":  # the partial sums may be as large as all the terms together
        of_terms *= math.sqrt(terms) / 2
    return sum_u * (math.sqrt(terms) + lean), sum_u * of_terms


def _variety(step: Step) -> float:
    """How much the terms differ, for their size. Those that are alike within a rounding of their total round alike."""
    terms = np.abs(step.operands[0].value)
    return float(terms.std() / terms.mean()) / 4 if terms.size else math.inf


def _length_of_sums(step: Step) -> int:
    """Of the longest one, found by giving the operation ones. A mean shows it in its shapes."""
    ones = [np.ones_like(value) if grade else value for value, grade in step.operands]
    results = step.compute(ones)
    longest = max(float(np.abs(result).max(initial=1)) for result in results)
    averaged = ones[0].size / max(results[0].size, 1) if len(ones) == 1 else 1
    return math.ceil(max(longest if math.isfinite(longest) else 1, averaged))


def multiplied(step: Step) -> list[Array]:
    """A product of n factors has n roundings, and a kernel may keep it in its own type."""
    values = step.values()
    (result,) = step.compute(values)
    is_running = result.size == values[0].size
    factors = max(values[0].shape, default=1) if is_running else values[0].size / max(result.size, 1)
    return [step.stored(result, step.u * math.sqrt(factors) + step.library_u * factors * _LEAN)]


def remainder(step: Step) -> list[Array]:
    """A kernel may round the quotient before it takes the whole part."""
    dividend, *others = step.values()
    return step.compute([dividend if step.grade.is_constant else step.noise.scaled(dividend, step.u), *others])


def stable(step: Step) -> list[Array]:
    """A stable method, such as a solver, gives the exact answer to a problem that is a few roundings away."""
    longest = max(max(value.shape, default=1) for value, _ in step.operands)
    relative = step.u + 2 * step.library_u * math.sqrt(longest)
    nearby = [value if grade is None else step.noise.scaled(value, relative) for value, grade in step.operands]
    return [step.stored(result, relative) for result in step.compute(nearby)]
