"""The controller's side of `-n` and `--tx`. Workers are reached through execnet, as pytest-xdist reaches its own."""

import contextlib
import queue
import re
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import execnet

from acl_validate.core.errors import UsageError
from acl_validate.core.threads import one_thread
from acl_validate.sweep import worker
from acl_validate.sweep.hand import Line
from acl_validate.sweep.hosts import is_like_this_process, orders_for, unreachable
from acl_validate.sweep.pieces import Piece, for_workers
from acl_validate.sweep.plan import Lot
from acl_validate.sweep.sweep import Sweep

_START = """
import sys
sys.path[:] = channel.receive() or sys.path
from acl_validate.sweep.worker import serve
serve(channel)
"""
_LOST = "lost", None
_REPLACEMENTS_FOR_EACH = 4
_SECONDS_TO_STOP = 1.0


@dataclass
class _Task:
    lot: Lot
    results: int = 0  # that have come back
    was_lost: bool = False


@dataclass(eq=False)
class _Worker:
    spec: str
    channel: Any
    task: _Task | None = None


def distribute(sweep: Sweep) -> None:
    """Run a plan on the workers and hosts of its settings."""
    specs = [*_each_gateway(sweep.settings.tx), *["popen"] * sweep.settings.worker_count]
    if sweep.plan.pieces:
        sweep.plan.await_pieces(for_workers(sweep.plan.pieces, len(specs)))
    sweep.runner.target.close()  # it is needed again only to shrink failures
    group = execnet.Group(execmodel="main_thread_only")
    try:
        with one_thread():
            _Crew(sweep, group).run(specs[: max(len(sweep.plan.lots), len(specs) - sweep.settings.worker_count)])
    finally:
        with contextlib.suppress(OSError):
            group.terminate(_SECONDS_TO_STOP)


def _each_gateway(specs: Sequence[str]) -> list[str]:
    """`4*SPEC` stands for four."""
    each = []
    for text in specs:
        found = re.fullmatch(r"(?:([0-9]{1,4})\*)?(.*(?:popen|socket=|ssh=).*)", text)
        if found is None:
            raise UsageError(f"--tx takes a gateway such as popen, ssh=HOST or socket=HOST:PORT, not {text!r}")
        each += [found[2]] * int(found[1] or 1)
    return each


class _Crew:
    """Each worker has one lot at a time, and gets the next when it has finished."""

    def __init__(self, sweep: Sweep, group: execnet.Group) -> None:
        self._sweep, self._group = sweep, group
        self._tasks = deque(map(_Task, sweep.plan.lots))
        self._workers: list[_Worker] = []
        self._messages: queue.SimpleQueue[tuple[_Worker, tuple[str, Any]]] = queue.SimpleQueue()
        self._replacements = 0

    def run(self, specs: Sequence[str]) -> None:
        for spec in specs:
            self._hire(spec)
        self._replacements = _REPLACEMENTS_FOR_EACH * len(specs)
        self._hand_out()
        while any(each.task for each in self._workers) and not self._sweep.enough_failures:
            sender, (kind, content) = self._messages.get()
            self._take(sender, kind, content)
            self._hand_out()
        for each in self._workers:
            with contextlib.suppress(OSError):
                each.channel.close()

    def _hire(self, spec: str) -> None:
        try:
            gateway = self._group.makegateway(spec if "execmodel=" in spec else f"{spec}//execmodel=main_thread_only")
            orders = orders_for(self._sweep, gateway)
            channel = gateway.remote_exec(_START)
            channel.send(list(map(str, sys.path)) if is_like_this_process(gateway.spec) else None)
            channel.send(orders)
        except UsageError:
            raise
        except (execnet.HostNotFound, execnet.RemoteError, OSError, EOFError, ValueError) as error:
            raise unreachable(spec, error) from None
        self._workers.append(hired := _Worker(spec, channel))
        channel.setcallback(lambda message: self._messages.put((hired, message)), endmarker=_LOST)

    def _hand_out(self) -> None:
        for idle in (each for each in self._workers if each.task is None):
            if not self._tasks:
                return
            task = idle.task = self._tasks.popleft()
            with contextlib.suppress(OSError):  # its loss is on its way as a message
                idle.channel.send((tuple(task.lot) if isinstance(task.lot, Piece) else task.lot, task.results))

    def _take(self, sender: _Worker, kind: str, content: Any) -> None:
        if kind == worker.REFUSED:
            raise UsageError(content)
        if kind == worker.CRASHED:
            raise RuntimeError(f"a worker failed:\n{content}")
        task = sender.task
        if task is not None and kind == worker.RESULTS:
            task.results += len(content)
            self._sweep.record(map(Line._make, content))
        elif task is not None and kind == worker.DONE:
            sender.task = None
            if isinstance(task.lot, Piece):
                self._sweep.note_drawn(task.lot, *content)
        else:
            self._replace(sender)

    def _replace(self, lost: _Worker) -> None:
        """What a lost worker had left to run gets one more try. If that is lost too, the run ends as incomplete."""
        self._workers.remove(lost)
        if (task := lost.task) is not None:
            print(
                f"a worker was lost; its cases {'are missing' if task.was_lost else 'will run again'}", file=sys.stderr
            )
            if not task.was_lost:
                task.was_lost = True
                self._tasks.appendleft(task)
        if self._tasks and self._replacements:
            self._replacements -= 1
            with contextlib.suppress(UsageError):  # the others go on without it
                self._hire(lost.spec)
