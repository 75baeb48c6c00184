"""A worker's side of its channel: it is sent its orders and then lots, and sends results back as it gets them."""

import os
import threading
import time
import traceback
from typing import Any

from acl_validate.core.errors import UsageError
from acl_validate.core.memory import tune_for_many_cases
from acl_validate.core.result import FAILURES
from acl_validate.sweep.hand import Drawn, Hand, Line
from acl_validate.sweep.pieces import Piece

RESULTS, DONE, REFUSED, CRASHED = "results", "done", "refused", "crashed"

_SECONDS_BETWEEN_MESSAGES = 0.1


def serve(channel: Any) -> None:
    orders = channel.receive()
    if orders["host"] is None:
        end_with_parent()
    tune_for_many_cases()
    hand = Hand(orders)
    try:
        for lot, skip in channel:
            _run(hand, lot if isinstance(lot, bytes) else Piece(*lot), skip, channel)
    except UsageError as error:
        channel.send((REFUSED, str(error)))
    except Exception:
        if not channel.isclosed():
            channel.send((CRASHED, traceback.format_exc()))
    finally:
        hand.close()


def _run(hand: Hand, lot: bytes | Piece, skip: int, channel: Any) -> None:
    drawn, lines, due = Drawn(), [], 0.0
    for result in hand.run(hand.entries(lot, drawn, skip)):
        lines.append(tuple(Line.of(result)))
        if result.status in FAILURES or time.monotonic() > due:
            channel.send((RESULTS, lines))
            lines, due = [], time.monotonic() + _SECONDS_BETWEEN_MESSAGES
    channel.send((RESULTS, lines))
    channel.send((DONE, (drawn.cases, drawn.too_costly)))


def end_with_parent() -> None:
    """Left to itself, a worker whose controller was killed would run on for many seconds."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
