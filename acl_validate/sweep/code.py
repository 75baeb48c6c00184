"""The digest of the code under test. It follows from what the files hold, and not from where they lie."""

import hashlib
import itertools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from acl_validate.backends import catalog
from acl_validate.backends.backend import Backend
from acl_validate.backends.footprint import files_in_process, footprint
from acl_validate.backends.library import names_library
from acl_validate.backends.loading import load, runner_command
from acl_validate.core.ownership import is_users
from acl_validate.runner.runner import Runner
from acl_validate.sweep.imports import module_files, reachable
from acl_validate.sweep.job import Job


class Code(NamedTuple):
    digest: str
    files: list[str]  # each as "DIGEST NAME", so that a refusal can say which one changed

    def sources(self) -> list[str]:
        """The digests of the Python files, which are the same on any platform."""
        return sorted(entry.partition(" ")[0] for entry in self.files if entry.endswith(".py"))


def start_and_digest(job: Job, backend: Backend | None = None) -> tuple[Runner, Code]:
    """Start the job's backend, or the one given, and find out what code it is."""
    command = runner_command(job.backend)
    if command is None and not names_library(job.backend):
        runner, loaded = _start_python(job, backend)
        # The variable tells mine.py:fast from mine.py:slow.
        named, search_path, variant = list(map(Path, loaded["files"])), loaded["path"], loaded["variable"]
    else:
        runner, named = _start_native(job, command)
        search_path, variant = [*(str(file.parent) for file in named), os.getcwd(), *sys.path], ""
    name, _, option = job.backend.partition(":")
    if name in catalog.bundled():
        variant += option
    operators = [Path(file).resolve() for file in job.ops]
    first = list(dict.fromkeys([*named[:1], *operators]))
    try:
        files = reachable([*named, *operators], [*search_path, *(str(file.parent) for file in operators)])
        return runner, _digest(first, files, variant)
    except BaseException:
        runner.target.close()
        raise


def _start_python(job: Job, backend: Backend | None) -> tuple[Runner, Mapping[str, Any]]:
    if job.in_process and job.backend.strip():
        job.import_operators()
        before = files_in_process()
        backend = backend or load(job.backend)
        return job.start(backend), footprint(backend, before)
    runner = job.start(backend)
    return runner, runner.target.manifest.footprint


def _start_native(job: Job, command: Sequence[str] | None) -> tuple[Runner, list[Path]]:
    named = [Path(job.backend).resolve()] if command is None else list(_files_of(command))
    modified = {file: file.stat().st_mtime_ns for file in named if file.is_file()}
    runner = job.start()
    # A file that the program wrote as it started is its log, and no part of it.
    files = [file for file, time in modified.items() if file.is_file() and file.stat().st_mtime_ns == time]
    return runner, [*files, *(library for file in files for library in _linked_to(file))]


def _files_of(command: Sequence[str]) -> Iterator[Path]:
    """The program, and each file that an argument names: alone, as in --flag=FILE, or inside `sh -c '...'`."""
    yield Path(shutil.which(command[0]) or command[0]).resolve()
    for previous, argument in itertools.pairwise(command):
        words = dict.fromkeys([argument, *re.split(r"[\s=,;:'\"]+", argument)])
        yield from (Path(word).resolve() for word in words if os.path.isfile(word))
        if previous == "-m":  # python -m MODULE
            yield from filter(is_users, module_files(f"{argument}.__main__", [os.getcwd(), *sys.path]))


def _linked_to(file: Path) -> list[Path]:
    """The user's own shared libraries that a program or a library needs, where the system has ldd to tell."""
    if not shutil.which("ldd") or not (os.access(file, os.X_OK) or names_library(file.name)):
        return []
    listing = os.fsdecode(subprocess.run(["ldd", file], capture_output=True).stdout)
    libraries = (Path(found).resolve() for found in re.findall(r"^\t(?:.* => )?(.*/.*) \(0x\w+\)$", listing, re.M))
    return [library for library in libraries if is_users(library)]


def _digest(first: Sequence[Path], files: Iterable[Path], variant: str) -> Code:
    """The files that the user named come first, so that even their names do not matter."""
    others = sorted((file.name, _content_digest(file)) for file in files if file not in first)
    entries = [*((file.name, _content_digest(file)) for file in first), *others]
    whole = hashlib.sha256(" ".join([variant, *(digest for _, digest in entries)]).encode(errors="replace"))
    return Code(whole.hexdigest()[:16], [f"{digest} {name}" for name, digest in entries])


def _content_digest(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    except OSError:
        return "unreadable"  # a program may be run without being readable
