"""Importing the backend that `--backend` names. This runs in the child, unless the run is in-process."""

import importlib
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from acl_validate.backends import catalog
from acl_validate.backends.backend import Backend
from acl_validate.core.errors import UsageError, describe, unknown
from acl_validate.core.modules import import_file

_IN_PROCESS = "define it and its kernels at the top level of a module, or pass in_process=True (--in-process)"


def runner_command(spec: str) -> list[str] | None:
    """The command, if the `--backend` string names a program of its own. Nothing heavy is imported to find out."""
    name, _, option = spec.partition(":")
    if spec.startswith("exec:"):
        try:
            command = shlex.split(option)
        except ValueError as error:
            raise UsageError(f"cannot read the command in {spec}: {error}") from None
        if not command:
            raise UsageError("exec: needs a command, such as 'exec:qemu-aarch64 ./runner'")
        return [os.path.expanduser(command[0]), *command[1:]]
    if name in catalog.bundled() and getattr(catalog.package(name), "NATIVE", False):
        return _adapter(name, option).command(catalog.options_of(option))
    return None


def load(source: str | Mapping[str, Any]) -> Backend:
    """A Python backend. `source` is a `--backend` string, or what `locate` gave."""
    try:
        return _find(source) if isinstance(source, str) else _find_again(source)
    except (UsageError, KeyboardInterrupt):
        raise
    except BaseException as error:
        name = source if isinstance(source, str) else source["attribute"]
        raise UsageError(f"backend {name} failed to import: {describe(error)}") from None


def _find(spec: str) -> Backend:
    name, _, option = spec.partition(":")
    if name in catalog.bundled():
        return _adapter(name, option).make(catalog.options_of(option))
    file, _, attribute = spec.rpartition(":") if ".py:" in spec else (spec, "", "backend")
    if file.endswith(".py"):
        if not Path(file).is_file():
            raise UsageError(f"backend file {file} does not exist")
        return _attribute(import_file(file), attribute, file)
    if option:
        sys.path.append(os.getcwd())
        return _attribute(importlib.import_module(name), option, name)
    points = catalog.installed()
    if spec not in points:
        if Path(spec).suffix in (".c", ".cc", ".cpp", ".cxx"):
            raise UsageError(f"backend {spec} is a source file: build it, and name the shared library")
        if Path(spec).is_file():
            raise UsageError(f"backend {spec} is no .py file or shared library; for a program, use 'exec:{spec}'")
        if Path(f"{spec}.py").is_file():
            raise UsageError(f"unknown backend {spec!r}; did you mean '{spec}.py'?")
        raise UsageError(unknown("backend", spec, [*catalog.bundled(), *points]))
    found = points[spec].load()
    return found if isinstance(found, Backend) else _attribute(found, "backend", points[spec].value)


def _adapter(name: str, option: str) -> ModuleType:
    if problem := catalog.missing(name, catalog.options_of(option)):
        raise UsageError(f"backend {name} {problem}")
    return importlib.import_module(f"{catalog.package(name).__name__}.adapter")


def _attribute(module: object, attribute: str, where: str) -> Backend:
    found = getattr(module, attribute, None)
    if not isinstance(found, Backend):
        raise UsageError(f'{where} has no Backend called `{attribute}`; add `{attribute} = Backend("name")`')
    return found


def locate(backend: Backend) -> dict[str, Any]:
    """How another process finds this backend again: the modules that built it, and the variable that holds it."""
    modules = [module for module in backend._modules if os.path.isfile(module.get("__file__") or "")]
    home = backend._modules[0]
    attribute = next((name for name, value in home.items() if value is backend), None)
    # A module that was running long before, such as a test runner's __main__, did not build the backend by import.
    late = any(module.get("__name__") == "__main__" and module is not home for module in backend._modules)
    if attribute is None or late or len(modules) < len(backend._modules):
        raise UsageError(f"a child process cannot find backend {backend.name!r} again: {_IN_PROCESS}")
    return {
        "modules": [[module["__name__"], os.path.abspath(module["__file__"])] for module in modules],
        "attribute": attribute,
        "path": [os.path.abspath(entry) for entry in sys.path],
        "kernels": len(backend._kernels),
    }


def _find_again(origin: Mapping[str, Any]) -> Backend:
    sys.path[:] = dict.fromkeys((*origin["path"], *sys.path))
    modules = [import_file(file, name) for name, file in origin["modules"]]
    found = getattr(modules[0], origin["attribute"], None)
    if not isinstance(found, Backend) or len(found._kernels) != origin["kernels"]:
        raise UsageError(f"a child process cannot build backend `{origin['attribute']}` again: {_IN_PROCESS}")
    return found
