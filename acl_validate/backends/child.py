"""The child process: loads a backend and serves it on its standard streams. Its argument is a JSON object."""

import contextlib
import faulthandler
import json
import os
import sys
from typing import BinaryIO

from acl_validate.backends import wire
from acl_validate.backends.execute import answer
from acl_validate.backends.footprint import files_in_process, footprint
from acl_validate.backends.library import names_library, open_library
from acl_validate.backends.loading import load
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import UsageError
from acl_validate.core.modules import import_operators


def main() -> None:
    job = json.loads(sys.argv.pop())
    # The wire moves to private descriptors, so nothing that a kernel prints or reads can touch it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        if isinstance(job["source"], str) and names_library(job["source"]):
            sys.exit(open_library(job["source"])(requests.fileno(), replies.fileno()))
        faulthandler.enable(all_threads=False)
        for file in job["ops"]:
            import_operators(file)
        before = files_in_process()
        backend = load(job["source"])
        loaded = footprint(backend, before)
        for dtype in {dtype for kernel in backend._kernels for dtype in kernel.declaration.dtypes}:
            _ = DTYPES[dtype].storage  # any import that a type needs is part of loading, not of its first case
    except (UsageError, OSError) as error:
        _send(replies, wire.encode({"type": "error", "message": str(error)}))
        return
    manifest = {**backend._manifest().to_json(), "footprint": loaded}
    _send(replies, wire.encode({"type": "manifest", "protocol": wire.PROTOCOL, **manifest}))
    with contextlib.suppress(EOFError):
        while True:
            request, payload = wire.read_frame(requests.read)
            inputs = wire.split_payload(request["inputs"], payload)
            _send(replies, wire.encode(*answer(backend, request, inputs)))


def _send(stream: BinaryIO, frame: bytes) -> None:
    stream.write(frame)
    stream.flush()


if __name__ == "__main__":
    main()
