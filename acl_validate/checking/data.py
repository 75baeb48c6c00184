"""The input data of a check. Case ids name these patterns, so none may change.

Ordinary values are bell-shaped around 0 with a spread of 1, as activations are. A weight is divided by the root of the
length that it is summed over. Without that a tanh or a softmax after a long product would saturate, and hide any fault.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from acl_validate.checking.domains import Wanted
from acl_validate.checking.problem import SPECIAL, Operand, Problem
from acl_validate.checking.shapes import Sizes
from acl_validate.core.dtypes import Array, DType
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import Shape
from acl_validate.fixtures.inputs.bits import Bits
from acl_validate.fixtures.inputs.patterns import PATTERNS, Pattern, Source

_LARGEST_INTEGER = 1000


def bell(bits: Bits, shape: Shape) -> Array:
    """Logistic, with a spread of 1. Its tails are a little longer than a normal distribution's."""
    chances = bits.uniform(shape, 2.0**-20, 1 - 2.0**-20)
    return np.asarray(np.log(chances / (1 - chances)) * (math.sqrt(3) / math.pi))


def _times(factor: float, in_float16: float | None = None) -> Callable[[Source], Array]:
    def scaled(source: Source) -> Array:
        is_narrow = in_float16 is not None and source.dtype.max < 1e5
        return bell(source.bits, source.shape) * (in_float16 if is_narrow else factor)

    return scaled


def _quiet(source: Source) -> Array:
    return bell(source.bits, source.shape) / math.sqrt(max(source.shape, default=1))


def _uneven(source: Source) -> Array:
    exponents = source.bits.integers((*source.shape[:-1], 1)[: len(source.shape)], -10, 5)
    return np.ldexp(bell(source.bits, source.shape), exponents)


def _zeros(source: Source) -> Array:
    """Every other row is zero in all inputs alike, and so are some single values."""
    values = np.where(source.bits.chance(source.shape, 0.2), 0.0, bell(source.bits, source.shape))
    if len(source.shape) > 1:
        values.reshape(-1, source.shape[-1])[::2] = 0
    return values


_OWN = {
    "random": Pattern("", _times(1)),
    "unscaled": Pattern("weights as large as the other inputs", _times(1)),
    "strong": Pattern("values of about 4", _times(4)),
    "loud": Pattern("values of about 60, or 16 in float16", _times(60, in_float16=16)),
    "small": Pattern("values of about 0.002", _times(2.0**-9)),
    "tiny": Pattern("values of about 1e-6, or 2e-4 in float16", _times(2.0**-20, in_float16=2.0**-12)),
    "vanishing": Pattern("values of about 6e-11, or 2e-5 in float16", _times(2.0**-34, in_float16=2.0**-16)),
    "far_above": Pattern("a spread of 4 around 500", lambda source: 500 + 4 * bell(source.bits, source.shape)),
    "far_below": Pattern("a spread of 4 around -500", lambda source: 4 * bell(source.bits, source.shape) - 500),
    "quiet": Pattern("values whose sums along the longest axis are about 1", _quiet),
    "uneven": Pattern("each row at a scale of its own", _uneven),
    "zeros": Pattern("rows of zeros, and single ones", _zeros),
    "positive": Pattern("all above zero", lambda source: np.abs(bell(source.bits, source.shape))),
    "negative": Pattern("all below zero", lambda source: -np.abs(bell(source.bits, source.shape))),
}
_ALL = PATTERNS | _OWN
# The most telling come first.
_FINITE = (
    *("random", "small", "offset", "loud", "positive", "strong", "tiny", "far_below", "unscaled", "negative"),
    *("vanishing", "far_above", "offset_negative"),
    *("uneven", "zeros", "ramp", "ties", "outliers", "quiet", "peak_last", "peak_first", "wide", "constant", "far_end"),
)
_FOR_ONE_INPUT = ("loud", "small", "offset")
_FOR_WEIGHTS_TOO = ("positive", "constant", "ties")


def patterns_of(problem: Problem) -> list[str]:
    usual = [*_FINITE, *_patterns_for_one_input(problem)]
    for name in problem.patterns or ():
        if name not in (*usual, *SPECIAL):
            raise UsageError(f"`patterns` has an {unknown('pattern', name, (*usual, *SPECIAL))}")
    return list(dict.fromkeys([*(problem.patterns or usual), *problem.special_values]))


def rescaled_patterns(problem: Problem) -> list[str]:
    """Those that are as signed and random as ordinary data, and not loud enough to overflow anything."""
    in_one_input = [name for name, (pattern, _) in _patterns_for_one_input(problem).items() if pattern == "small"]
    return ["unscaled", "strong", "tiny", "vanishing", "quiet", "uneven", *in_one_input]


def describe_pattern(problem: Problem, name: str) -> str:
    """Empty for ordinary data."""
    pattern, only_input = _patterns_for_one_input(problem).get(name, (name, None))
    about = _ALL[pattern].about.partition(";")[0]  # the rest is about integers
    return about and f"{only_input or 'data'}: {about}"


def _patterns_for_one_input(problem: Problem) -> dict[str, tuple[str, str]]:
    """Such as `loud_in_gate`, each with its pattern and input. The other inputs are then ordinary."""
    names = [operand.name for operand in problem.operands if operand.is_float("float32") and not operand.domain]
    pairs = [(pattern, name) for pattern in _FOR_ONE_INPUT for name in names if len(problem.operands) > 1]
    return {f"{pattern}_in_{name}": (pattern, name) for pattern, name in pairs}


def fan_in(operands: Sequence[Operand], operand: Operand, shape: Shape) -> int | None:
    """For a weight, the length of the sums that it is likely to be in.

    A weight is a matrix or more that lacks the leading size of the first input, and is not merely broadcast over it.
    """
    first, earlier = operands[0], operands[: operands.index(operand)]
    own = [axis.text for axis in operand.axes if axis.text != "1"]
    of_first = (axis.text for axis in first.axes)
    is_broadcast = all(text in of_first for text in own)  # in the same order, as the search goes on from each find
    theirs = {axis.text for other in earlier for axis in other.axes}
    has_batch = len(first.axes) > 1 and first.axes[0].text in own
    if not earlier or len(shape) < 2 or has_batch or is_broadcast:
        return None
    shared = [length for axis, length in zip(operand.axes[:2], shape) if axis.text in theirs]
    return max(shared or shape[1:2]) * math.prod(shape[2:])


def _ordinary(dtype: DType, shape: Shape, bits: Bits) -> Array:
    if dtype.kind == "float":
        return bell(bits, shape)
    return bits.integers(shape, max(dtype.min, -_LARGEST_INTEGER), min(dtype.max, _LARGEST_INTEGER))


def ordinary_inputs(problem: Problem, sizes: Sizes, case_dtype: str, seed: int = 0) -> dict[str, Array]:
    """For a look at the reference, before there is a case. They are in their storage types."""
    bits, inputs = Bits(f"survey {seed}"), {}
    for operand, shape in zip(problem.operands, problem.shapes_at(sizes).values()):
        dtype = operand.dtype_in(case_dtype)
        values = _ordinary(dtype, shape, bits) / math.sqrt(fan_in(problem.operands, operand, shape) or 1)
        if operand.domain is not None and values.size:
            values = operand.domain.fill(Wanted(values, dtype, "random", sizes, bits))
        inputs[operand.name] = np.asarray(values).astype(dtype.storage)
    return inputs


def generate(problem: Problem, operand: Operand, source: Source) -> Array:
    pattern, only_input = _patterns_for_one_input(problem).get(source.pattern, (source.pattern, None))
    summed_over = fan_in(problem.operands, operand, source.shape)
    if only_input is None:
        is_reached = summed_over is None or pattern in _FOR_WEIGHTS_TOO
    else:
        is_reached = only_input == operand.name
    if source.dtype.kind != "float" or not is_reached:
        values = _ordinary(source.dtype, source.shape, source.bits)
    else:
        values = np.broadcast_to(_ALL[pattern].floats(replace(source, pattern=pattern)), source.shape)
    if summed_over is not None and source.dtype.kind == "float" and pattern != "unscaled":
        values = values / (summed_over if pattern in ("positive", "constant") else math.sqrt(summed_over))
    if source.dtype.kind == "float" and pattern not in SPECIAL:
        values = np.clip(values, source.dtype.min, source.dtype.max)
    if operand.domain is None:
        return np.asarray(values)
    sizes = problem.sizes_in(source.case.shapes, source.case.attrs)
    return operand.domain.fill(Wanted(np.asarray(values), source.dtype, pattern, sizes, source.bits))
