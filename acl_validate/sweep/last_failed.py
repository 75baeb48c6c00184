"""The cases that failed when they last ran, remembered for each working folder, backend and seed."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from acl_validate.core.case import Case
from acl_validate.core.errors import UsageError
from acl_validate.core.output import replacing
from acl_validate.core.result import FAILURES
from acl_validate.signatures.cases import parse_id
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.sweep.hand import Line

_MOST_RECORDS = 200


class LastFailed:
    """A failure is remembered until its case is run again and does not fail. A cache that cannot be used is empty."""

    def __init__(self, backend: str, seed: int) -> None:
        backend = os.path.realpath(backend) if os.path.isfile(backend) else backend.strip()
        name = hashlib.sha256(json.dumps([os.getcwd(), backend, seed]).encode()).hexdigest()[:32]
        self._path = _cache() / "last-failed" / f"{name}.json"
        self.keys: dict[tuple[str, str], None] = {}  # each a case's id and a kernel's name
        self._changed = False
        with contextlib.suppress(OSError, ValueError, TypeError):
            self.keys = {(str(text), str(kernel)): None for text, kernel in json.loads(self._path.read_bytes())}

    def note(self, line: Line) -> None:
        key, failed = (line.id, line.kernel_name), line.status in FAILURES or line.status == "internal"
        if failed and key not in self.keys:
            self.keys[key], self._changed = None, True
        elif not failed and key in self.keys and line.status != "unchecked":
            del self.keys[key]
            self._changed = True

    def entries(self, manifest: Manifest) -> Iterator[tuple[int, Case]]:
        """Those whose operator and kernel are still there, each with that kernel's position."""
        for text, name in self.keys:
            with contextlib.suppress(UsageError, KeyError, ValueError):
                case = parse_id(text)
                yield manifest.position(case, name), case

    def save(self) -> None:
        with contextlib.suppress(OSError, UsageError):
            if self._changed and not self.keys:
                self._path.unlink()
            elif self._changed:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path) as stream:
                    json.dump(list(self.keys), stream)
                for old in sorted(self._path.parent.glob("*.json"), key=os.path.getmtime)[:-_MOST_RECORDS]:
                    old.unlink()


def _cache() -> Path:
    if named := os.environ.get("ACL_VALIDATE_CACHE"):
        return Path(os.path.expanduser(named))
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "acl-validate")
