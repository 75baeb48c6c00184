"""The backend: `openvino`, with any of a device, `f32` and `plain` after the colon."""

import functools
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import openvino

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import constants, export_folder, thread_count
from acl_validate.backends.graphs import offer_graphs
from acl_validate.backends.openvino.graphs import OpenVINOGraphKernel
from acl_validate.backends.openvino.model import Parameters, infer, model_of, parameters_for
from acl_validate.backends.openvino.paged import offer_paged_attention
from acl_validate.backends.openvino.table import TABLE, Builder
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.backends.table import Row, RowKernel, split_tensors
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError, unknown

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

_WORDS = ("plain", "f32")
# What a kernel declares if its inputs or its outputs are held in an inference precision that a device may report.
# Rounding to a type of d fewer digits moves a float32 by up to 2^(d - 1) ULPs.
_DECLARED_UNDER: dict[str, dict[str, dict[str, Any]]] = {
    "f32": {"inputs": {}, "outputs": {}},
    "bf16": {"inputs": {"input_precision": "bfloat16"}, "outputs": {"ulps": 2**15}},
    "f16": {"inputs": {"input_precision": "tf32", "accumulate": "float16"}, "outputs": {"ulps": 2**12}},
}

_core = openvino.Core()


def make(options: Sequence[str]) -> Backend:
    device = _device([word for word in options if word not in _WORDS])
    return OpenVINO(device, plain="plain" in options, float32=any(word in options for word in _WORDS))


def _device(words: Sequence[str]) -> str:
    if not words:
        return "CPU"
    available = {name.lower(): name for name in _core.available_devices}
    for word in words:
        if word.lower() not in available:
            raise UsageError(f"backend openvino: {unknown('option or available device', word, [*_WORDS, *available])}")
    if len(words) > 1:
        raise UsageError(f"backend openvino takes one device, not {' and '.join(words)}")
    return available[words[0].lower()]


class OpenVINO(Backend):
    """With `float32` the device is asked not to lower the precision."""

    def __init__(self, device: str, *, plain: bool, float32: bool) -> None:
        version, target = openvino.__version__.partition("-")[0], device.lower().partition(".")[0]
        super().__init__("openvino", version=version, target=target)
        self.device, self.plain = device, plain
        self._hints = {"INFERENCE_PRECISION_HINT": "f32"} if float32 else {}
        self._cached = functools.lru_cache(maxsize=128)(self._compile_without_constants)

        precision = "f32" if float32 else _core.get_property(device, "INFERENCE_PRECISION_HINT").get_type_name()
        if precision not in _DECLARED_UNDER:
            raise UsageError(f"backend openvino: no declaration covers {device}'s precision {precision}; add `f32`")
        self.settings = {"device": device, "precision": precision, "shapes": "static or dynamic" if plain else "static"}
        for row in TABLE.rows():
            declared = dict(row.options)
            for tensors in row.traits["lowers"]:
                declared |= _DECLARED_UNDER[precision][tensors]
            self.kernel(row.op, constants=not plain, **declared)(RowKernel(row, self._call))
        if device == "CPU" and precision == "f32":
            offer_paged_attention(self)
        if not plain:
            offer_graphs(self, OpenVINOGraphKernel(self), **_DECLARED_UNDER[precision]["inputs"])
        self.run_onnx = self._run_onnx

    def _call(self, row: Row, arguments: Mapping[str, Any]) -> tuple[Array, ...]:
        arrays, attributes = split_tensors(arguments)
        held = row.traits["weights"] if self.plain else constants()
        stored = {name: arrays.pop(name) for name in held if name in arrays}
        parameters = parameters_for(arrays, dynamic=self.plain and row.traits["dynamic"])
        if stored or export_folder():
            return infer(self.load(model_of(partial(row.function, **attributes), parameters, stored), arrays), arrays)
        return infer(self._cached(row.function, parameters, tuple(attributes.items()), thread_count()), arrays)

    def _run_onnx(self, model: bytes, feeds: Mapping[str, Array]) -> tuple[Array, ...]:
        compiled = self._compile(_core.read_model(model))
        return infer(compiled, {port.any_name: _fed_to(port, feeds) for port in compiled.inputs})

    def load(self, model: Any, feeds: Mapping[str, Array]) -> Any:
        """The compiled model."""
        offer(partial(self._standalone, model, feeds))
        return self._compile(model)

    def _compile_without_constants(
        self, function: Builder, parameters: Parameters, attributes: tuple[tuple[str, Any], ...], threads: int
    ) -> Any:
        """Cases that differ only in their data share a model. `threads` is here to be part of the cache's key."""
        return self._compile(model_of(partial(function, **dict(attributes)), parameters, {}))

    def _compile(self, model: Any) -> Any:
        return _core.compile_model(model, self.device, self._config())

    def _config(self) -> dict[str, Any]:
        """Several workers share the processors, so none may pin its threads to one."""
        threads = {"INFERENCE_NUM_THREADS": thread_count(), "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
        return self._hints | (threads if self.device == "CPU" else {})

    def _standalone(self, model: Any, feeds: Mapping[str, Array], excerpt: "Excerpt") -> Standalone:
        with tempfile.TemporaryDirectory() as folder:
            openvino.save_model(model, Path(folder, "model.xml"), compress_to_fp16=False)
            files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        run = excerpt.expression(infer)  # first, since it brings the opt-out of telemetry, which precedes the import
        settings = excerpt.arguments(self.device, self._config())
        compiled = f'{excerpt.expression(openvino)}.Core().compile_model(HERE / "model.xml", {settings})'
        return Standalone(f"compiled = {compiled}\nreturn {run}(compiled, inputs)", feeds, files)


def _fed_to(port: Any, feeds: Mapping[str, Array]) -> Array:
    """A port also has the names of the nodes that were dropped after it."""
    return next(feeds[name] for name in port.names if name in feeds)
