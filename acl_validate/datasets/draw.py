"""The covering design: rows built choice by choice, inside the space that a kernel declares.

A family describes its space once, as a function that asks a `Draw` for named choices and returns a row. Each
choice goes to the option that has least often met the choices already made in that row, so pairs of choices are
covered evenly and larger combinations at random. The fuzzer calls the same functions with a wild `Draw`.
"""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import InvalidCase
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Choice, Flag
from acl_validate.signatures.kernels.declaration import Declaration

T = TypeVar("T")
Reach: TypeAlias = Literal["precommit", "nightly", "wild"]

FEW: Shape = (1, 2, 3, 4, 5)
LANES: Shape = (7, 8, 9, 15, 16, 17, 19, 31, 32, 33, 35)  # around the widths of vectors
BLOCKS = (63, 64, 65, 67, 127, 128, 129, 131, 255, 257, 261)  # around tile and block sizes
LONG = (511, 513, 1023, 1025, 1031, 2049, 4096, 4099)

_BUDGET = {"precommit": 6000, "nightly": 40000, "wild": 60000}
_LISTED = Choice | Flag
_TALLY_BITS = 40
_ONE_TALLY = (1 << _TALLY_BITS) - 1


class _Factor(NamedTuple):
    """One named choice."""

    first: int  # the number of its first option
    met: defaultdict[int, int]
    """For an option of another factor, how often each of its own has met it. Those tallies lie side by side in one
    integer, so that one addition sums them all: drawing spends more time here than anywhere else."""


class Draw:
    """The source of a row's choices. A row that turns out invalid or undeclared is dropped and drawn again."""

    def __init__(self, kernel: Declaration, dtype: str, layout: str, reach: Reach, seed: str) -> None:
        self.kernel, self.dtype, self.layout, self.reach = kernel, DTYPES[dtype], layout, reach
        self.op = kernel.op
        self.pattern = "random"  # of the row being drawn
        self.axes = 2  # the length of per-axis attributes; `rank` sets it
        # Of Python's generator only random() is promised to stay the same between versions.
        self._random = random.Random(seed).random
        self._factors: dict[tuple[str, int], _Factor] = {}
        self._options = 1  # of all factors so far. Each has a number, and 0 is for a choice that every row makes.
        self._made: list[int] = []  # the options that this row has chosen
        self._usable_axes: dict[int, bool] = {}

    def start_row(self) -> None:
        self._made = [0]

    def pick(self, name: str, options: Sequence[T]) -> T:
        """One of the options, as a factor of the design. Repeat an option to make it likelier."""
        count = len(options)
        if count < 2:
            if not count:
                raise InvalidCase(f"the kernel declares no usable {name}")
            return options[0]
        if self.reach == "wild":
            return self.any(options)
        first, met = self._factors.get((name, count)) or self._new_factor(name, count)
        tallies, chance = sum(map(met.__getitem__, self._made)), self._random
        index, least = 0, math.inf
        for option in range(count):
            score = (tallies & _ONE_TALLY) + 2 * chance()
            if score < least:
                index, least = option, score
            tallies >>= _TALLY_BITS
        once = 1 << _TALLY_BITS * index
        for made in self._made:
            met[made] += once
        self._made.append(first + index)
        return options[index]

    def _new_factor(self, name: str, count: int) -> _Factor:
        factor = self._factors[name, count] = _Factor(self._options, defaultdict(int))
        self._options += count
        return factor

    def any(self, options: Sequence[T]) -> T:
        """One of the options at random: cheaper than `pick`, for details that need no covering."""
        return options[int(self._random() * len(options))]

    def between(self, low: int, high: int) -> int:
        return self.any(range(low, high + 1))

    def number(self, name: str, options: Sequence[int]) -> int:
        """Like `pick`; the fuzzer also goes between and beyond the options."""
        if self.reach == "wild" and self._random() < 0.3:
            return self.between(min(options), max(options) + max(abs(max(options)), 2))
        return self.pick(name, options)

    def declared(self, name: str) -> Sequence[Any] | None:
        """The values that the kernel limits an attribute to, or None if it takes any."""
        return self.kernel.allowed(self.axes).get(name)

    def allows(self, name: str, value: Any) -> bool:
        declared = self.declared(name)
        return declared is None or self.kernel.signature.all_attributes[name].parse(value, self.axes) in declared

    def attr(self, name: str, options: Sequence[Any] | None = None) -> Any:
        """An attribute's value: one of the kernel's own if it lists them, else one of `options`.

        For a choice or a flag, `options` defaults to all its values, and also narrows the kernel's list.
        """
        kind, declared = self.kernel.signature.all_attributes[name], self.declared(name)
        if isinstance(kind, _LISTED):
            every = kind.values if isinstance(kind, Choice) else (False, True)
            usable = [value for value in options or every if declared is None or value in declared]
            # An attribute that means nothing in some rows keeps its default there, whatever the kernel lists.
            return self.pick(name, usable or ([kind.default] if kind.applies else []))
        assert options is not None
        return self.pick(name, options if declared is None else declared)

    def attrs(self, *names: str) -> dict[str, Any]:
        """Choices and flags, by name. Those that this operator lacks are passed over."""
        return {name: self.attr(name) for name in names if name in self.kernel.signature.attributes}

    def per_axis(self, name: str, options: Sequence[int]) -> Shape:
        """A per-axis attribute: as often the same on all axes, as fast paths want it, as different on each."""
        if (declared := self.declared(name)) is not None:
            return self.pick(name, declared)
        last = self.number(name, options)
        if self.axes < 2 or self.pick(f"{name} is square", (True, False)):
            return (last,) * self.axes
        return (*(self.any(options) for _ in range(self.axes - 1)), last)

    def rank(self, options: Sequence[int], *, axes: int | None = None) -> int:
        """The first input's rank. Per-axis attributes then have `axes` entries, by default two fewer than that."""
        ranks = [rank for rank in options if self.takes_rank(rank, axes)] or self.kernel.only.get("rank", [])
        rank = self.pick("rank", ranks)
        self.axes = max(rank - 2, 0) if axes is None else axes
        return rank

    def takes_rank(self, rank: int, axes: int | None = None) -> bool:
        axes = max(rank - 2, 0) if axes is None else axes
        if axes not in self._usable_axes:
            self._usable_axes[axes] = all(self.kernel.allowed(axes).values())
        return self._usable_axes[axes] and rank in self.kernel.only.get("rank", (rank,))

    def has(self, optional_input: str) -> bool:
        return optional_input in self.kernel.takes and self.pick(f"has {optional_input}", (True, False))

    def broadcasts(self) -> bool:
        return bool(self.pick("broadcast", self.kernel.only.get("broadcast", (True, True, False))))

    def size(self, name: str, most: int = LONG[-1]) -> int:
        """A length that straddles a vector width or a block size."""
        if self.reach == "wild":
            return max(int(min(most, LONG[-1]) ** self._random() + self._random()), 1)
        classes = [sizes for sizes in (LANES, LANES, BLOCKS, BLOCKS, LONG) if sizes[0] <= most] or [FEW]
        return self.any([size for size in self.pick(f"{name} class", classes) if size <= most] or [1])

    def few(self, name: str, options: Sequence[int] = FEW) -> int:
        """A length that is short in the covering design, though real models have it long too."""
        return self.any(options)

    def capped(self, size: int, usual: int, real: int | None = None) -> int:
        """A length, held to `usual` in the covering design and to `real` in the cases at real sizes."""
        return min(size, usual)

    def sizes(self, count: int, name: str = "size", *, share: float = 1.0) -> Shape:
        """`count` lengths: none, one or two of them long, each axis in its turn, and the rest a few.

        Their product stays near a budget, of which this call may use `share`.
        """
        budget = max(int(_BUDGET[self.reach] * share), 8)
        sizes = [self.any(FEW if count < 5 else FEW[:3]) for _ in range(count)]
        how_many = self.pick(f"long {name}s", (0, 1, 1, 1, 2, 2)[: 4 if count < 2 else None]) if count else 0
        long: list[int] = []
        for turn in range(how_many):
            axis = self.pick(f"long {name} {turn}", [axis for axis in range(count) if axis not in long])
            room = budget // math.prod(sizes[taken] for taken in long) // (LANES[0] if turn + 1 < how_many else 1)
            sizes[axis] = self.size(f"{name} {turn}", max(room, LANES[2]))
            long.append(axis)
        while math.prod(sizes) > 2 * budget and (rest := [a for a in range(count) if a not in long and sizes[a] > 1]):
            sizes[max(rest, key=sizes.__getitem__)] -= 1
        return tuple(sizes)

    def shape(self, ranks: Sequence[int] = (1, 2, 3, 4, 5)) -> Shape:
        return self.sizes(self.rank(ranks))

    def axis(self, name: str, rank: int) -> int:
        """An attribute that names an axis, counted from either end."""
        declared = self.declared(name)
        return self.pick(name, [axis for axis in declared or range(-rank, rank) if -rank <= axis < rank])


Columns: TypeAlias = dict[str, Any]  # one row, under the names that a case file uses
