"""Answering one `run` request with a Python kernel."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from acl_validate.backends.backend import Kernel
from acl_validate.backends.buffers import Guarded
from acl_validate.backends.threads import set_constants, set_thread_count
from acl_validate.core.dtypes import DTYPES, Array, storage_name
from acl_validate.core.errors import Unsupported, describe

Answer: TypeAlias = tuple[dict[str, Any], Sequence[Array]]

_FOLLOWED = ("strides", "offset", "in_place", "threads")


def execute(kernel: Kernel, request: Mapping[str, Any], inputs: Sequence[Array]) -> Answer:
    takes = kernel.declaration.takes
    given = {"dtype": request["dtype"], "layout": request["layout"], "threads": request.get("threads", 1)}
    set_thread_count(given["threads"])
    set_constants(request.get("constants", ()))
    given.update((name, _attribute(value)) for name, value in request["attrs"].items())
    buffers = {item["name"]: _input(item, values) for item, values in zip(request["inputs"], inputs)}
    given.update((name, buffer.array) for name, buffer in buffers.items())
    outs = []
    if "out" in takes:
        outs = [buffers.pop(item["in_place"]) if "in_place" in item else _output(item) for item in request["outputs"]]
        given["out"] = outs[0].array if len(outs) == 1 else tuple(out.array for out in outs)

    try:
        with np.errstate(all="ignore"):
            returned = kernel.function(**{name: given.get(name) for name in takes})
    except Unsupported as refusal:
        return {"type": "unsupported", "message": str(refusal)}, ()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return {"type": "error", "message": describe(error)}, ()

    for out in outs:
        if where := out.trespass():
            return {"type": "memory", "message": f"wrote outside the output, {where}"}, ()
    for name, buffer in buffers.items():
        if buffer.changed():
            where = buffer.trespass()
            message = f"wrote outside input {name}, {where}" if where else f"modified its input {name}"
            return {"type": "memory", "message": message}, ()
    return _result(tuple(out.array for out in outs) if outs else returned, request["outputs"])


def _input(item: Mapping[str, Any], values: Array) -> Guarded:
    buffer = Guarded(values.shape, values.dtype, item.get("strides"), item.get("offset", 0))
    buffer.array[...] = values
    buffer.remember()
    return buffer


def _output(item: Mapping[str, Any]) -> Guarded:
    buffer = Guarded(item["shape"], DTYPES[item["dtype"]].storage, fill=bytes([item["poison"]]))
    buffer.remember()
    return buffer


def _attribute(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_attribute, value))
    return float(value) if value in ("inf", "-inf") else value


def _result(returned: object, wanted: Sequence[Mapping[str, Any]]) -> Answer:
    items = returned if isinstance(returned, tuple) else (returned,)
    for item in items:
        if not isinstance(item, np.ndarray | np.generic):
            what = "None" if item is None else f"a {type(item).__name__}"
            should = "a NumPy array" if len(wanted) == 1 else f"a tuple of {len(wanted)} NumPy arrays"
            return {"type": "malformed", "message": f"the kernel returned {what}, not {should}"}, ()
    arrays = [np.asarray(item) for item in items]
    outputs = [{"dtype": storage_name(a.dtype), "shape": list(a.shape)} for a in arrays]
    fits = len(arrays) == len(wanted) and all(
        array.dtype == DTYPES[item["dtype"]].storage and array.shape == tuple(item["shape"])
        for array, item in zip(arrays, wanted)
    )
    return {"type": "result", "outputs": outputs, "followed": _FOLLOWED}, arrays if fits else ()
