"""The rows of a check: each pattern at usual sizes, and each named size small, odd and as in real models.

Deriving a bound takes some twenty runs of the reference, so each row is cut to a budget, and so is their number.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from acl_validate.checking.shapes import Sizes, nearest
from acl_validate.checking.survey import Survey
from acl_validate.core.errors import InvalidCase
from acl_validate.datasets.draw import BLOCKS, FEW, LANES, Draw
from acl_validate.fixtures.suite.real_sizes import ALIGNED

# In the units of `Look.cost`, beyond what the smallest case costs.
_USUAL, _LONG, _LONGEST = 40_000, 250_000, 1_500_000
_IN_ALL = 24_000_000  # for each dtype
_FEWEST_ROWS = 16  # however dear they are
_MOST_LISTED = 24  # a size with no more choices than this gets each of them
_OVERSHOOT = 8  # a run to learn the cost may take that many budgets

_INNER_SIZES = (67, 131, 48, 100, 259, 33)
_OTHER_SIZES = (5, 19, 3, 35, 12, 9, 70)
_ROWS_FOR_GAIN = 35
_SHORTEST_LOOP = 131  # a loop in Python is dear, but a kernel's chunks of 64 or 128 steps must be crossed
_SMALL = (3, 2, 5)


class Wish(NamedTuple):
    """A row before it is cut to its budget. The sizes in `point` are what it is for, and give way last."""

    sizes: Sizes
    data: str
    budget: float = _USUAL
    point: Sequence[str] = ()


class Row(NamedTuple):
    sizes: Sizes
    data: str


class Rows:
    def __init__(self, survey: Survey, patterns: Sequence[str]) -> None:
        self._survey, self._patterns = survey, patterns
        self._allowed = survey.allowed
        self._names = [name for name, allowed in self._allowed.items() if len(allowed) > 1]
        last_axes = [name for operand in survey.problem.operands for axis in operand.axes[-1:] for name in axis.names]
        self._inner = [name for name in dict.fromkeys(last_axes) if name in self._names]

    @cached_property
    def planned(self) -> list[Row]:
        """The most telling come first, since a dear reference gets only some."""
        parts = (self._each_pattern(), self._each_size(), self._long_sizes(), self._together())
        wishes = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*parts)))
        rows, spent = list(self._each_listed_size()), 0
        for wish in wishes:
            if spent > _IN_ALL and len(rows) >= _FEWEST_ROWS:
                break
            if (row := self._granted(wish)) is not None and row not in rows:
                rows.append(row)
                spent += self._survey.look(row.sizes).cost
        return rows or [Row(self._survey.base, self._patterns[0])]

    def affordable_draws(self, wanted: int) -> int:
        return min(wanted, int(_IN_ALL / 4 / (self._least_cost + _USUAL)))

    def draw(self, d: Draw) -> Row:
        """For the covering design and the fuzzer."""
        sizes = {name: d.any(d.pick(f"size {name}", (FEW, FEW, LANES, BLOCKS, ALIGNED))) for name in self._names}
        point = [d.pick("longest", self._names)] if self._names else []
        if point and d.reach != "precommit":
            sizes[point[0]] *= d.any((1, 1, 3, 16))
        row = self._granted(Wish(sizes, d.pattern, _USUAL if d.reach == "precommit" else _LONG, point))
        if row is None:
            raise InvalidCase("the reference does not take these sizes")
        return row

    def _usual_sizes(self, turn: int) -> dict[str, int]:
        """They differ from each other and from turn to turn. The innermost axis is the longest."""
        sizes = {name: _OTHER_SIZES[(turn + at) % len(_OTHER_SIZES)] for at, name in enumerate(self._names)}
        return sizes | {name: _INNER_SIZES[turn % len(_INNER_SIZES)] for name in self._inner[:1]}

    def _small_sizes(self, turn: int) -> dict[str, int]:
        return {name: _SMALL[(turn + at) % len(_SMALL)] for at, name in enumerate(self._names)}

    def _each_pattern(self) -> Iterator[Wish]:
        yield Wish(self._usual_sizes(0), self._among("random"))
        yield Wish(self._usual_sizes(1), self._among("random") + "+again")
        for turn, pattern in enumerate(self._patterns):
            yield Wish(self._usual_sizes(turn), pattern)

    def _each_size(self) -> Iterator[Wish]:
        """One, a whole tile, and just past tiles. The other sizes are ordinary, so that the function is too."""
        for turn, size in enumerate((1, 259, 64, 17, 129, 2)):
            for name in self._names:
                budget = _LONG if size > 100 else _USUAL
                others = {other: min(usual, 19) for other, usual in self._usual_sizes(turn).items()}
                yield Wish(others | {name: size}, self._among("random"), budget, [name])

    def _long_sizes(self) -> Iterator[Wish]:
        """Sums of one sign show a narrow accumulator, a peak a lost tail, and sorted rows a wrong merge of chunks."""
        kinds = (
            *((4099, "random", _LONG), (4096, "positive", _LONG), (65_539, "far_end", _LONGEST)),
            *((1031, "ramp", _LONG), (768, "offset", _LONG), (2051, "quiet", _LONG), (1280, "strong", _LONG)),
        )
        for turn, (size, pattern, budget) in enumerate(kinds):
            for name in self._names[::-1]:
                yield Wish(self._small_sizes(turn) | {name: size}, self._among(pattern), budget, [name])

    def _together(self) -> Iterator[Wish]:
        """Enough rows for the gain check; the sizes that have paths of their own; and each pair past a tile."""
        data = self._among("random")
        for name in self._inner[:1]:
            outer = [other for other in self._names if other != name][:1]
            sizes = self._small_sizes(0) | dict.fromkeys(outer, _ROWS_FOR_GAIN) | {name: 389}
            yield Wish(sizes, data, 2 * _LONG, [*outer, name])
        for size, budget in ((1, _USUAL), (16, _LONG), (128, 2 * _LONG), (32, _LONG)):
            yield Wish(dict.fromkeys(self._names, size), data, budget)
        for turn, pair in enumerate(itertools.combinations(self._names[::-1], 2)):
            yield Wish(self._small_sizes(turn) | dict(zip(pair, (131, 67))), data, 2 * _LONG, pair)
        for single, long in itertools.product(self._names[:2], self._inner):
            if single != long:  # as in decoding
                yield Wish(self._usual_sizes(0) | {single: 1, long: 1031}, data, _LONG, [long])

    def _each_listed_size(self) -> Iterator[Row]:
        """Whatever it costs, since the user asked for it."""
        for name, listed in self._survey.problem.sizes.items():
            for turn, size in enumerate(listed if 1 < len(listed) <= _MOST_LISTED else ()):
                tried = (self._nearest(self._small_sizes(turn)), self._survey.base)
                sizes = next(filter(self._survey.takes, ({**others, name: size} for others in tried)), None)
                if sizes is not None:
                    yield Row(sizes, self._among("random"))

    def _among(self, pattern: str) -> str:
        return pattern if pattern in self._patterns else self._patterns[0]

    def _nearest(self, wanted: Sizes) -> dict[str, int]:
        return {name: nearest(allowed, wanted.get(name, 1)) for name, allowed in self._allowed.items()}

    @cached_property
    def _least_cost(self) -> int:
        least = self._nearest({})
        return self._survey.look(least if self._survey.takes(least) else self._survey.base).cost

    def _granted(self, wish: Wish) -> Row | None:
        """If the reference refuses the sizes, some may have to divide others, as powers of two do, or be equal."""
        base, wanted = self._survey.base, wish.sizes
        longest = max((wanted[name] for name in wish.point), default=max(wanted.values(), default=1))
        attempts = (
            wanted,
            {**base, **{name: wanted[name] for name in wish.point}},
            {name: 1 << (size - 1).bit_length() for name, size in wanted.items()},
            dict.fromkeys(wanted, longest),
        )
        for attempt in attempts:
            if (sizes := self._within_budget(self._nearest(attempt), wish)) is not None:
                return Row(sizes, wish.data)
        return Row(base, wish.data) if not wish.point else None

    def _within_budget(self, sizes: dict[str, int], wish: Wish) -> Sizes | None:
        survey = self._survey
        most = max(self._least_cost + wish.budget, 1.5 * self._least_cost)
        while True:
            smaller = self._smaller(sizes, wish)
            if smaller is None or survey.most_cost(sizes) <= _OVERSHOOT * most or self._is_thin(sizes, most):
                if not survey.takes(sizes):
                    return None
                if smaller is None or survey.look(sizes).cost <= most:
                    return sizes
            sizes = smaller

    def _is_thin(self, sizes: Sizes, most: float) -> bool:
        """The estimate is far too high for two long sizes that never meet. A run at half the size then mends it."""
        half = self._nearest({name: _halved(size) if size > _SMALL[-1] else size for name, size in sizes.items()})
        survey = self._survey
        if half == sizes or survey.most_cost(half) > _OVERSHOOT * most or not survey.takes(half):
            return False
        return survey.look(half).cost <= most and survey.most_cost(sizes) <= _OVERSHOOT * most

    def _smaller(self, sizes: Mapping[str, int], wish: Wish) -> dict[str, int] | None:
        """With one size halved: first those that the row is not for, and of them the length of a loop."""
        loops = [name for name in self._names if self._survey.makes_a_loop(name)]
        others = [name for name in self._names if name not in wish.point]
        outer = [name for name in others if name not in self._inner]
        is_longest = wish.budget == _LONGEST
        steps: list[tuple[Sequence[str], int]] = [
            ([name for name in loops if name in others], 5),
            ([name for name in loops if name in wish.point], _SHORTEST_LOOP if is_longest else 17),
            (others, 3),
            (outer[:-1], 1),
            ([name for name in wish.point if name not in loops], 3),
        ]
        for names, least in steps:
            shorter = {name: self._below(name, sizes[name]) for name in names if sizes[name] > least}
            if shorter := {name: size for name, size in shorter.items() if size < sizes[name]}:
                name = max(shorter, key=sizes.__getitem__)
                return {**sizes, name: shorter[name]}
        return None

    def _below(self, name: str, size: int) -> int:
        allowed = self._allowed[name]
        halved = nearest(allowed, _halved(size))
        return halved if halved < size else allowed[max(allowed.index(size) - 1, 0)]


def _halved(size: int) -> int:
    """An odd size stays odd, and just past a power of two if it was."""
    return size // 2 if size % 2 == 0 or size <= 3 else size // 2 + 1 | 1


def with_scalars(rows: Sequence[Row], choices: Mapping[str, Sequence[str]]) -> Iterator[tuple[Row, dict[str, Any]]]:
    """The rows take the combinations of scalars in turn, and go round again if there are more of those."""
    combinations = [dict(zip(choices, values)) for values in itertools.product(*choices.values())]
    count = max(len(rows), min(len(combinations), 4 * len(rows)))
    for turn in range(count):
        # The rows come in fours, of four sorts. Without the second term a sort might meet one combination only.
        yield rows[turn % len(rows)], combinations[(turn + turn // 4 * (count == len(rows))) % len(combinations)]
