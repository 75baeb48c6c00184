"""Answering one request with a Python backend."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from acl_validate.backends.backend import Backend, Kernel, RunOnnx
from acl_validate.backends.buffers import Guarded
from acl_validate.backends.current_call import begin_call
from acl_validate.backends.graphs import Optimised
from acl_validate.backends.standalone import offer_kernel
from acl_validate.core.dtypes import DTYPES, Array, storage_name
from acl_validate.core.errors import Unsupported, describe

if TYPE_CHECKING:
    from acl_validate.backends.tensors import Tensors

Answer: TypeAlias = tuple[dict[str, Any], Sequence[Array]]

_FOLLOWED = ("strides", "offset", "in_place", "threads")


class _NumPyArrays:
    """How a kernel gets its arrays and gives its results. `tensors.Tensors` is the same for `arrays="torch"`."""

    result_types = (tuple,)

    def lend(self, buffer: Guarded) -> Array:
        return buffer.array

    def calling(self, threads: int | None) -> AbstractContextManager[None]:
        return nullcontext()

    def wanted(self, outputs: Sequence[Mapping[str, Any]]) -> str:
        return "a NumPy array" if len(outputs) == 1 else f"a tuple of {len(outputs)} NumPy arrays"

    def objection(self, item: object) -> str | None:
        """What a result is, if it cannot be taken."""
        if isinstance(item, np.ndarray | np.generic):
            return None
        if type(item).__module__ == "torch":
            return 'a torch tensor (for those, declare arrays="torch")'
        return "None" if item is None else f"a {type(item).__name__}"

    def take(self, item: Any) -> Array:
        return np.asarray(item)


def _arrays_for(kernel: Kernel) -> "_NumPyArrays | Tensors":
    if kernel.device is None:
        return _NumPyArrays()
    from acl_validate.backends.tensors import Tensors

    return Tensors(kernel.device)


def answer(backend: Backend, request: Mapping[str, Any], inputs: Sequence[Array]) -> Answer:
    begin_call(request)
    try:
        if request["type"] == "model" and backend.run_onnx is not None:
            return _run_model(backend.run_onnx, request, inputs)
        return _run_kernel(backend._kernels[request["kernel"]], request, inputs)
    except Unsupported as refusal:
        return {"type": "unsupported", "message": str(refusal)}, ()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return {"type": "error", "message": describe(error)}, ()


def _run_model(run: RunOnnx, request: Mapping[str, Any], inputs: Sequence[Array]) -> Answer:
    """The first input holds the model's bytes."""
    feed = {item["name"]: array.copy() for item, array in zip(request["inputs"][1:], inputs[1:])}
    outputs = run(inputs[0].tobytes(), feed)
    return _result([np.asarray(outputs[item["position"]]) for item in request["outputs"]], request)


def _run_kernel(kernel: Kernel, request: Mapping[str, Any], inputs: Sequence[Array]) -> Answer:
    takes, arrays = kernel.declaration.takes, _arrays_for(kernel)
    given = {"dtype": request["dtype"], "layout": request["layout"], "threads": request.get("threads", 1)}
    given.update((name, _attribute(value)) for name, value in request["attrs"].items())
    buffers = {item["name"]: _input(item, values) for item, values in zip(request["inputs"], inputs)}
    wanted_outs = request["outputs"] if "out" in takes else ()
    outs = [buffers[item["in_place"]] if "in_place" in item else _output(item) for item in wanted_outs]

    lent = {buffer: arrays.lend(buffer) for buffer in dict.fromkeys((*buffers.values(), *outs))}
    given.update((name, lent[buffer]) for name, buffer in buffers.items())
    given["out"] = lent[outs[0]] if len(outs) == 1 else tuple(lent[out] for out in outs)
    arguments = {name: given.get(name) for name in takes}
    offer_kernel(kernel.function, arguments, list(buffers), takes_tensors=kernel.device is not None)
    with np.errstate(all="ignore"), arrays.calling(request.get("threads")):
        returned = kernel.function(**arguments)
    result = _result([out.array for out in outs], request) if outs else _returned(returned, arrays, request)

    for out in outs:
        if where := out.trespass():
            return {"type": "memory", "message": f"wrote outside the output, {where}"}, ()
    for name, buffer in buffers.items():
        if buffer not in outs and buffer.changed():
            where = buffer.trespass()
            message = f"wrote outside input {name}, {where}" if where else f"modified its input {name}"
            return {"type": "memory", "message": message}, ()
    return result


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


def _returned(returned: Any, arrays: "_NumPyArrays | Tensors", request: Mapping[str, Any]) -> Answer:
    items = returned if isinstance(returned, arrays.result_types) else (returned,)
    for item in items:
        if what := arrays.objection(item):
            should = arrays.wanted(request["outputs"])
            return {"type": "malformed", "message": f"the kernel returned {what}, not {should}"}, ()
    header, outputs = _result([arrays.take(item) for item in items], request)
    if isinstance(returned, Optimised):
        header["rewritten_as"] = returned.rewritten_as
    return header, outputs


def _result(arrays: Sequence[Array], request: Mapping[str, Any]) -> Answer:
    wanted = request["outputs"]
    outputs = [{"dtype": storage_name(a.dtype), "shape": list(a.shape)} for a in arrays]
    fits = len(arrays) == len(wanted) and all(
        array.dtype == DTYPES[item["dtype"]].storage and array.shape == tuple(item["shape"])
        for array, item in zip(arrays, wanted)
    )
    return {"type": "result", "outputs": outputs, "followed": _FOLLOWED}, arrays if fits else ()
