"""Finding the shared libraries of a build of ggml."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from acl_validate.backends.acl.installation import cache
from acl_validate.core.errors import UsageError

CONDA_PACKAGE = "llama.cpp=9222=cpu*"
# Where an installed prefix, llama.cpp's source tree, its build folder and ggml's own have them.
_SUBFOLDERS = (".", "lib", "lib64", "bin", "src", "build/bin", "build/src")
_BASE = re.compile(r"libggml-base\.(so|dylib)")
_CPU = re.compile(r"libggml-cpu(-\w+)?\.(so|dylib)")  # a release has one for each family of processors


class Build(NamedTuple):
    base: Path
    cpu: list[Path]


def default_folder() -> Path:
    return cache().parent / "ggml"


def find(options: Sequence[str]) -> Build:
    """The build that the words after `ggml:` name: by a folder, or by one of its libraries."""
    paths = [word for word in options if word != "plain"]
    if len(paths) > 1:
        raise UsageError(f"takes one path, with no comma in it, but was given {' and '.join(paths)}")
    named = "".join(paths)
    path = Path(named).expanduser().absolute() if named else default_folder()
    if named and not path.exists():
        raise UsageError(f"takes `plain` and the path of a build, but {named} does not exist")
    root = path.parent if path.is_file() else path
    base, cpu = _matching(root, _BASE), [path] if _CPU.fullmatch(path.name) else _matching(root, _CPU)
    if base and cpu:
        return Build(base[0], cpu)
    if named:
        raise UsageError(f"finds no libggml-base and libggml-cpu in {named}; build with -DBUILD_SHARED_LIBS=ON")
    install = f"micromamba create -y -p {path} -c conda-forge --no-deps '{CONDA_PACKAGE}'"
    raise UsageError(f"is not installed: name your build, as in ggml:PATH, or run `{install}`")


def _matching(root: Path, name: re.Pattern[str]) -> list[Path]:
    """In the first subfolder that has any."""
    found = (
        [file for file in sorted((root / sub).glob("libggml-*")) if name.fullmatch(file.name)] for sub in _SUBFOLDERS
    )
    return next(filter(None, found), [])
