"""The backends that have names: bundled and installed ones. Nothing here imports a runtime.

A bundled backend is a subpackage with:
- `__init__.py`: `TARGET`, and `REQUIRES` (modules of its extra) or `missing()` (what to do first, or None);
- `adapter.py`: `backend`, with `configure(option)` if it takes `name:option`; or, where `__init__.py` sets
  `NATIVE`, `command()`, which gives the runner's command line;
- a module of kernels for each family, and its known failures in `known/*.toml`. Those in `known/devices/D.toml` hold
  only for `name:D`, or where D is `TARGET`, for the plain name.
"""

import importlib
import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_HERE = Path(__file__).parent


@cache
def bundled() -> list[str]:
    return sorted(path.parent.name for path in _HERE.glob("*/adapter.py"))


def installed() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="acl_validate.backends")}


def package(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def missing(name: str) -> str | None:
    """What must be done before a bundled backend can run, or None if it can."""
    module = package(name)
    if hasattr(module, "missing"):
        return module.missing()
    absent = [required for required in module.REQUIRES if importlib.util.find_spec(required) is None]
    if not absent:
        return None
    return f"needs {' and '.join(absent)}: pip install 'acl-validate[{name}]' (in a clone: pip install '.[{name}]')"


def known_files(spec: str) -> list[Path]:
    """The known failures that ship with the backend that `spec` names."""
    name, _, option = spec.partition(":")
    if name not in bundled():
        return []
    folder, device = _HERE / name / "known", option.partition(":")[0] or package(name).TARGET
    return sorted(folder.glob("*.toml")) + [file for file in folder.glob("devices/*.toml") if file.stem == device]
