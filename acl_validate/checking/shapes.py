"""Shapes with named sizes, such as "B S 2*D", and the sizes that each name may have."""

import ast
import bisect
import numbers
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from simpleeval import SimpleEval

from acl_validate.core.errors import InvalidCase, UsageError, unknown

Sizes: TypeAlias = Mapping[str, int]

ANY_SIZE = range(1, 2**31)

_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv}
_PARTS = (ast.BinOp, ast.Name, ast.Load, ast.Constant, *_OPERATORS)
_FORM = 'a name, a whole number, or arithmetic on those, as in "B S 64" or "M 2*N"'


@dataclass(frozen=True)
class Length:
    """A name, a number, or arithmetic on them."""

    text: str

    @cached_property
    def _tree(self) -> ast.expr:
        return ast.parse(self.text, mode="eval").body

    @cached_property
    def names(self) -> list[str]:
        return [node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name)]

    @property
    def is_name(self) -> bool:
        return isinstance(self._tree, ast.Name)

    def at(self, sizes: Sizes) -> int:
        if self.text in sizes:
            return int(sizes[self.text])
        return int(SimpleEval(_OPERATORS, names=dict(sizes)).eval(self.text, self._tree))


def is_whole(value: object) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def read_length(value: object) -> Length:
    text = str(value).strip()
    try:
        nodes = list(ast.walk(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError):
        nodes = []
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    if not nodes or not all(isinstance(node, _PARTS) for node in nodes) or not all(map(is_whole, constants)):
        raise UsageError(f"cannot read the size {value!r:.80}; write {_FORM}")
    return Length(text)


def read_axes(shape: object) -> tuple[Length, ...]:
    """From text, a sequence or one size. Empty text is the shape of a single number."""
    if hasattr(shape, "dtype") and not is_whole(shape):
        raise UsageError('got an array where a shape belongs; give its .shape, or name its sizes, as in "M K"')
    parts = _parts_of(shape) if isinstance(shape, str) else shape if isinstance(shape, tuple | list) else [shape]
    axes = tuple(map(read_length, parts))
    for axis in axes:
        if not axis.names and axis.at({}) < 1:
            raise UsageError(f"a size must be at least 1, not {axis.text}")
    return axes


def _parts_of(text: str) -> list[str]:
    text = text.strip()
    if bracketed := re.fullmatch(r"\(([^()]*)\)|\[(.*)\]", text):
        text = bracketed[1] or bracketed[2] or ""
    if re.fullmatch(r"[0-9]+(x[0-9]+)+", text):  # as in a case's id
        return text.split("x")
    text = re.sub(r"\s*(//|[-+*/])\s*", r"\1", text)
    return text.replace(",", " ").split()


def shape_at(axes: Sequence[Length], sizes: Sizes) -> tuple[int, ...]:
    try:
        shape = tuple(axis.at(sizes) for axis in axes)
    except ZeroDivisionError:
        shape = (-1,)
    if min(shape, default=0) < 0:
        raise InvalidCase(f"there is no shape {' '.join(axis.text for axis in axes)} at {sizes_text(sizes)}")
    return shape


def sizes_text(sizes: Sizes) -> str:
    return " ".join(f"{name}={size}" for name, size in sizes.items())


def read_sizes(
    names: Sequence[str], sizes: Mapping[str, Any], multiple_of: Mapping[str, Any]
) -> dict[str, Sequence[int]]:
    """For each name its sizes, in rising order."""
    for option, table in (("sizes", sizes), ("multiple_of", multiple_of)):
        for name in table:
            if name not in names:
                raise UsageError(f"`{option}` has an {unknown('size', name, names)}")
    allowed = {name: _listed(name, sizes[name]) if name in sizes else ANY_SIZE for name in names}
    for name, step in multiple_of.items():
        if not is_whole(step) or step < 1:
            raise UsageError(f"`multiple_of` for {name} must be a positive whole number, not {step!r}")
        allowed[name] = multiples(allowed[name], int(step))
        if not allowed[name]:
            raise UsageError(f"none of the `sizes` of {name} is a multiple of {step}")
    return allowed


def _listed(name: str, given: Any) -> Sequence[int]:
    if isinstance(given, range) and given and given.step > 0 and given.start > 0:
        return given
    values = list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]
    if not values or not all(is_whole(value) and value > 0 for value in values):
        raise UsageError(f"`sizes` for {name} must be a positive whole number, a list or a range, not {given!r:.80}")
    return sorted(set(map(int, values)))


def multiples(sizes: Sequence[int], step: int) -> Sequence[int]:
    if not isinstance(sizes, range):
        return [size for size in sizes if size % step == 0]
    first_two = [size for size in sizes[: 2 * step] if size % step == 0][:2]
    return range(first_two[0], sizes.stop, first_two[1] - first_two[0]) if len(first_two) == 2 else first_two


def nearest(allowed: Sequence[int], wanted: int) -> int:
    """The least that is no smaller, or else the largest."""
    return allowed[min(bisect.bisect_left(allowed, wanted), len(allowed) - 1)]
