"""Answering one `run` request with a Python kernel."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from acl_validate.backends.backend import Kernel
from acl_validate.backends.buffers import Guarded
from acl_validate.core.dtypes import DTYPES, Array, storage_name
from acl_validate.core.errors import Unsupported, describe

Answer: TypeAlias = tuple[dict[str, Any], Sequence[Array]]


def execute(kernel: Kernel, request: Mapping[str, Any], inputs: Sequence[Array]) -> Answer:
    takes, view = kernel.declaration.takes, request.get("strided", 0)
    given = {"dtype": request["dtype"], "layout": request["layout"]}
    given.update((name, _attribute(value)) for name, value in request["attrs"].items())
    buffers = {}
    for position, (item, values) in enumerate(zip(request["inputs"], inputs)):
        buffers[item["name"]] = buffer = Guarded(values.shape, values.dtype, view and view + position)
        buffer.array[...] = values
        buffer.remember()
        given[item["name"]] = buffer.array
    outs = []
    if "out" in takes:
        outs = [Guarded(o["shape"], DTYPES[o["dtype"]].storage, 0, bytes([o["poison"]])) for o in request["outputs"]]
        for out in outs:
            out.remember()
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
    return {"type": "result", "outputs": outputs}, arrays if fits else ()
