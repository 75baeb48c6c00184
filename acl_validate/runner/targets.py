"""Where a kernel is called: in a program of its own, or in this process."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from acl_validate.backends import wire
from acl_validate.backends.backend import Backend
from acl_validate.backends.execute import answer
from acl_validate.backends.library import names_library
from acl_validate.backends.loading import load, locate, runner_command
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import UsageError
from acl_validate.core.shapes import shape_text
from acl_validate.core.threads import thread_variables
from acl_validate.runner.process import Bloated, Process, Stalled
from acl_validate.runner.stderr import summary_of
from acl_validate.signatures.kernels.manifest import Manifest

_MESSAGE_KEPT = 4000
_LOAD_SECONDS = {"python": 600, "program": 30}


@dataclass(frozen=True)
class Reply:
    """The outputs of a call, in the kernel's layout; or else the status that ends the case."""

    outputs: Sequence[Array] = ()
    status: str | None = None
    message: str = ""
    kind: str | None = None
    stderr: str = ""
    shapes: Sequence[Sequence[int]] = ()  # what came back, when that was the wrong shape
    second_run: Sequence[Array] = ()  # the outputs of another run on the same inputs, where they differ
    followed: Sequence[str] = ()  # the keys about how to call that the runner acted on
    rewritten_as: Sequence[str] | None = None  # the nodes that a graph became, where the runtime shows them


class Target:
    manifest: Manifest
    isolated = False
    starts = 0  # how many processes have served it

    def call(self, request: Mapping[str, Any], inputs: Sequence[Array], seconds: float, memory: float) -> Reply:
        raise NotImplementedError

    def close(self) -> None:
        """End the target's process. A later call starts a fresh one."""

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
        return _interpret(header, b"".join(array.tobytes() for array in arrays), request["outputs"])


class Program(Target):
    """Any program that speaks the wire protocol. It is started again after a crash or a time-out."""

    isolated = True

    def __init__(self, name: str, command: Sequence[str], load_seconds: float, threads: int | None = None) -> None:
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
        process.begin(b"", self._load_seconds)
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
        self._calls = 0
        self.starts += 1
        return hello

    def call(self, request: Mapping[str, Any], inputs: Sequence[Array], seconds: float, memory: float) -> Reply:
        # What earlier cases left behind, in caches or leaks, must not be charged to this one.
        if self._process is not None and self._calls % 64 == 63 and self._process.growth() > memory / 2:
            self.close()
        if self._process is None and self._start() != self._hello:
            self.close()
            raise UsageError(f"backend {self._name} changed its code or its kernels during the run")
        process = self._process
        assert process is not None
        self._calls += 1
        process.begin(wire.encode(request, inputs), seconds, memory)
        try:
            header, payload = wire.read_frame(process.read, 2 * wire.payload_size(request["outputs"]))
            if process.unread():
                raise wire.Noise("noise after its answer")
            reply = _interpret(header, payload, request["outputs"])
        except (EOFError, Stalled, Bloated, wire.ProtocolError) as error:
            message = f"the process {self._problem(error, seconds)}"
            stderr = self._stop()
            if summary := summary_of(stderr):
                message += f": {summary}"
            return Reply((), "timeout" if isinstance(error, Stalled) else "crash", message, stderr=stderr)
        except BaseException:
            self.close()
            raise
        if header.get("exiting"):
            return replace(reply, stderr=self._stop())
        # Some sanitizers report a fault and carry on.
        return replace(reply, stderr=process.stderr.excerpt()) if process.stderr.has_report() else reply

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
        process, self._process = self._process, None
        return process.stop() if process is not None else ""

    def close(self) -> None:
        self._stop()


def _interpret(header: Mapping[str, Any], payload: bytes, wanted: Sequence[Mapping[str, Any]]) -> Reply:
    """Check the count of outputs, then their dtypes, then their shapes."""
    kind, message = header["type"], str(header.get("message", ""))[:_MESSAGE_KEPT]
    if kind in ("unsupported", "error"):
        return Reply(status=kind, message=message)
    if kind in ("memory", "malformed"):
        return Reply(status="fail", message=message, kind="memory" if kind == "memory" else "shape")
    if kind != "result":
        raise wire.ProtocolError(f"a frame of unknown type {kind[:50]!r}")
    outputs = header.get("outputs", wanted)
    if not isinstance(outputs, list) or not all(map(_describes_tensor, outputs)):
        raise wire.ProtocolError("a result whose outputs are not a list of dtypes and shapes")
    if len(outputs) != len(wanted):
        return Reply((), "fail", f"the kernel returned {len(outputs)} outputs, expected {len(wanted)}", "shape")
    for position, (got, item) in enumerate(zip(outputs, wanted)):
        which = f"output {position} has the " if len(wanted) > 1 else ""
        storage = DTYPES[item["dtype"]].storage
        if got["dtype"] not in DTYPES or DTYPES[got["dtype"]].storage != storage:
            return Reply((), "fail", f"{which}wrong dtype: got {got['dtype']}, expected {storage.name}", "shape")
        if list(got["shape"]) != list(item["shape"]):
            message = f"{which}wrong shape: got {shape_text(got['shape'])}, expected {shape_text(item['shape'])}"
            return Reply((), "fail", message, "shape", shapes=[output["shape"] for output in outputs])
    runs = header.get("runs", 1)
    if type(runs) is not int or runs not in (1, 2):
        raise wire.ProtocolError("a result whose runs is neither 1 nor 2")
    followed = header.get("followed", ())
    if not isinstance(followed, list | tuple):
        raise wire.ProtocolError("a result whose followed is not a list")
    arrays = wire.split_payload([*wanted] * runs, payload)
    return Reply(
        arrays[: len(wanted)],
        second_run=arrays[len(wanted) :],
        followed=followed,
        rewritten_as=header.get("rewritten_as"),
    )


def _describes_tensor(item: object) -> bool:
    if not (isinstance(item, dict) and isinstance(item.get("dtype"), str)):
        return False
    return isinstance(item.get("shape"), list | tuple) and all(type(size) is int for size in item["shape"])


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
    return Program(backend if isinstance(backend, str) else backend.name, command, _LOAD_SECONDS["python"], threads)
