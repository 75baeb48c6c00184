"""A run's folder: one writer at a time, and no results lost unasked."""

import datetime
import fcntl
import itertools
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from acl_validate.core import strict_json
from acl_validate.core.errors import UsageError
from acl_validate.core.header import Header
from acl_validate.core.keys import StableKeys
from acl_validate.core.result import Finding, Result
from acl_validate.reporting.load import FINDINGS, RESULTS, read_results

_DEFAULT_PARENT = Path("reports/runs")

# What must be the same for two attempts to be one run. The plan's digest covers the selection and the kernels.
_SAME = {"seed": "seed", "shard": "shard", "selection": "selection", "backend": "backend", "plan": "set of cases"}


class FolderFlags(NamedTuple):
    """The flags that messages about the folder may advise."""

    out: str
    reuse: str


COMMAND_FLAGS = FolderFlags("--out", "--resume or --overwrite")
PYTEST_FLAGS = FolderFlags("--acl-out", "--acl-overwrite")


class Store:
    def __init__(self, out: str | None, backend: str, flags: FolderFlags, *, resume: bool, overwrite: bool) -> None:
        """Claims the folder at once, but changes no results until `begin`."""
        self.folder = Path(out) if out is not None else _DEFAULT_PARENT
        self.done = StableKeys()
        self._earlier: Header | None = None
        self._made = out is None or not os.path.lexists(self.folder)
        with self._writing():
            if out is None:
                self.folder = fresh_folder(backend)
            self.folder.mkdir(parents=True, exist_ok=True)
            self._path = self.folder / RESULTS
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        try:
            self._claim(flags, resume, overwrite)
        except BaseException:
            os.close(self._descriptor)
            raise

    def _claim(self, flags: FolderFlags, resume: bool, overwrite: bool) -> None:
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            advice = f"wait for it, or choose another {flags.out}"
            raise UsageError(f"another run is writing to {self.folder}; {advice}") from None
        if not os.fstat(self._descriptor).st_size or overwrite:
            return
        if not resume:
            raise UsageError(f"{self.folder} already holds results; add {flags.reuse}, or choose another {flags.out}")
        if self._whole_length():
            self._earlier, results = read_results(self.folder)
            for result in results:
                self.done.add(result.key)

    def _whole_length(self) -> int:
        """The file's length without a last line that was cut."""
        end = os.fstat(self._descriptor).st_size
        while end:
            start = max(end - (1 << 16), 0)
            if (found := os.pread(self._descriptor, end - start, start).rfind(b"\n")) >= 0:
                return start + found + 1
            end = start
        return 0

    def _check_same_run(self, header: Header, earlier: Header) -> None:
        refusal = f"cannot resume {self.folder}"
        if changes := header.code_changes(earlier):
            advice = "start again with --overwrite, or choose another --out"
            raise UsageError(f"{refusal}: the code under test has changed ({changes}); {advice}")
        now, before = json.loads(strict_json.dumps(header.to_json())), earlier.to_json()
        for name, what in (*_SAME.items(), ("known", "list of known failures")):
            if now[name] != before[name]:
                raise UsageError(f"{refusal}: it was run with another {what}; use the same flags")
        if earlier.code is None:
            print("this run was stored without a digest, so a change to its code goes unseen", file=sys.stderr)
        elif not header.stock and header.gaps != earlier.gaps:
            raise UsageError(f"{refusal}: it was run with another model; use the same files")

    def begin(self, header: Header) -> None:
        if self._earlier is not None:
            self._check_same_run(header, self._earlier)
        with self._writing():
            (self.folder / FINDINGS).unlink(missing_ok=True)
            length = 0 if self._earlier is None else self._whole_length()
            cut = os.pread(self._descriptor, 1 << 24, length) if self._earlier is not None else b""
            if _is_json(cut):  # only its newline was lost, and it counts as done
                self.write("")
            elif self._path.is_file():
                os.ftruncate(self._descriptor, length)
        if self._earlier is None:
            self.write(strict_json.dumps(header.to_json()))

    def amend(self, header: Header) -> None:
        """Store what was not known at the start. The file is replaced whole, so it is never seen half changed."""
        target = self._path.resolve()
        if not target.is_file():
            return
        header = header if self._earlier is None else replace(header, started=self._earlier.started)
        draft = target.with_name(f".{target.name}.new")
        with self._writing():
            descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                with target.open("rb") as old, open(descriptor, "ab", closefd=False) as new:
                    next(line for line in old if line.strip())
                    new.write(f"{strict_json.dumps(header.to_json())}\n".encode())
                    shutil.copyfileobj(old, new)
                os.replace(draft, target)
                descriptor, self._descriptor = self._descriptor, descriptor
            finally:
                os.close(descriptor)
                draft.unlink(missing_ok=True)

    def earlier_results(self) -> Iterator[Result]:
        """Those of the run that is being resumed."""
        return read_results(self.folder)[1] if self._earlier is not None else iter(())

    def write(self, line: str) -> None:
        """Unbuffered, so that even kill -9 loses nothing that has finished."""
        data = memoryview(f"{line}\n".encode())
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError as error:
            raise self._failure(error) from None

    def write_findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            with self._writing(), (self.folder / FINDINGS).open("a", encoding="utf-8") as stream:
                print(strict_json.dumps(finding.to_json()), file=stream)

    def close(self) -> None:
        """A run that never began leaves nothing behind."""
        if self._path.is_file() and not os.fstat(self._descriptor).st_size:
            self._path.unlink()
            if self._made and not any(self.folder.iterdir()):
                self.folder.rmdir()
        os.close(self._descriptor)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> UsageError:
        reason = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        return UsageError(f"cannot write results to {self.folder}: {reason}")


def _is_json(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data), dict)
    except ValueError:
        return False


def fresh_folder(backend: str) -> Path:
    """A new folder under the default one, named after the backend and the time."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", Path(backend.strip().rpartition(" ")[2]).stem).strip("-")[:40] or "run"
    stem = f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = _DEFAULT_PARENT / (stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not folder.exists():
                raise UsageError(f"cannot write results to {folder}: {error.strerror}") from None
    return folder
