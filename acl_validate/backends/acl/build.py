"""Finding the tools and the library, and building the runner."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from acl_validate.backends import wire
from acl_validate.backends.acl import debian
from acl_validate.backends.acl.installation import INCLUDE, QEMU, SOURCES, Library, cache, digest, headers, is_arm
from acl_validate.core.errors import UsageError

_FLAGS = ("-std=c++17", "-Og", "-Wall", "-pthread")
_LIBRARIES = ("libarm_compute.so", "libarm_compute.dylib", "libarm_compute-static.a")
_KEPT_SECONDS = 30 * 86400


def find_compiler() -> list[str]:
    """Checks for the emulator too, so that one message names all that is missing."""
    usual, package = ("c++", "g++") if is_arm() else ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu")
    compiler = shlex.split(os.environ.get("ACL_CXX", "")) or [usual]
    tools = {compiler[0]: package} | ({} if is_arm() else {QEMU: "qemu-user"})
    if absent := [tool for tool in tools if shutil.which(tool) is None]:
        packages = " ".join(tools[tool] for tool in absent)
        raise UsageError(f"cannot find {' or '.join(absent)}; on Debian or Ubuntu: apt install {packages}")
    return compiler


def from_debian(compiler: list[str]) -> Library:
    sysroot = cache() / f"debian-{debian.SUITE}"
    if not sysroot.is_dir():
        print("Fetching Debian's packages of ACL", flush=True)
        debian.fetch(sysroot)
    library = sysroot / "usr/lib/aarch64-linux-gnu" / _LIBRARIES[0]
    if not library.is_file():
        raise UsageError(f"{sysroot} is damaged: remove it, and try again")
    return Library(compiler, [str(sysroot / "usr/include/aarch64-linux-gnu")], str(library), str(sysroot))


def from_folder(compiler: list[str], folder: Path) -> Library:
    """`folder` is a source tree with a build in it, an unpacked release, or an installation prefix such as /usr."""
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise UsageError(f"ACL_DIR: {folder} is not a folder")
    roots = (folder, folder / "include", folder / "include/aarch64-linux-gnu", folder.parent, folder.parent.parent)
    root = next((root for root in roots if (root / "arm_compute/core/Types.h").is_file()), None)
    if root is None:
        raise UsageError(f"ACL_DIR: {folder} has no arm_compute/core/Types.h")
    places = ("", "build/", "lib/", "lib64/", "lib/aarch64-linux-gnu/", "build/*/", "lib/*/")
    found = next(filter(None, (sorted(folder.glob(place + name)) for place in places for name in _LIBRARIES)), [])
    if len(found) != 1:
        listed = f"several builds ({', '.join(str(file.parent) for file in found)}); name one of those folders"
        raise UsageError(f"ACL_DIR: {folder} has {listed if found else 'no libarm_compute.so; build ACL first'}")
    includes = [str(path) for path in (root, root / "include") if path.is_dir()]
    return Library(compiler, includes, str(found[0]), _sysroot(compiler, found[0]))


def _sysroot(compiler: list[str], library: Path) -> str | None:
    """Where qemu finds the C runtime: around the library if that has its own, or else with the cross compiler."""
    if is_arm():
        return None
    for parent in library.parents[:-1]:
        if (parent / "lib/ld-linux-aarch64.so.1").exists():
            return str(parent)
    loader = Path(_run([*compiler, "-print-file-name=ld-linux-aarch64.so.1"]).strip())
    return str(loader.resolve().parents[1]) if loader.is_absolute() else None


def build(library: Library) -> None:
    folder, runner = cache() / "build", library.runner()
    folder.mkdir(exist_ok=True)
    shared = library.identity(), _FLAGS, digest(None, headers())
    objects = {
        source: folder / f"{source.stem}-{digest(shared, [source])}.o" for source in sorted(SOURCES.glob("*.cpp"))
    }
    includes = [f"-I{INCLUDE}", *(f"-isystem{path}" for path in library.includes)]

    def compile_one(source: Path) -> None:
        print(f"Compiling {source.name}\n", end="", flush=True)
        _make(objects[source], [*library.compiler, *_FLAGS, *includes, "-c", str(source)])

    if not runner.is_file():
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            list(pool.map(compile_one, [source for source, built in objects.items() if not built.is_file()]))
        # The library may use symbols of a newer runtime than the compiler's. The loader finds those in the sysroot.
        lenient = ["-Wl,--allow-shlib-undefined"] if library.file.endswith(".so") else []
        search = f"-Wl,-rpath,{Path(library.file).parent}"
        _make(runner, [*library.compiler, *map(str, objects.values()), library.file, search, *lenient, "-pthread"])
    for file in folder.iterdir():
        if file == runner or file in objects.values():
            file.touch()
        elif time.time() - file.stat().st_mtime > _KEPT_SECONDS:
            file.unlink()


def start(library: Library) -> dict[str, object]:
    """Start the runner once, and return its manifest."""
    with subprocess.Popen(
        library.command(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout and process.stderr
        try:
            return wire.read_frame(process.stdout.read)[0]
        except (EOFError, wire.ProtocolError):
            said = process.stderr.read().decode(errors="replace").strip()[-1500:]
            raise UsageError(f"the runner was built, but does not start: {said}") from None


def _make(target: Path, command: Sequence[str]) -> None:
    """The target appears whole or not at all, so an interrupted build leaves nothing to be trusted later."""
    partial = target.with_name(f"partial-{os.getpid()}-{target.name}")
    _run([*command, "-o", str(partial)])
    partial.replace(target)


def _run(command: Sequence[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UsageError(f"{shlex.join(command)} failed:\n{done.stderr.strip()[:4000]}")
    return done.stdout
