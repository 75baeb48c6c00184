"""The rows of a check: each pattern at usual sizes, and each named size small, odd and as in real models.

Deriving a bound takes some twenty runs of the reference, so each row is cut to a budget, and so is their number.
"""

import itertools
import os
import sys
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
_FEWEST_ROWS = 24  # however dear they are
_USUAL_OPERATIONS = 300  # a reference of no more steps than this loses no row for their overhead
_MOST_LISTED = 24  # a size with no more choices than this gets each of them
_OVERSHOOT = 4  # a run to learn the cost may take that many budgets

_LONGER_SIZES = (67, 131, 48, 100, 259, 33)
_OTHER_SIZES = (5, 19, 3, 35, 12, 9, 70)
_ROWS_FOR_GAIN = 35
_SHORTEST_LOOP = 259  # a loop in Python is dear, but one row must cross a kernel's chunks of up to 256 steps
_MOST_INTERPRETED, _MOST_PROGRAMS = 2051, 131
_SMALL = (3, 2, 5)
_BATCHES = (2, 3, 1)
_FOR_EVERY_SIZE = ((4099, "random", _LONG), (65_539, "far_end", _LONGEST))
_FOR_SIZES_WORKED_ALONG = (
    (16_384, "positive", 2 * _LONG),  # a narrow accumulator stalls on terms of one sign
    (65_537, "tiny", _LONGEST),  # and so does a softmax's on equal ones
    (1031, "ramp", _LONG),  # the chunks of a sorted row differ, which shows a wrong way of merging them
    (768, "offset", _LONG),
    (2051, "quiet", _LONG),
    (577, "strong", _LONG),
    (301, "loud", _LONG),
    (1280, "small", _LONG),
    (389, "negative", _LONG),
    (4096, "outliers", _LONG),
)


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
        self._worked_along = [name for name in self._names if not survey.is_independent(name)]
        inner = {name for operand in survey.problem.operands for axis in operand.axes[-2:] for name in axis.names}
        # A kernel may cut these into tiles and vectors. Over the others it most likely just loops.
        self._tiled = [name for name in self._names if name in inner or name in self._worked_along]
        self._batches = [name for name in self._names if name not in self._tiled]

    @cached_property
    def planned(self) -> list[Row]:
        """The most telling come first, since a dear reference gets only some."""
        patterns = self._each_pattern()  # they take two turns in five
        parts = (patterns, self._each_size(), patterns, self._long_sizes(), self._together())
        wishes = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*parts)))
        rows, spent = list(self._each_listed_size()), 0
        if example := self._survey.problem.example:
            rows += [Row(example, self._among(pattern)) for pattern in ("random", "positive", "strong")]
        for wish in wishes:
            if spent > _IN_ALL and len(rows) >= _FEWEST_ROWS:
                break
            if (row := self._granted(wish)) is not None and row not in rows:
                rows.append(row)
                spent += self._survey.look(row.sizes).cost_beyond(_USUAL_OPERATIONS)
        return rows or [Row(self._survey.base, self._patterns[0])]

    def affordable_draws(self, wanted: int) -> int:
        return min(wanted, int(_IN_ALL / 4 / (self._least_cost + _USUAL)))

    def draw(self, d: Draw) -> Row:
        """For the covering design and the fuzzer."""
        sizes = {name: d.any(d.pick(f"size {name}", (FEW, LANES, BLOCKS, ALIGNED))) for name in self._tiled}
        sizes |= {name: d.any(FEW) for name in self._batches}
        point = [d.pick("longest", self._tiled)] if self._tiled else []
        if point and d.reach != "precommit":
            sizes[point[0]] *= d.any((1, 1, 3, 16))
        row = self._granted(Wish(sizes, d.pattern, _USUAL if d.reach == "precommit" else _LONG, point))
        if row is None:
            raise InvalidCase("the reference does not take these sizes")
        return row

    def _usual_sizes(self, turn: int) -> dict[str, int]:
        """They differ from each other and from turn to turn. One of those that the reference works along is long."""
        sizes = self._small_sizes(turn)
        sizes |= {name: _OTHER_SIZES[(turn + at) % len(_OTHER_SIZES)] for at, name in enumerate(self._tiled)}
        if along := self._worked_along or self._tiled[-1:]:
            sizes[along[turn % len(along)]] = _LONGER_SIZES[turn // len(along) % len(_LONGER_SIZES)]
        return sizes

    def _small_sizes(self, turn: int) -> dict[str, int]:
        sizes = {name: _SMALL[(turn + at) % len(_SMALL)] for at, name in enumerate(self._tiled)}
        return sizes | {name: _BATCHES[(turn + at) % len(_BATCHES)] for at, name in enumerate(self._batches)}

    def _each_pattern(self) -> Iterator[Wish]:
        yield Wish(self._usual_sizes(1), self._among("random") + "+again")
        for turn, pattern in enumerate(self._patterns):
            yield Wish(self._usual_sizes(turn), pattern)

    def _each_size(self) -> Iterator[Wish]:
        """One, a whole tile, and just past tiles. The other sizes are ordinary, so that the function is too."""
        for turn, size in enumerate((1, 259, 17, 64, 129, 2)):
            for name in self._tiled if turn > 2 else self._names:
                others = {other: min(usual, 19) for other, usual in self._usual_sizes(turn).items()}
                yield Wish(others | {name: size}, self._among("random"), _LONG if size > 100 else _USUAL, [name])

    def _long_sizes(self) -> Iterator[Wish]:
        kinds = [(kind, [*self._batches[:1], *self._tiled]) for kind in _FOR_EVERY_SIZE]
        kinds += [(kind, self._worked_along) for kind in _FOR_SIZES_WORKED_ALONG]
        for turn, ((size, pattern, budget), names) in enumerate(kinds):
            for name in reversed(names):
                yield Wish(self._small_sizes(turn) | {name: size}, self._among(pattern), budget, [name])

    def _together(self) -> Iterator[Wish]:
        """Enough rows for the gain check; the sizes that have paths of their own; and each pair past a tile."""
        data, few = self._among("random"), dict.fromkeys(self._batches, 1)
        for name in (self._worked_along or self._tiled)[-1:]:
            rows = [other for other in self._tiled if other != name][:1]
            sizes = self._small_sizes(0) | few | dict.fromkeys(rows, _ROWS_FOR_GAIN) | {name: 389}
            yield Wish(sizes, data, 2 * _LONG, [*rows, name])
        for name in self._worked_along:  # a narrow accumulator shows in the RMS check, which needs many long sums
            yield Wish(dict.fromkeys(self._tiled, 12) | few | {name: 12_291}, data, 2 * _LONG, [name])
        for size, budget in ((1, _USUAL), (16, _USUAL), (128, 2 * _LONG), (32, _LONG), (80, 2 * _LONG)):
            yield Wish(dict.fromkeys(self._names, size) | dict.fromkeys(self._batches, min(size, 2)), data, budget)
        for turn, pair in enumerate(itertools.permutations(self._tiled[::-1], 2)):
            yield Wish(self._small_sizes(turn) | few | dict(zip(pair, (67, 131))), data, _LONG, pair)
        for single, long in itertools.permutations(self._tiled, 2):
            if single not in self._worked_along:  # as in decoding
                others = dict.fromkeys(self._tiled, 16) | few
                yield Wish(others | {single: 1, long: 1031}, data, _LONG, [long])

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
        base, wanted = self._survey.base, {name: min(size, self._most(name)) for name, size in wish.sizes.items()}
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

    def _most(self, name: str) -> int:
        """Triton's interpreter takes milliseconds for each program, and a kernel often has one for each row."""
        if os.environ.get("TRITON_INTERPRET") != "1" or "triton" not in sys.modules:
            return self._allowed[name][-1]
        is_last = any(name in operand.axes[-1].names for operand in self._survey.problem.operands if operand.axes)
        return _MOST_INTERPRETED if is_last or name in self._worked_along else _MOST_PROGRAMS

    def _within_budget(self, sizes: Sizes, wish: Wish) -> Sizes | None:
        """None if the reference refuses them."""
        most = max(self._least_cost + wish.budget, 1.5 * self._least_cost)
        while not self._is_affordable(sizes, most) and (smaller := self._smaller(sizes, wish)) is not None:
            sizes = smaller
        return sizes if self._survey.takes(sizes) else None

    def _is_affordable(self, sizes: Sizes, most: float) -> bool:
        """Only a run tells the cost. Where that run might be huge, one at half the longest sizes comes first."""
        survey = self._survey
        if survey.least_cost(sizes) > most:
            return False
        if survey.most_cost(sizes) > _OVERSHOOT * most:
            can_shrink = {name: size for name, size in sizes.items() if size > self._allowed[name][0]}
            longest = max(can_shrink.values(), default=0)
            half = {name: self._below(name, size) for name, size in can_shrink.items() if 2 * size > longest}
            if half and not (self._is_affordable({**sizes, **half}, most) and survey.takes({**sizes, **half})):
                return False
        return not survey.takes(sizes) or survey.look(sizes).cost <= most

    def _smaller(self, sizes: Mapping[str, int], wish: Wish) -> dict[str, int] | None:
        """With one size halved: first those that the row is not for, and of them the length of a loop."""
        loops = [name for name in self._names if self._survey.makes_a_loop(name)]
        others = [name for name in self._names if name not in wish.point]
        is_longest = (wish.budget, wish.data) == (_LONGEST, self._among("far_end"))
        steps: list[tuple[Sequence[str], int]] = [
            ([name for name in loops if name in others], 5),
            ([name for name in loops if name in wish.point], _SHORTEST_LOOP if is_longest else 17),
            ([name for name in others if name in self._batches], 2),
            (others, 3),
            ([name for name in others if name not in self._worked_along], 1),
            (others, 2),
            ([name for name in wish.point if name not in loops], 3),
        ]
        for names, least in steps:
            shorter = {name: self._below(name, sizes[name], least) for name in names if sizes[name] > least}
            if shorter := {name: size for name, size in shorter.items() if size < sizes[name]}:
                name = max(shorter, key=sizes.__getitem__)
                return {**sizes, name: shorter[name]}
        return None

    def _below(self, name: str, size: int, least: int = 1) -> int:
        allowed = self._allowed[name]
        halved = nearest(allowed, max(_halved(size), least))
        return halved if halved < size else allowed[max(allowed.index(size) - 1, 0)]


def _halved(size: int) -> int:
    """An odd size stays odd, and just past a power of two if it was."""
    return size // 2 if size % 2 == 0 or size <= 3 else size // 2 + 1 | 1


def with_scalars(rows: Sequence[Row], choices: Mapping[str, Sequence[str]]) -> Iterator[tuple[Row, dict[str, Any]]]:
    """The rows take the combinations of scalars in turn, and go round again if there are more of those.

    Each round of combinations starts one further on, or a sort of row might meet only one of them.
    """
    combinations = [dict(zip(choices, values)) for values in itertools.product(*choices.values())]
    count = max(len(rows), min(len(combinations), 4 * len(rows)))
    for turn in range(count):
        yield rows[turn % len(rows)], combinations[(turn + turn // len(combinations)) % len(combinations)]
