"""Which ACL the runner is built on, where the runner lies, and how it is started."""

import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

SOURCES = Path(__file__).parent / "kernels"
INCLUDE = Path(__file__).parents[2] / "include"
SET_UP = "run `python -m acl_validate.backends.acl` (in a clone: make validate-acl)"
QEMU = "qemu-aarch64"
_CPU = "cortex-a57"  # qemu's own default has pointer authentication, and is several times slower


def is_arm() -> bool:
    return platform.machine().lower() in ("aarch64", "arm64")


def cache() -> Path:
    if named := os.environ.get("ACL_VALIDATE_CACHE"):
        return Path(named).expanduser().absolute() / "acl"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "acl-validate" / "acl"


def digest(settings: object, files: Iterable[Path]) -> str:
    """Built files are named after what went into them, so nothing is built twice and nothing stale is run."""
    found = hashlib.sha256(repr(settings).encode())
    for file in sorted(files):
        found.update(hashlib.sha256(file.read_bytes()).digest())
    return found.hexdigest()[:16]


def headers() -> list[Path]:
    return [*SOURCES.glob("*.h"), *INCLUDE.rglob("*.h")]


@dataclass(frozen=True)
class Library:
    """A build of ACL, and the compiler for it."""

    compiler: list[str]
    includes: list[str]
    file: str  # libarm_compute itself
    sysroot: str | None  # holds the C and C++ runtime that it runs on, unless that is this machine's

    def identity(self) -> object:
        status = Path(self.file).stat()
        return self.compiler, self.includes, self.file, status.st_size, status.st_mtime_ns

    def runner(self) -> Path:
        return cache() / "build" / f"runner-{digest(self.identity(), [*headers(), *SOURCES.glob('*.cpp')])}"

    def command(self, cpu: str | None = None) -> list[str]:
        runner = str(self.runner())
        if not is_arm():
            return [QEMU, "-cpu", cpu or _CPU, *(["-L", self.sysroot] if self.sysroot else []), runner]
        if self.sysroot is None:
            return [runner]
        # The sysroot's C library works only with its own loader.
        folder = Path(self.file).parent
        return [str(folder / "ld-linux-aarch64.so.1"), "--library-path", str(folder), runner]

    def make_current(self) -> None:
        partial = cache() / f"current.{os.getpid()}"
        partial.write_text(json.dumps(asdict(self), indent=1))
        partial.replace(cache() / "current.json")


def current() -> Library | None:
    """The library of the last set-up."""
    try:
        return Library(**json.loads((cache() / "current.json").read_text()))
    except (OSError, ValueError, TypeError):
        return None


def problem() -> str | None:
    library = current()
    if library is None:
        return f"is not set up: {SET_UP}"
    if not Path(library.file).is_file() or not Path(library.sysroot or "/").is_dir():
        return f"was built on {library.file}, which is gone: {SET_UP}"
    if not os.access(library.runner(), os.X_OK):
        return f"was built from other sources, or on another ACL: {SET_UP}"
    if not is_arm() and shutil.which(QEMU) is None:
        return f"needs {QEMU}: apt install qemu-user"
    return None
