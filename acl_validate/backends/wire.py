"""Frames of the wire protocol, which docs/protocol.md describes."""

import json
import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from acl_validate.core import strict_json
from acl_validate.core.dtypes import DTYPES, Array

PROTOCOL = 1
MAGIC = b"ACLV"
PREFIX = struct.Struct("<4sIQ")  # the magic, the JSON header's length, the payload's length
MAX_HEADER = 1 << 24


class ProtocolError(Exception):
    """Bytes that are not a valid frame."""


class Noise(ProtocolError):
    """Bytes where a frame, or nothing, should be. `start` holds those that have been read."""

    def __init__(self, message: str, start: bytes = b"") -> None:
        super().__init__(message)
        self.start = start


def encode(header: Mapping[str, Any], arrays: Sequence[Array] = ()) -> bytes:
    text = strict_json.dumps(header).encode()
    prefix = PREFIX.pack(MAGIC, len(text), sum(array.nbytes for array in arrays))
    return b"".join((prefix, text, *(array.tobytes() for array in arrays)))


def read_frame(read: Callable[[int], bytes], max_payload: float = math.inf) -> tuple[dict[str, Any], bytes]:
    """`read(n)` gives n bytes, or fewer where the stream ends. Raises EOFError if it ends between frames."""
    prefix = read(len(MAGIC))
    if not prefix:
        raise EOFError
    if not MAGIC.startswith(prefix):
        raise Noise("noise in place of a frame", prefix)
    prefix += _exactly(read, PREFIX.size - len(prefix))
    _, header_size, payload_size = PREFIX.unpack(prefix)
    if header_size > MAX_HEADER or payload_size > max_payload:
        raise ProtocolError(f"an oversized frame ({header_size} bytes of header, {payload_size} of payload)")
    try:
        header = json.loads(_exactly(read, header_size).decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ProtocolError(f"a header that is not JSON ({error})") from None
    if not isinstance(header, dict) or not isinstance(header.get("type"), str):
        raise ProtocolError("a header that is not an object with a type")
    return header, _exactly(read, payload_size)


def _exactly(read: Callable[[int], bytes], count: int) -> bytes:
    data = read(count) if count else b""
    if len(data) < count:
        raise ProtocolError(f"a short frame ({count - len(data)} bytes missing)")
    return data


def payload_size(descriptions: Sequence[Mapping[str, Any]]) -> int:
    return sum(math.prod(item["shape"]) * DTYPES[item["dtype"]].storage.itemsize for item in descriptions)


def split_payload(descriptions: Sequence[Mapping[str, Any]], payload: bytes) -> list[Array]:
    """Read-only arrays over a payload."""
    if len(payload) != (size := payload_size(descriptions)):
        kind = "a short" if len(payload) < size else "an oversized"
        raise ProtocolError(f"{kind} frame ({len(payload)} bytes of payload, not {size})")
    arrays, offset = [], 0
    for item in descriptions:
        arrays.append(np.ndarray(item["shape"], DTYPES[item["dtype"]].storage, payload, offset))
        offset += arrays[-1].nbytes
    return arrays
