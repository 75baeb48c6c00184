"""The backend's half of `repro --export`: one call of its runtime, as code and data that need no acl_validate.

Each kind of backend calls `offer` just before it hands a case to its runtime, so that a crash is exported too.
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from acl_validate.backends.current_call import export_folder
from acl_validate.core.dtypes import SMALL_FLOATS, Array
from acl_validate.core.errors import UsageError, describe

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

# What the export's folder holds afterwards. The reproducer gets all of FILES as they are.
CODE, PROBLEM, FILES = "code.py", "problem.txt", "files"
_OFFERED = "offered"


@dataclass(frozen=True)
class Standalone:
    """`body` is that of a function `run_case(inputs)`, which returns the kernel's outputs as a list, in its layout.

    It may use `np`, `HERE` (the folder of `files`) and the expressions of the excerpt.
    """

    body: str
    inputs: Mapping[str, Array]
    files: Mapping[str, bytes] = field(default_factory=dict)


def offer(describe_call: Callable[["Excerpt"], Standalone]) -> None:
    """Does nothing unless this call is being exported. `describe_call` may raise `UsageError`, to say why it cannot."""
    if (folder := export_folder()) is None:
        return
    if (folder / _OFFERED).exists():
        (folder / PROBLEM).write_text("its kernel calls the runtime more than once", encoding="utf-8")
    else:
        _write(folder, describe_call)
        (folder / _OFFERED).touch()


def offer_kernel(
    function: Callable[..., Any], arguments: Mapping[str, Any], input_names: Sequence[str], *, takes_tensors: bool
) -> None:
    """A plain function's own code is its reproducer, unless it makes an `offer` while it runs."""

    def describe_call(excerpt: "Excerpt") -> Standalone:
        if not isinstance(function, FunctionType):
            raise UsageError("its kernel is not a plain function")
        inputs = {name: arguments[name] for name in input_names if name in arguments}
        outs = arguments.get("out", ())
        outs = outs if isinstance(outs, tuple) else (outs,)
        buffers = {f"out{position}": out for position, out in enumerate(outs)}
        others = {name: value for name, value in arguments.items() if name not in inputs and name != "out"}
        listed = filter(None, ("**inputs", excerpt.arguments(**others), "out=result" if outs else ""))
        call = f"{excerpt.expression(function)}({', '.join(listed)})"
        taken = ", ".join(f"inputs.pop({name!r})" for name in buffers)
        steps = [f"result = {taken}", call] if outs else [f"result = {call}"]
        if takes_tensors:
            from acl_validate.backends.standalone_tensors import with_tensors

            return with_tensors(steps, inputs | buffers, excerpt)
        return Standalone(
            "\n".join((*steps, "return result if isinstance(result, tuple) else [result]")), inputs | buffers
        )

    if (folder := export_folder()) is not None:
        _write(folder, describe_call)


def _write(folder: Path, describe_call: Callable[["Excerpt"], Standalone]) -> None:
    from acl_validate.backends.excerpt import Excerpt

    (folder / PROBLEM).unlink(missing_ok=True)
    shutil.rmtree(folder / FILES, ignore_errors=True)
    excerpt = Excerpt()
    try:
        call = describe_call(excerpt)
    except Exception as error:
        problem = str(error) if isinstance(error, UsageError) else describe(error)
        (folder / PROBLEM).write_text(problem, encoding="utf-8")
        return
    body = "\n".join(f"    {line}".rstrip() for line in call.body.splitlines())
    (folder / CODE).write_text(f"{excerpt.source()}\n\n\ndef run_case(inputs):\n{body}".strip(), encoding="utf-8")
    (folder / FILES).mkdir()
    save_arrays(folder / FILES / "inputs.npz", call.inputs)
    for name, content in call.files.items():
        (folder / FILES / name).write_bytes(content)


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """The format cannot name a type that NumPy lacks, so such an array is kept as its bits, under `NAME@TYPE`."""
    saved = {}
    for name, array in arrays.items():
        if array.dtype.name in SMALL_FLOATS:
            saved[f"{name}@{array.dtype.name}"] = array.view(f"u{array.itemsize}")
        else:
            saved[name] = array
    np.savez_compressed(path, **saved)  # type: ignore[arg-type]
