"""What is right: pure NumPy functions, one for each operator.

`reference.<operator>` takes the inputs and attributes by name, with the defaults and short forms that a case file
allows. It returns unrounded float64 for a float result and the exact result otherwise. The operators that select
also take `nan="propagate"` or `"ignore"`.

The functions in the family modules are the definitions themselves. They take floats as float64 and attributes spelt
out in full, and name only the arguments that they need.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import find_dtype, widen
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import channels_first, channels_last
from acl_validate.signatures.cases import make_case
from acl_validate.signatures.registry import family_of, find_signature, operators
from acl_validate.signatures.signature import ArrayShape


def __getattr__(op: str) -> Callable[..., Any]:
    family = family_of(op)
    if family is None:
        raise AttributeError(f"{__name__} has no such function: " + unknown("operator", op, operators()))
    definition, signature = getattr(importlib.import_module(f"{__name__}.{family}"), op), find_signature(op)

    @functools.wraps(definition, assigned=("__doc__",), updated=())
    def reference(*leading: Any, nan: str = "propagate", **named: Any) -> Any:
        positional = dict(zip((*signature.inputs, *signature.attributes), leading))
        if len(positional) < len(leading) or positional.keys() & named.keys():
            raise UsageError(f"{op}: too many arguments, or one given twice")
        if nan not in ("propagate", "ignore"):
            raise UsageError(unknown("nan", nan, ("propagate", "ignore")))
        named |= positional
        arrays = {name: np.asarray(named[name]) for name in signature.inputs if named.get(name) is not None}
        last = named.get("layout") == "NHWC"
        arrays |= {name: channels_first(a) for name, a in arrays.items() if last and signature.inputs[name].moves}
        row = named | {name: ArrayShape(array.shape) for name, array in arrays.items()}
        if (first := next(iter(arrays), None)) and signature.inputs[first].packing is None:
            row.setdefault("dtype", find_dtype(arrays[first].dtype).name)
        case = make_case(op, row)
        if any(tensor.dtype.kind == "quantized" for tensor in case.inputs.values()):
            raise UsageError(f"{op}: the reference takes real values; dequantise the inputs first")
        arguments = signature.arguments({}, case.attrs, case.dtype) | {name: widen(a) for name, a in arrays.items()}
        with np.errstate(all="ignore"):
            found = call_by_name(definition, arguments | {"nan": nan})
        values = [np.asarray(value) for value in (found if isinstance(found, tuple) else (found,))]
        values = [channels_last(value) if tensor.moved else value for value, tensor in zip(values, case.outputs)]
        return values[0] if len(values) == 1 else tuple(values)

    reference.__name__ = reference.__qualname__ = op
    globals()[op] = reference
    return reference


def __dir__() -> list[str]:
    return [op for op in operators() if family_of(op)]
