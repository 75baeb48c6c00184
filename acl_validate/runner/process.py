"""A watched program that we exchange bytes with, under a deadline and a memory cap."""

import contextlib
import fcntl
import math
import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Mapping, Sequence

import psutil

from acl_validate.runner.stderr import Stderr

_POLL_MS = 20
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default; a whole burst of calls should fit

# Reading ends when this process closes the pipe or dies in any way, kill -9 included.
_WATCHDOG = 'read line; kill -s KILL -- "-$0"'


class Stalled(Exception):
    """The deadline passed."""


class Bloated(Exception):
    """Resident memory grew past the cap. The argument is the growth in bytes."""


class Process:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=environment, start_new_session=True
        )
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(self._child.pid)],
            stdin=pipe,
            stdout=nowhere,
            stderr=nowhere,
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self._in, self._out, self._err = (
            s.fileno() for s in (self._child.stdin, self._child.stdout, self._child.stderr)
        )
        self._poll, self._writable = select.poll(), select.poll()
        self._writable.register(self._in, select.POLLOUT)
        for descriptor in (self._in, self._out, self._err):
            os.set_blocking(descriptor, False)
        for descriptor in (self._in, self._out):
            with contextlib.suppress(AttributeError, OSError):  # only Linux has this, and it may refuse
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._poll.register(self._out, select.POLLIN)
        self._poll.register(self._err, select.POLLIN)
        self._unsent: deque[memoryview] = deque()
        self._received = bytearray()
        self.stderr = Stderr()
        self.ended = False
        self.heard = 0  # bytes of output since `watch`
        self._deadline = self._next_check = self._cap = math.inf
        self._baseline = 0

    def send(self, data: bytes) -> None:
        """Never waits. What the pipe does not take now goes out during `read` and `feed`."""
        self._unsent.append(memoryview(data))
        self._poll.register(self._in, select.POLLOUT)
        self._write()

    def feed(self) -> None:
        """Go on sending for as long as the program keeps taking it, so that it has work while nobody reads."""
        while self._unsent and (self._in, select.POLLOUT) in self._writable.poll(1):
            self._write()

    def forget(self) -> None:
        """Start afresh. A program may have answered the last request without reading all of it."""
        self.stderr = Stderr()
        if self._unsent:
            self._unsent.clear()
            self._poll.unregister(self._in)

    def watch(self, seconds: float, memory: float = math.inf) -> None:
        """These limits hold from now, while `read` waits for an answer."""
        now = time.monotonic()
        self._deadline, self._next_check, self._cap = now + seconds, now + _POLL_MS / 1000, memory
        self.heard = 0

    def read(self, count: int) -> bytes:
        """That many bytes, or fewer if the program has ended. Raises Stalled or Bloated."""
        while len(self._received) < count and not self.ended:
            self._wait()
        data = bytes(memoryview(self._received)[:count])
        del self._received[:count]
        return data

    def skip_to(self, marker: bytes, most: int) -> None:
        """Pass over what comes before `marker`, such as a login banner."""
        while marker not in self._received and len(self._received) < most and not self.ended:
            self._wait()
        del self._received[: max(self._received.find(marker), 0)]

    def unread(self) -> bytes:
        return bytes(self._received[:200])

    def _write(self) -> None:
        """As much as the pipe takes now."""
        try:
            while self._unsent:
                self._unsent[0] = self._unsent[0][os.write(self._in, self._unsent[0]) :]
                if self._unsent[0]:
                    return
                self._unsent.popleft()
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent.clear()
        self._poll.unregister(self._in)

    def _wait(self) -> None:
        events = self._poll.poll(_POLL_MS)
        for descriptor, _ in events:
            if descriptor == self._in:
                self._write()
            elif not (data := os.read(descriptor, 1 << 16)):
                self._poll.unregister(descriptor)
                self.ended |= descriptor == self._out
            elif descriptor == self._out:
                self._received += data
                self.heard += len(data)
            else:
                self.stderr.add(data)
        now = time.monotonic()
        if now >= self._next_check and not self.ended:
            self._next_check = now + _POLL_MS / 1000
            # A process that the program started may hold the pipe open after the program itself is gone.
            silent = all(descriptor != self._out for descriptor, _ in events)
            if silent and self._child.poll() is not None:
                self.ended = not select.select([self._out], [], [], 0)[0]
            elif now > self._deadline:
                raise Stalled
            # A program that is answering may already be at its next request, and that one's memory is not this one's.
            elif silent and self._cap < math.inf and (growth := self.growth()) > self._cap:
                raise Bloated(growth)

    def mark_loaded(self) -> None:
        """Memory counts from here."""
        self._baseline += self.growth()

    def growth(self) -> int:
        """Resident memory above the loaded program. Address space is no measure: runtimes map far more."""
        try:
            return int(psutil.Process(self._child.pid).memory_info().rss) - self._baseline
        except psutil.Error:
            return 0

    def ending(self) -> str:
        """How the program ended, once its output has."""
        try:
            code = self._child.wait(2)
        except subprocess.TimeoutExpired:
            return "closed its output"
        if code >= 0:
            return f"exited with code {code}"
        name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
        return f"was killed by {name} ({signal.strsignal(-code)})"

    def stop(self) -> str:
        """Kill the program and all that it started. Returns what matters of `stderr`."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._watchdog.kill()
        with contextlib.suppress(BlockingIOError):
            self.stderr.add(os.read(self._err, 1 << 20))
        with self._watchdog, self._child:  # closes the pipes and reaps both
            return self.stderr.excerpt()
