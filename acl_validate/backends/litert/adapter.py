"""The backend: `litert` with the XNNPACK delegate, and `litert:plain` with the built-in kernels alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import constants, output_shapes, thread_count
from acl_validate.backends.graphs import offer_graphs
from acl_validate.backends.litert.graphs import LiteRTGraphKernel
from acl_validate.backends.litert.model import Model, model_of
from acl_validate.backends.litert.nodes import Decoded, Tensor, Type
from acl_validate.backends.litert.table import TABLE
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.backends.table import Row, RowKernel, check_options
from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.registry import find_signature

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

_LAYER_CONSTANTS = frozenset({"weights", "recurrent_weights", "bias", "peephole", "projection"})
# Limits that the runtime states for itself. Any other refusal is an error.
_LIMITS = {
    "no_integer_overflow_from_quantization": "at this output scale, the activation's limits are beyond int32",
    "output_multiplier_exponent <= 0": "the output's scale must be at least 1/128 of the input's",
    "not supported for per-channel": "only 8-bit codes can have a scale for each channel",
    "is only defined for": "the quantised roots refuse an input that has a negative value",
}


def make(options: Sequence[str]) -> Backend:
    check_options("litert", options, ["plain"])
    return LiteRT(plain="plain" in options)


def _unchanged(*outputs: Array) -> tuple[Array, ...]:
    return outputs


class LiteRT(Backend):
    def __init__(self, *, plain: bool) -> None:
        super().__init__("litert", version=version("ai-edge-litert"))
        self.plain = plain
        self.settings = {"delegate": "none" if plain else "XNNPACK", "weights": "constants"}
        for row in TABLE.rows():
            # MultiplyByQuantizedMultiplier, in LiteRT's kernels/internal/common.cc, rounds a product and then a shift.
            is_quantized = any(DTYPES[dtype].kind == "quantized" for dtype in row.options["dtypes"])
            declared = {"requantize": "fixed_point" if is_quantized else "float", **row.options}
            declared |= {} if plain else row.traits["xnnpack"]
            self.kernel(row.op, constants=not plain, **declared)(RowKernel(row, self._call, _arguments_of(row)))
        if not plain:
            offer_graphs(self, LiteRTGraphKernel(self))

    def _call(self, row: Row, given: Mapping[str, Any]) -> Any:
        held = constants() & _LAYER_CONSTANTS if self.plain else constants()
        arrays = {name: given[name] for name in find_signature(row.op).inputs if given.get(name) is not None}
        operands = {
            name: Tensor(_type_of(name, array.dtype, given), array.shape, array, constant=name in held)
            for name, array in arrays.items()
        }
        result = _type_of("out", DTYPES[given["dtype"]].storage, given)
        found = call_by_name(row.function, {**given, **operands, "result": result})
        if isinstance(found, Decoded):
            return self.run(found.tensors, found.decode)
        results = found if isinstance(found, tuple) else (found,)
        for tensor, shape in zip(results, output_shapes()):
            tensor.shape = shape  # as from a converter: XNNPACK leaves some operators alone without it
        return self.run(results)

    def run(self, results: Sequence[Tensor], decode: Callable[..., Any] = _unchanged) -> Any:
        """The values of these tensors, from a model of the nodes that lead to them."""
        model = model_of(results)
        offer(partial(self._standalone, model, decode))
        try:
            return decode(*interpret(model.data, model.feeds, model.outputs, xnnpack=not self.plain))
        except RuntimeError as error:
            for phrase, reason in _LIMITS.items():
                if phrase in str(error):
                    raise Unsupported(reason) from None
            raise

    def _standalone(self, model: Model, decode: Callable[..., Any], excerpt: "Excerpt") -> Standalone:
        arguments = f'(HERE / "model.tflite").read_bytes(), inputs, {model.outputs}, xnnpack={not self.plain}'
        outputs = f"{excerpt.expression(interpret)}({arguments})"
        body = f"return {outputs}" if decode is _unchanged else f"return {excerpt.expression(decode)}(*{outputs})"
        return Standalone(body, model.feeds, {"model.tflite": model.data})


def interpret(model: bytes, feeds: Mapping[str, Array], outputs: Sequence[int], *, xnnpack: bool) -> list[Array]:
    """Tensors go by their indices. With `xnnpack` the interpreter has its default settings."""
    resolver = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model, num_threads=thread_count(), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    for index, values in feeds.items():
        interpreter.set_tensor(int(index), values)
    interpreter.invoke()
    return [interpreter.get_tensor(index) for index in outputs]


def _arguments_of(row: Row) -> list[str]:
    """What the row's kernel names: the function's own arguments, and those that make up its tensors' types."""
    signature = find_signature(row.op)
    own = [name for name in row.parameters if name != "result"]
    tensors = [name for name in signature.inputs if name in own]
    encodings = [f"{name}_{part}" for name in (*tensors, "out") for part in ("scale", "zero_point")]
    # A kernel must name an attribute that `only` gives several values of, even if another implies it.
    only = row.options.get("only", {})
    listed = [name for name, values in only.items() if len(values) > 1 and name not in ("rank", "broadcast")]
    return [*own, *(name for name in encodings if name in signature.quantization), "dtype", *listed]


def _type_of(name: str, storage: Any, attributes: Mapping[str, Any]) -> Type:
    return Type(storage, attributes.get(f"{name}_scale"), attributes.get(f"{name}_zero_point") or 0)
