"""Keeping a target busy: the calls of later cases are placed before earlier cases are judged.

Working in bursts also lets both processes stay in their own code for a while, which makes small cases far cheaper.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from acl_validate.runner.calls import Turn
from acl_validate.runner.targets import Order, Target
from acl_validate.runner.trial import Trial

Orders: TypeAlias = dict[tuple[Turn, bool], Order]  # by turn, and by whether it is the earlier call of +again

_ELEMENTS_IN_A_BURST = 1 << 18


@dataclass(eq=False)
class Errand:
    """A case for one kernel, and those of its calls that have been placed with the target."""

    trial: Trial
    kernel: int
    orders: Orders = field(default_factory=dict)


def with_calls_placed(
    errands: Iterable[Errand], target: Target, orders_for: Callable[[Errand], Orders]
) -> Iterator[Errand]:
    """Each errand in turn, to be run before the next is asked for. The target gets its calls in that same order."""
    if not target.orders_at_once:
        yield from errands
        return
    waiting: deque[Errand] = deque()

    def hand_out(count: int) -> Iterator[Errand]:
        for _ in range(count):
            yield waiting.popleft()
            latest = next((errand for errand in reversed(waiting) if errand.orders), None)
            if latest is not None and _was_dropped(latest):
                _place_again(waiting, target, orders_for)

    try:
        for burst in _bursts(errands, target, orders_for):
            earlier = len(waiting)
            waiting += burst
            target.place([order for errand in burst for order in errand.orders.values()])
            # A case with no orders may make its calls when it is run, so none may be placed behind it.
            yield from hand_out(earlier if burst[-1].orders else len(waiting))
        yield from hand_out(len(waiting))
    finally:
        if any(errand.orders for errand in waiting):
            target.close()


def _bursts(
    errands: Iterable[Errand], target: Target, orders_for: Callable[[Errand], Orders]
) -> Iterator[list[Errand]]:
    """A target's first are small, so that the first verdict comes at once."""
    burst: list[Errand] = []
    room = _ELEMENTS_IN_A_BURST
    for errand in errands:
        errand.orders = orders_for(errand)
        burst.append(errand)
        room -= errand.trial.size * len(errand.orders)
        if len(burst) >= min(target.orders_at_once, target.answers + 1) or room <= 0 or not errand.orders:
            yield burst
            burst, room = [], _ELEMENTS_IN_A_BURST
    if burst:
        yield burst


def _was_dropped(errand: Errand) -> bool:
    return any(order.dropped for order in errand.orders.values())


def _place_again(waiting: Sequence[Errand], target: Target, orders_for: Callable[[Errand], Orders]) -> None:
    """The process has ended, and the next one gets the cases that it had not answered."""
    for errand in filter(_was_dropped, waiting):
        errand.orders = orders_for(errand)
        target.place(list(errand.orders.values()))
