"""A check as files: an operator and a backend that the kernel's process and the command line can both load."""

import contextlib
import hashlib
import os
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from acl_validate.backends.backend import Backend
from acl_validate.checking.kernel import Adapter
from acl_validate.checking.shipping import Parcel, digest_of, pack, users_file
from acl_validate.core.errors import UsageError, describe

BACKEND, OPERATOR = "checked_backend.py", "checked_operator.py"

_IN_PROCESS = "pass in_process=True to call it in this process"
_LOADER = '''"""Written by check(). It loads the pickle beside it, whose digest is {digest}."""

from acl_validate.checking.folder import {function}

{variable} = {function}(__file__)
'''

_here: dict[Path, Backend] = {}  # the backends of the checks that are running in this process, by their files


class _Stored(NamedTuple):
    search_path: list[str]
    parcel: Parcel | None
    problem: str = ""  # why there is no parcel
    home: tuple[str, str] | None = None  # the file and the name of a function that is defined at its top level


def _stored(thing: object, home: tuple[str, str] | None = None) -> _Stored:
    search_path = [os.path.abspath(entry) for entry in sys.path]
    try:
        return _Stored(search_path, pack(thing), home=home)
    except Exception as error:
        return _Stored(search_path, None, f"{type(error).__name__}: {error}", home)


def _write(file: Path, function: str, variable: str, *contents: object) -> None:
    data = pickle.dumps(contents)
    file.with_suffix(".pickle").write_bytes(data)
    file.write_text(_LOADER.format(digest=hashlib.sha256(data).hexdigest()[:16], function=function, variable=variable))


def write_operator(folder: Path, problem: object) -> None:
    _write(folder / OPERATOR, "open_operator", "operator", _stored(problem))


def write_backend(folder: Path, adapter: Adapter, function: Callable[..., Any], *, in_process: bool) -> None:
    kernel, rest = _stored(function, _home_of(function)), _stored(adapter)
    if not in_process and (problem := kernel.problem or rest.problem):
        raise UsageError(f"the kernel cannot be sent to a process of its own ({problem}); {_IN_PROCESS}")
    _write(folder / BACKEND, "open_backend", "backend", rest, kernel)


def _home_of(function: Any) -> tuple[str, str] | None:
    module, name = sys.modules.get(getattr(function, "__module__", "")), getattr(function, "__name__", "")
    file = users_file(module)
    return (os.path.abspath(file), name) if file and vars(module).get(name) is function else None


@contextlib.contextmanager
def served_here(folder: Path, backend: Backend) -> Iterator[None]:
    """Meanwhile, loading the folder's backend in this process gives that one. No trace of the import is left."""
    file = (folder / BACKEND).resolve()
    _here[file] = backend
    try:
        yield
    finally:
        del _here[file]
        sys.modules.pop(file.stem, None)
        sys.path_importer_cache.pop(str(file.parent), None)
        sys.path[:] = [entry for entry in sys.path if entry != str(file.parent)]


def _read(file: str) -> Any:
    return pickle.loads(Path(file).with_suffix(".pickle").read_bytes())


def _unpacked(stored: _Stored, what: str) -> Any:
    if stored.parcel is None:
        raise UsageError(
            f'the {what} could not be stored ({stored.problem}); to run a case again, give check case="ID"'
        )
    sys.path[:] = dict.fromkeys((*stored.search_path, *sys.path))
    try:
        return pickle.loads(stored.parcel.data)
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"the {what} cannot be rebuilt in another process ({describe(error)}); {_IN_PROCESS}"
        ) from None


def open_operator(file: str) -> object:
    from acl_validate.checking.definition import Operator

    (problem,) = _read(file)
    return Operator(_unpacked(problem, "reference")).fixture


def open_backend(file: str) -> Backend:
    if (path := Path(file).resolve()) in _here:
        return _here[path]
    rest, kernel = _read(file)
    adapter: Adapter = _unpacked(rest, "kernel")
    if adapter.arrays == "torch":
        import torch  # noqa: F401  an extension needs its libraries loaded first
    return adapter.backend(_current(kernel))


def _current(kernel: _Stored) -> Any:
    """A copy of code that has since been edited would show a fault that may be gone."""
    copied = kernel.parcel.copied if kernel.parcel is not None else {}
    edited = [file for file, digest in copied.items() if digest_of(file) != digest]
    if kernel.home is not None and (edited or kernel.parcel is None):
        return _defined_in(*kernel.home)
    if edited:
        advice = 'run the check itself again; case="ID" limits it to one case'
        raise UsageError(f"{os.path.basename(edited[0])} has changed since this kernel was copied from it; {advice}")
    return _unpacked(kernel, "kernel")


class _Defined(BaseException):
    """Ends a script that is being run only for one of its functions."""


_sought: list[tuple[types.ModuleType, str]] = []


def is_only_loading() -> bool:
    """Whether a call of `check` comes from a file that `_defined_in` is running. It stops that file when it can."""
    if any(name in vars(module) for module, name in _sought):
        raise _Defined
    return bool(_sought)


def _defined_in(file: str, name: str) -> Any:
    module = sys.modules["checked_source"] = types.ModuleType("checked_source")
    module.__file__ = file
    _sought.append((module, name))
    try:
        with contextlib.suppress(_Defined):
            exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
    finally:
        _sought.pop()
    if name not in vars(module):
        raise UsageError(f"{os.path.basename(file)} has changed, and importing it does not define {name}")
    return vars(module)[name]
