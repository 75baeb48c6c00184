"""Sending any callable to another process.

What the calling script or test defines is copied, with the values that it uses, so that file does not run again. The
user's other modules are imported there, and their variables are then set as they stand here.
"""

import contextlib
import ctypes
import hashlib
import importlib.util
import inspect
import io
import operator
import sys
import threading
import types
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from acl_validate.core.modules import import_file
from acl_validate.core.ownership import is_users

_PLAIN = (type(None), bool, int, float, str, np.ndarray, np.generic)
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}


class Parcel(NamedTuple):
    data: bytes
    copied: Mapping[str, str]  # the files that code was copied from, each with its digest


def digest_of(file: str) -> str:
    path = Path(file)
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else ""


def pack(thing: object) -> Parcel:
    """What cannot be copied, such as a runtime's session, is looked up by name if a module holds it.

    Raises whatever pickling did if that does not help.
    """
    by_name: set[int] = set()
    while True:
        stream = io.BytesIO()
        with contextlib.ExitStack() as undo:
            pickler = _Pickler(stream, by_name, undo)
            try:
                pickler.dump(thing)
            except Exception:
                if pickler.last_variable is None:
                    raise
                by_name.add(pickler.last_variable)
            else:
                return Parcel(stream.getvalue(), {file: digest_of(file) for file in sorted(pickler.files)})


def users_file(module: object) -> str | None:
    file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
    return file if isinstance(file, str) and Path(file).is_file() and is_users(Path(file).resolve()) else None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, by_name: set[int], undo: contextlib.ExitStack) -> None:
        super().__init__(stream)
        self.files: set[str] = set()
        self.last_variable: int | None = None  # the likeliest culprit, if pickling fails
        self._by_name, self._undo = by_name, undo
        self._variables: dict[int, tuple[types.ModuleType, str]] = {}
        frames = [info.frame for info in inspect.stack(0)]
        self._calling = {frame.f_globals.get("__name__", "") for frame in frames}
        self._unfinished = {
            frame.f_globals.get("__name__", "") for frame in frames if frame.f_code.co_name == "<module>"
        }
        for name in self._calling:
            self._note_variables(sys.modules.get(name))

    def _note_variables(self, module: types.ModuleType | None) -> None:
        if module is not None and users_file(module) and module.__name__ not in self._unfinished:
            self._variables |= {id(value): (module, name) for name, value in vars(module).items()}

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, types.ModuleType):
            return self._module(item)
        if id(item) in self._by_name:
            return getattr, self._variables[id(item)]
        if id(item) in self._variables:
            self.last_variable = id(item)
        if isinstance(item, types.FunctionType | types.BuiltinFunctionType | type):
            home = sys.modules.get(getattr(item, "__module__", None) or "")
            if home is not None and users_file(home) and (found := self._users_code(item, home)):
                return found
        if found := _rebuilt(item):
            return found
        reduced = super().reducer_override(item)
        if reduced is not NotImplemented and isinstance(item, types.FunctionType):
            self.files.add(item.__code__.co_filename)
        return reduced

    def _users_code(self, item: Any, home: types.ModuleType) -> Any:
        self._note_variables(home)
        if home.__name__ not in self._calling:
            name: str = item.__name__
            return (getattr, (home, name)) if vars(home).get(name) is item else None
        if home.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(home)
            self._undo.callback(cloudpickle.unregister_pickle_by_value, home)
        return None

    def _module(self, module: types.ModuleType) -> Any:
        if (file := users_file(module)) is None or module.__name__ in self._unfinished:
            return NotImplemented
        variables = {
            name: value
            for name, value in vars(module).items()
            if not name.startswith("__") and _is_data(value) and id(value) not in self._by_name
        }
        self._note_variables(module)
        set_variables = (file, digest_of(file), variables)
        return _import, (module.__name__, str(Path(file).resolve())), set_variables, None, None, _set_variables


def _is_data(value: object) -> bool:
    if type(value) in (tuple, list, dict):
        items: Any = value.values() if isinstance(value, dict) else value
        return all(isinstance(item, _PLAIN) for item in items)
    torch = sys.modules.get("torch")
    return isinstance(value, _PLAIN if torch is None else (*_PLAIN, torch.Tensor, torch.nn.Module))


def _import(name: str, file: str) -> types.ModuleType:
    if file.endswith(".py"):
        return import_file(file, name)
    spec = importlib.util.spec_from_file_location(name, file)  # an extension, perhaps built a moment ago
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _set_variables(module: types.ModuleType, state: tuple[str, str, Mapping[str, Any]]) -> None:
    """Once the file has been edited, its own values are the newer ones."""
    file, digest, variables = state
    if digest_of(file) == digest:
        vars(module).update(variables)


def _rebuilt(item: Any) -> Any:
    """How to make again the things that kernels are built from, and that do not pickle."""
    kind = type(item)
    if kind in _LOCKS:
        return _LOCKS[kind], ()
    if kind.__module__.startswith("triton.") and kind.__name__ in ("JITFunction", "InterpretedFunction"):
        options = ("do_not_specialize", "debug", "noinline")
        return partial(sys.modules["triton"].jit, **{name: getattr(item, name, None) for name in options}), (item.fn,)
    if kind is types.FunctionType and vars(item).get("_torchdynamo_wrapper_id") == id(item):
        compiler = inspect.getclosurevars(item).nonlocals["self"]
        return operator.call, (compiler, item._torchdynamo_orig_callable)
    return _rebuilt_ctypes(item)


def _rebuilt_ctypes(item: Any) -> Any:
    if isinstance(item, ctypes.CDLL):
        functions = {name: value for name, value in vars(item).items() if isinstance(value, item._FuncPtr)}
        return type(item), (item._name,), functions
    if type(item).__name__ == "_FuncPtr" and hasattr(item, "__name__"):
        return _c_function, (item._objects["0"]._name, item.__name__, item.argtypes, item.restype)
    if isinstance(item, type) and issubclass(item, ctypes._Pointer):
        return ctypes.POINTER, (item._type_,)
    if isinstance(item, type) and item.__name__.startswith("ndpointer_"):
        return np.ctypeslib.ndpointer, tuple(getattr(item, f"_{part}_") for part in ("dtype", "ndim", "shape", "flags"))
    return None


def _c_function(library: str, name: str, argtypes: Any, restype: Any) -> Callable[..., Any]:
    function = ctypes.CDLL(library)[name]
    function.restype = restype
    if argtypes is not None:
        function.argtypes = argtypes
    return function
