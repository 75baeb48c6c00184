"""What a target answers to one call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from acl_validate.backends import wire
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.shapes import shape_text

_MESSAGE_KEPT = 4000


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


def interpret(header: Mapping[str, Any], payload: bytes, wanted: Sequence[Mapping[str, Any]]) -> Reply:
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
