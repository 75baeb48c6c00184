"""Running a command, and measuring it with all the processes that it starts."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil
from figure import Figure

PYTHON = [sys.executable]
COMMAND = [*PYTHON, "-P", "-m", "acl_validate"]

# Prints the peak resident memory of its largest process, in bytes. A process starts out with its parent's peak, so
# the command must be started from a small one.
_PEAK = """
import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(code)
"""


class Usage(NamedTuple):
    seconds: float
    processor: float  # seconds, in all its processes
    output: str = ""


def environment(folder: Path, **variables: str) -> dict[str, str]:
    """The command chooses its own thread counts, and remembers no earlier run."""
    kept = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    return kept | {"ACL_VALIDATE_CACHE": str(folder / "cache")} | variables


def _processor_so_far() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def run(command: Sequence[str], folder: Path, *, codes: Sequence[int] = (0,), **variables: str) -> Usage:
    start, processor = time.perf_counter(), _processor_so_far()
    done = subprocess.run(command, cwd=folder, env=environment(folder, **variables), capture_output=True, text=True)
    if done.returncode not in codes:
        raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return Usage(time.perf_counter() - start, _processor_so_far() - processor, done.stdout)


def peak_megabytes(command: Sequence[str], folder: Path, *, codes: Sequence[int] = (0,), **variables: str) -> float:
    """Of its largest process."""
    return int(run([*PYTHON, "-c", _PEAK, *command], folder, codes=codes, **variables).output) / 2**20


def best(usages: Sequence[Usage]) -> Usage:
    return Usage(min(usage.seconds for usage in usages), min(usage.processor for usage in usages))


def in_turns(commands: Sequence[Sequence[str]], folder: Path, rounds: int, **variables: str) -> list[Usage]:
    """The best of each. They take turns, so that a busy moment hits them alike."""
    usages = [[run(command, folder, **variables) for command in commands] for _ in range(rounds)]
    return [best(of_one) for of_one in zip(*usages)]


def both_times(what: str, ours: Usage, other: str, theirs: Usage, goal: float | None = None) -> Iterator[Figure]:
    """The goal is for the time that a user waits. Processor time shows the work, and holds up on a busy machine."""
    for kind, mine, beside in zip(("", ", processor time"), ours[:2], theirs[:2]):
        yield Figure(what + kind, f"{mine:.3g} s", f"{other}, {beside:.3g} s", mine / beside, None if kind else goal)
