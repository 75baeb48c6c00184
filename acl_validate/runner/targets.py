"""Where a kernel is called: in a program of its own, or in this process."""

import json
import os
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from acl_validate.backends import wire
from acl_validate.backends.backend import Backend
from acl_validate.backends.execute import answer
from acl_validate.backends.library import names_library
from acl_validate.backends.loading import load, locate, runner_command
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.core.threads import thread_variables
from acl_validate.runner.process import Bloated, Process, Stalled
from acl_validate.runner.replies import Reply as Reply
from acl_validate.runner.replies import interpret
from acl_validate.runner.stderr import summary_of
from acl_validate.signatures.kernels.manifest import Manifest

_ORDERS_AT_ONCE = 32
_CALLS_BETWEEN_WEIGHINGS = 64
_LOAD_SECONDS = {"python": 600, "program": 30}


@dataclass(eq=False)
class Order:
    """One call, with its limits. A target may work on it before its reply is asked for."""

    request: Mapping[str, Any]
    inputs: Sequence[Array]
    seconds: float
    memory: float
    reply: Reply | None = None
    dropped: bool = False  # the process that it was meant for has ended


class Target:
    manifest: Manifest
    isolated = False
    starts = 0  # how many processes have served it
    answers = 0  # how many calls they have answered
    orders_at_once = 0  # how many are worth placing together

    def call(self, request: Mapping[str, Any], inputs: Sequence[Array], seconds: float, memory: float) -> Reply:
        raise NotImplementedError

    def place(self, orders: Sequence[Order]) -> None:
        """Start on these, after any that were placed before. They must be claimed in the same order, or passed over."""

    def claim(self, order: Order) -> Reply:
        """The reply to an order, whether or not it was placed."""
        return self.call(order.request, order.inputs, order.seconds, order.memory)

    def settle(self) -> None:
        """Wait for all that has been placed. Limits are enforced only while someone waits."""

    def close(self) -> None:
        """End the target's process, and drop what was placed. A later call starts a fresh one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Target):
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.manifest = backend._manifest()

    def call(self, request: Mapping[str, Any], inputs: Sequence[Array], seconds: float, memory: float) -> Reply:
        header, arrays = answer(self._backend, request, inputs)
        return interpret(header, b"".join(array.tobytes() for array in arrays), request["outputs"])


class Program(Target):
    """Any program that speaks the wire protocol. It is started again after a crash or a time-out."""

    isolated = True

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        load_seconds: float,
        threads: int | None = None,
        *,
        queues: bool = False,
    ) -> None:
        """The protocol sends a request only after the last reply. `queues` says that this program takes them sooner."""
        self.orders_at_once = _ORDERS_AT_ONCE if queues else 1
        self._answered: deque[Order] = deque()  # and not yet claimed
        self._sent: deque[Order] = deque()
        self._unsent: deque[Order] = deque()
        self._overlapped = False  # whether the standard error so far may be that of several calls
        self._talks = False  # whether the last calls wrote to standard error
        self._name, self._command, self._load_seconds = name, command, load_seconds
        self._variables = thread_variables(threads) if threads else {}
        self._process: Process | None = None
        self._hello = self._start()
        try:
            self.manifest = Manifest.from_json(self._hello)
        except UsageError:
            self.close()
            raise

    def _start(self) -> dict[str, Any]:
        try:
            self._process = process = Process(self._command, os.environ | self._variables)
        except OSError as error:
            raise UsageError(f"backend {self._name} cannot start: {self._command[0]}: {error.strerror}") from None
        process.watch(self._load_seconds)
        try:
            process.skip_to(wire.MAGIC, 1 << 16)
            hello, _ = wire.read_frame(process.read, 0)
        except (EOFError, Stalled, wire.ProtocolError) as error:
            problem = self._problem(error, self._load_seconds)
            stderr = self._stop()
            said = f"; its standard error ends: {stderr}" if stderr else ""
            raise UsageError(f"backend {self._name} cannot start: it {problem}{said}") from None
        except BaseException:
            self.close()
            raise
        if hello["type"] != "manifest" or hello.get("protocol") != wire.PROTOCOL:
            self.close()
            if hello["type"] == "error":
                raise UsageError(str(hello.get("message") or f"backend {self._name} cannot start, and gave no reason"))
            spoken = f"protocol {hello.get('protocol')!r}" if hello["type"] == "manifest" else "no manifest"
            raise UsageError(f"backend {self._name} sent {spoken}, but this version speaks protocol {wire.PROTOCOL}")
        process.mark_loaded()
        self._talks = False
        self.starts += 1
        return hello

    def call(self, request: Mapping[str, Any], inputs: Sequence[Array], seconds: float, memory: float) -> Reply:
        return self.claim(Order(request, inputs, seconds, memory))

    def place(self, orders: Sequence[Order]) -> None:
        if not orders:
            return
        if self._process is None and self._start() != self._hello:
            self.close()
            raise UsageError(f"backend {self._name} changed its code or its kernels during the run")
        self._unsent += orders
        self._send()

    def claim(self, order: Order) -> Reply:
        if order in self._answered or order in self._sent or order in self._unsent:
            while order.reply is None and not order.dropped:
                self._receive()
            while self._answered and self._answered.popleft() is not order:
                pass
            if order.reply is not None:
                return order.reply
        self.settle()
        self.place([alone := Order(order.request, order.inputs, order.seconds, order.memory)])
        self._receive()
        self._answered.pop()
        assert alone.reply is not None
        return alone.reply

    def settle(self) -> None:
        while self._sent:
            self._receive()

    def _send(self) -> None:
        """A program that writes to standard error gets one call at a time, so that its words go with the right one."""
        process = self._process
        if process is None or not self._unsent:
            return
        if not self._sent:
            process.forget()
        queues = self.orders_at_once > 1 and not self._talks and process.stderr.is_empty()
        if queues or not self._sent:
            orders = [self._unsent.popleft() for _ in range(len(self._unsent) if queues else 1)]
            self._sent += orders
            self._overlapped = len(self._sent) > 1
            process.send(b"".join(wire.encode(order.request, order.inputs) for order in orders))

    def _receive(self) -> None:
        """Wait for the oldest order that has been sent."""
        order = self._sent.popleft()
        order.reply = self._read_reply(order)
        self._answered.append(order)
        self.answers += 1
        if (process := self._process) is None:
            return
        # What earlier cases left behind, in caches or leaks, must not be charged to later ones.
        if self.answers % _CALLS_BETWEEN_WEIGHINGS == 0 and process.growth() > order.memory / 2:
            self._stop()
            return
        self._talks = not process.stderr.is_empty()
        self._send()
        process.feed()

    def _read_reply(self, order: Order) -> Reply:
        process, wanted = self._process, order.request["outputs"]
        assert process is not None
        process.watch(order.seconds, order.memory)
        try:
            header, payload = wire.read_frame(process.read, 2 * wire.payload_size(wanted))
            if not self._sent and process.unread():
                raise wire.Noise("noise after its answer")
            reply = interpret(header, payload, wanted)
        except (EOFError, Stalled, Bloated, wire.ProtocolError) as error:
            message = f"the process {self._problem(error, order.seconds)}"
            stderr = self._stop()
            if summary := summary_of(stderr):
                message += f": {summary}"
            return Reply((), "timeout" if isinstance(error, Stalled) else "crash", message, stderr=stderr)
        except BaseException:
            self.close()
            raise
        if header.get("exiting"):
            return replace(reply, stderr=self._stop())
        if process.stderr.has_report() and not self._overlapped:  # some sanitizers report a fault and carry on
            return replace(reply, stderr=process.stderr.excerpt())
        return reply

    def _problem(self, error: Exception, seconds: float) -> str:
        process = self._process
        assert process is not None
        if isinstance(error, Stalled):
            silence = f"timed out: no answer in {seconds:.3g} s"
            return f"{silence}, after a short frame or noise ({process.heard} bytes)" if process.heard else silence
        if isinstance(error, Bloated):
            return f"was stopped for runaway allocation: its memory grew by {error.args[0] >> 20} MiB"
        if isinstance(error, EOFError):
            return process.ending()
        problem = f"sent {error}"
        if isinstance(error, wire.Noise):
            problem += f": {(error.start + process.unread()).decode(errors='replace')!r}"
        return f"{problem}, and {process.ending()}" if process.ended else problem

    def _stop(self) -> str:
        _drop(self._sent)
        _drop(self._unsent)
        process, self._process = self._process, None
        return process.stop() if process is not None else ""

    def close(self) -> None:
        _drop(self._answered)
        self._stop()


def _drop(orders: deque[Order]) -> None:
    while orders:
        orders.pop().dropped = True


def open_target(
    backend: str | Backend, ops: Sequence[str] = (), *, in_process: bool = False, threads: int | None = None
) -> Target:
    """Start the backend that a `--backend` string names, or a `Backend` object. `ops` are files of operators.

    `threads` is the count that the numerical libraries in its process start with.
    """
    if not isinstance(backend, str | Backend):
        raise UsageError(f"a backend is a Backend object or a string such as 'mine.py', not {backend!r}")
    command = runner_command(backend) if isinstance(backend, str) else None
    if in_process:
        if isinstance(backend, str) and (command is not None or names_library(backend)):
            raise UsageError(f"backend {backend} is native code, and cannot run in this process")
        return InProcess(backend if isinstance(backend, Backend) else load(backend))
    if command is not None:
        return Program(str(backend), command, _LOAD_SECONDS["program"], threads)
    job = {"source": backend if isinstance(backend, str) else locate(backend), "ops": list(ops)}
    # -P keeps a stray numpy.py in the working folder from being imported; this package may not be installed at all.
    root = str(Path(__file__).parents[2])
    start = f"import sys; sys.path.append({root!r}); from acl_validate.backends.child import main; main()"
    command = [sys.executable, "-P", "-u", "-c", start, json.dumps(job)]
    name, is_native = (backend, names_library(backend)) if isinstance(backend, str) else (backend.name, False)
    return Program(name, command, _LOAD_SECONDS["python"], threads, queues=not is_native)
