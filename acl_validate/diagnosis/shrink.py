"""Reducing a failure to the smallest case that fails in the same way."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from acl_validate.core.case import Case
from acl_validate.core.shapes import Shape
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.signatures.attributes import Pads, PerAxis, Repeating
from acl_validate.signatures.cases import make_case, row_of
from acl_validate.signatures.signature import size

Row = dict[str, Any]

_MOST_ATTEMPTS = 1500
_READABLE_PATTERNS = ("ramp", "ties", "negative", "small")  # the plainest first


def shrink(case: Case, still_fails: Callable[[Case], bool], seconds: float) -> Case:
    """Take the first simpler case that still fails, again and again, until none does or the time is up.

    Each step is an ordinary case with data of its own, so the result can be rerun from its id.
    """
    if case.captures or case.invalid:
        return case
    deadline, tried = time.monotonic() + seconds, {case.id}
    while True:
        for candidate in _candidates(case):
            if candidate.id in tried:
                continue
            if time.monotonic() > deadline or len(tried) > _MOST_ATTEMPTS:
                return case
            tried.add(candidate.id)
            if still_fails(candidate):
                case = candidate
                break
        else:
            return case


def _candidates(case: Case) -> Iterator[Case]:
    row, fixture = row_of(case), find_fixture(case.op)
    if fixture.simpler is not None:
        yield from _changed(case, row, fixture.simpler(case))
    changes = itertools.chain(_plainer(case, row), _smaller(case, row), _fewer_axes(case, row), _simpler(case, row))
    # Dropping a stride makes the output larger.
    yield from (found for found in _changed(case, row, changes) if size(found) <= 2 * size(case))


def _changed(case: Case, row: Row, changes: Iterable[Row]) -> Iterator[Case]:
    for change in changes:
        try:
            found = make_case(case.op, _refit(case, row | change))
            find_fixture(case.op).check_pattern(found)
        except Exception:  # a user's operator may refuse a case with any exception
            continue
        yield found


def _refit(case: Case, row: Row) -> Row:
    """A scale for each channel follows the count of channels, and goes with its tensor."""
    for name, item in find_fixture(case.op).signature.inputs.items():
        if row.get(name) is None:
            row |= {f"{name}_{part}": None for part in ("scale", "zero_point") if f"{name}_{part}" in row}
        elif isinstance(scales := row.get(f"{name}_scale"), tuple) and row[name]:
            channels = row[name][item.channel_axis]
            if not (isinstance(scales, Repeating) and channels > len(scales.turn)):
                row[f"{name}_scale"] = scales[:channels]
    return row


def _plainer(case: Case, row: Row) -> Iterator[Row]:
    signature = find_fixture(case.op).signature
    yield {"data": case.pattern}
    yield from ({"data": "+".join((case.pattern, *modifiers))} for modifiers in _plainer_calls(case))
    yield {"layout": "NCHW"}
    yield from ({name: None} for name in case.inputs if signature.inputs[name].optional)
    yield from (signature.change(name, None) for name in case.attrs)


def _plainer_calls(case: Case) -> Iterator[list[str]]:
    """Without each modifier in turn, and with a view on one input in place of all."""
    for modifier in case.modifiers:
        others = [other for other in case.modifiers if other != modifier]
        yield others
        if modifier.startswith("strided.") and modifier.count(".") == 1 and len(case.inputs) > 1:
            yield from ([*others, f"{modifier}.{name}"] for name in case.inputs)


def shorter_lengths(length: int) -> list[int]:
    """Steps of whole vectors keep a remainder, which is often what matters."""
    options = (
        1,
        2,
        length % 16 + 16,
        length % 4 + 4,
        length // 2,
        2 ** (length.bit_length() - 1) + 1,  # just past a power of two, where a counter or a block ends
        length - 64,
        length - 16,
        length - 4,
        length - 2,
        length - 1,
    )
    return sorted({option for option in options if 0 < option < length})


def _smaller(case: Case, row: Row) -> Iterator[Row]:
    """Axes of equal length often must stay equal, so they shrink together, in pairs, and alone."""
    shapes = case.shapes
    places: dict[int, list[tuple[str, int]]] = {}
    for name, shape in shapes.items():
        for axis, length in enumerate(shape):
            places.setdefault(length, []).append((name, axis))
    for length in sorted(places, reverse=True):
        equal = places[length]
        from_end = [[p for p in equal if len(shapes[p[0]]) - p[1] == back] for back in range(1, 7)]
        apart = (pair for pair in itertools.combinations(equal[:8], 2) if pair[0][0] != pair[1][0])
        for group in filter(None, (equal, *from_end, *([place] for place in equal), *apart)):
            for less in shorter_lengths(length):
                change: Row = {
                    name: tuple(less if (name, axis) in group else old for axis, old in enumerate(shape))
                    for name, shape in shapes.items()
                }
                yield change
                # And so do attributes that repeat a length, such as a count of groups.
                yield change | {name: less for name, value in row.items() if type(value) is int and value == length}


def _without(values: Shape, position: int) -> Shape:
    return values if not 0 <= position < len(values) else (*values[:position], *values[position + 1 :])


def _fewer_axes(case: Case, row: Row) -> Iterator[Row]:
    signature, rank = find_fixture(case.op).signature, max(map(len, case.shapes.values()), default=0)
    per_axis = [name for name in row if isinstance(signature.attributes.get(name), PerAxis | Pads)]
    for back in range(rank, 0, -1):
        change: Row = {name: _without(shape, len(shape) - back) for name, shape in case.shapes.items()}
        yield change | {name: _without(row[name], len(row[name]) - back) for name in per_axis}
        tall = {name: shape for name, shape in change.items() if len(case.shapes[name]) == rank}
        yield tall | {name: _without(row[name], len(row[name]) - back) for name in per_axis}


def _simpler(case: Case, row: Row) -> Iterator[Row]:
    signature = find_fixture(case.op).signature
    for name, kind in signature.attributes.items():
        if name in row:
            yield from ({name: value} for value in kind.simpler(row[name]))
            if kind.resolves_into and kind.resolves_into not in row:
                yield {name: None, kind.resolves_into: case.attrs[kind.resolves_into]}
    # A smaller window often needs a smaller input at once, to keep the same overhang.
    for name in (name for name in row if isinstance(signature.attributes.get(name), PerAxis)):
        first, shape = next(iter(case.shapes.items()), ("", ()))
        for back in range(1, min(len(row[name]), len(shape)) + 1):
            yield {name: _decrement(row[name], back), first: _decrement(shape, back)}
    for pattern in itertools.takewhile(case.pattern.__ne__, _READABLE_PATTERNS):
        yield {"data": case.data.replace(case.pattern, pattern, 1)}


def _decrement(values: Shape, back: int) -> Shape:
    return tuple(value - (position == len(values) - back) for position, value in enumerate(values))
