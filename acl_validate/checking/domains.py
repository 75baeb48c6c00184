"""The values that an input may have, where not every number will do."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from acl_validate.checking.shapes import Length, Sizes, is_whole, read_length
from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import Array, DType
from acl_validate.core.errors import InvalidCase, UsageError, describe, unknown
from acl_validate.fixtures.inputs.bits import Bits

_WORDS = ("positive", "negative", "probabilities", "mask", "indices N", "distinct N", "lengths N")
_SHARE_AT_THE_ENDS = 0.1


@dataclass(frozen=True)
class Wanted:
    """One input that is to be filled. `values` are what the pattern would have put there."""

    values: Array
    dtype: DType
    pattern: str
    sizes: Sizes
    bits: Bits


class Domain:
    dtype: str | None = None  # unless the input has one of its own

    def fill(self, wanted: Wanted) -> Array:
        raise NotImplementedError


@dataclass(frozen=True)
class Signed(Domain):
    sign: int

    def fill(self, wanted: Wanted) -> Array:
        least = wanted.dtype.tiny if wanted.dtype.kind == "float" else 1
        return self.sign * np.maximum(np.abs(wanted.values), least)


class Probabilities(Domain):
    def fill(self, wanted: Wanted) -> Array:
        weights = np.atleast_1d(np.abs(wanted.values) + 2.0**-20)
        return (weights / weights.sum(-1, keepdims=True)).reshape(wanted.values.shape)


class Mask(Domain):
    dtype = "bool"

    def fill(self, wanted: Wanted) -> Array:
        share = {"constant": 1.0, "positive": 0.9, "negative": 0.1}.get(wanted.pattern, 0.5)
        return wanted.bits.chance(wanted.values.shape, share)


@dataclass(frozen=True)
class Between(Domain):
    """Both ends are included, and occur."""

    low: float | Length
    high: float | Length
    dtype: str | None = None

    def fill(self, wanted: Wanted) -> Array:
        bits, shape = wanted.bits, wanted.values.shape
        low, high = (end.at(wanted.sizes) if isinstance(end, Length) else end for end in (self.low, self.high))
        if low > high:
            raise InvalidCase(f"no value lies from {low} to {high}")
        if wanted.dtype.kind == "float":
            values = bits.uniform(shape, low, high)
        else:
            values = bits.integers(shape, math.ceil(low), math.floor(high))
            low, high = math.ceil(low), math.floor(high)
        if wanted.pattern == "far_end":
            return np.where(bits.chance(shape, 0.75), high, values)
        if wanted.pattern == "random" and wanted.dtype.kind == "float":
            return values
        return np.where(bits.chance(shape, _SHARE_AT_THE_ENDS), bits.choice(shape, np.array([low, high])), values)


@dataclass(frozen=True)
class Distinct(Domain):
    """Indices of which none occurs twice along the last axis."""

    count: Length
    dtype = "int64"

    def fill(self, wanted: Wanted) -> Array:
        *outer, length = wanted.values.shape or (1,)
        count = self.count.at(wanted.sizes)
        if length > count:
            raise InvalidCase(f"there are no {length} distinct indices below {count}")
        orders = wanted.bits.raw((*outer, count)).argsort(-1)
        return orders[..., :length].reshape(wanted.values.shape)


@dataclass(frozen=True)
class Among(Domain):
    values: Sequence[Any]
    dtype: str | None = None

    def fill(self, wanted: Wanted) -> Array:
        return wanted.bits.choice(wanted.values.shape, np.array(self.values))


@dataclass(frozen=True)
class Own(Domain):
    function: Callable[..., Any]

    def fill(self, wanted: Wanted) -> Array:
        shape = wanted.values.shape
        rng = np.random.default_rng(int(wanted.bits.raw(())))
        try:
            values = call_by_name(self.function, {**wanted.sizes, "shape": shape, "rng": rng, "values": wanted.values})
            return np.broadcast_to(np.asarray(values), shape)
        except Exception as error:
            offered = "it may name shape, rng, values and the sizes"
            raise InvalidCase(f"the function in `domains` failed ({offered}): {describe(error)}") from None


def read_domain(given: Any, names: Sequence[str]) -> Domain:
    """`names` are those of the sizes."""
    if isinstance(given, str):
        return _named(given, names)
    if isinstance(given, range) and given:
        return Between(given[0], given[-1], "int64") if given.step == 1 else Among(given, "int64")
    if isinstance(given, tuple) and len(given) == 2:
        low, high = (_end(end, names) for end in given)
        if isinstance(low, float) and isinstance(high, float) and low > high:
            raise UsageError(f"the range {given!r} is empty")
        return Between(low, high)
    if isinstance(given, set | frozenset) and given and all(isinstance(item, int | float) for item in given):
        return Among(sorted(given))
    if callable(given):
        return Own(given)
    forms = f"one of {', '.join(map(repr, _WORDS))}; a tuple (low, high), a range, a set of values or a function"
    raise UsageError(f"cannot read {given!r:.80}; a domain is {forms}")


def _named(text: str, names: Sequence[str]) -> Domain:
    word, _, size = text.strip().partition(" ")
    word = word.lower()
    plain = {"positive": Signed(1), "negative": Signed(-1), "probabilities": Probabilities(), "mask": Mask()}
    if word in plain and not size:
        return plain[word]
    if word not in ("indices", "distinct", "lengths"):
        raise UsageError(unknown("domain", text, _WORDS))
    if not size:
        raise UsageError(f'{word!r} needs the size that limits them, as in "{word} {names[-1] if names else 10}"')
    limit = _length(size, names)
    if word == "distinct":
        return Distinct(limit)
    return Between(1, limit, "int64") if word == "lengths" else Between(0, Length(f"({limit.text})-1"), "int64")


def _end(value: Any, names: Sequence[str]) -> float | Length:
    if isinstance(value, str):
        return _length(value, names)
    if not (is_whole(value) or isinstance(value, float | np.floating)) or not math.isfinite(value):
        raise UsageError(f"the ends of a range must be finite numbers or sizes, not {value!r}")
    return float(value)


def _length(text: str, names: Sequence[str]) -> Length:
    length = read_length(text)
    for name in length.names:
        if name not in names:
            raise UsageError(unknown("size", name, names))
    return length
