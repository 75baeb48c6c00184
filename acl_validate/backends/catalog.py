"""The backends that have names: bundled and installed ones. Nothing here imports a runtime.

A bundled backend is a subpackage with:
- `__init__.py`: `TARGET`, and `REQUIRES` (modules of its extra) or `missing()` (what to do first, or None), which
  may name `options`;
- `adapter.py`: `make(options)`, which gives a new `Backend` for the words of `name:word,word`; or, where
  `__init__.py` sets `NATIVE`, `command(options)`, which gives the runner's command line;
- its known failures in `known/*.toml`. Those in `known/options/WORD.toml` or `WORD.TOPIC.toml` hold only with that
  word. There, `default.toml` holds without the word `plain`, and `TARGET`'s file unless a word names a device,
  which is any word that is not in `OPTIONS`.
"""

import importlib
import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from acl_validate.core.binding import call_by_name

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


def missing(name: str, options: Sequence[str] = ()) -> str | None:
    """What must be done before a bundled backend can run, or None if it can."""
    module = package(name)
    if hasattr(module, "missing"):
        return call_by_name(module.missing, {"options": options})
    absent = [required for required in module.REQUIRES if importlib.util.find_spec(required) is None]
    if not absent:
        return None
    return f"needs {' and '.join(absent)}: pip install 'acl-validate[{name}]' (in a clone: pip install '.[{name}]')"


def known_files(spec: str) -> list[Path]:
    """The known failures that ship with the backend that `spec` names."""
    name, _, option = spec.partition(":")
    if name not in bundled():
        return []
    words = {word.partition(":")[0] for word in options_of(option)}  # cuda:1 is a cuda device
    if words <= {"plain", *getattr(package(name), "OPTIONS", ())}:
        words.add(package(name).TARGET)
    if "plain" not in words:
        words.add("default")
    folder = _HERE / name / "known"
    chosen = (file for file in folder.glob("options/*.toml") if file.name.partition(".")[0] in words)
    return sorted(folder.glob("*.toml")) + sorted(chosen)


def options_of(text: str) -> list[str]:
    """The words after the colon of `name:word,word`."""
    return [word.strip() for word in text.split(",") if word.strip()]
