"""Building and running a model of one operator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from acl_validate.backends.current_call import thread_count
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

BODY = 1  # the index of the subgraph with which a StableHLO operator combines two elements

# Limits that the runtime states for itself. Any other refusal is an error.
_LIMITS = {
    "no_integer_overflow_from_quantization": "at this output scale, the activation's limits are beyond int32",
    "output_multiplier_exponent <= 0": "the output's scale must be at least 1/128 of the input's",
    "not supported for per-channel": "only 8-bit codes can have a scale for each channel",
    "is only defined for": "the quantised roots refuse an input that has a negative value",
}


@dataclass(frozen=True)
class Type:
    """A tensor's element type. A quantised one has a scale, or one for each index along `axis`."""

    storage: np.dtype[Any]
    scale: float | tuple[float, ...] | None = None
    zero_point: int | tuple[int, ...] = 0
    axis: int = 0
    shape: tuple[int, ...] = ()  # of an output, for the rare operator that does not work it out


@dataclass(frozen=True)
class Tensor:
    """An operand. A constant is stored in the model, as a converter stores weights and shapes; others are fed.

    A variable is a recurrent operator's state, which the operator updates in place.
    """

    values: Array
    type: Type
    constant: bool = False
    variable: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape


def constant(values: Any, dtype: Any = np.int32) -> Tensor:
    array = np.asarray(values, dtype)
    return Tensor(array, plain(array.dtype), constant=True)


def plain(storage: Any) -> Type:
    return Type(np.dtype(storage))


def options(table: str, **fields: Any) -> Any:
    """The schema's `<table>Options`."""
    return getattr(schema, f"{table}OptionsT")(**fields)


def type_code(storage: Any) -> int:
    return getattr(schema.TensorType, np.dtype(storage).name.upper())


def run(
    operator: str,
    inputs: Sequence[Tensor | None],
    outputs: Type | Sequence[Type],
    settings: Any = None,
    *,
    body: Sequence[str] | None = None,
) -> Any:
    """The output of a built-in operator, whose shape the runtime works out.

    With a list of outputs it gives a tuple: those, and then the variables as the operator left them.
    `body` makes the subgraph `BODY`: one operator of two elements, or no operator, which takes the second.
    """
    types = [outputs] if isinstance(outputs, Type) else outputs
    present = [tensor for tensor in inputs if tensor is not None]
    interpreter = Interpreter(
        model_content=_model(operator, inputs, types, settings, body),
        num_threads=thread_count(),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    try:
        interpreter.allocate_tensors()
        for index, tensor in enumerate(present):
            if not tensor.constant:
                interpreter.set_tensor(index, tensor.values)
        interpreter.invoke()
    except RuntimeError as error:
        for phrase, reason in _LIMITS.items():
            if phrase in str(error):
                raise Unsupported(reason) from None
        raise
    variables = [index for index, tensor in enumerate(present) if tensor.variable]
    results = tuple(map(interpreter.get_tensor, (*range(len(present), len(present) + len(types)), *variables)))
    return results[0] if isinstance(outputs, Type) else results


def _model(
    operator: str, inputs: Sequence[Tensor | None], outputs: Sequence[Type], settings: Any, body: Sequence[str] | None
) -> bytes:
    tensors: list[Any] = []
    buffers, operands, fed = [schema.BufferT()], [], []  # buffer 0 is the empty one
    for tensor in inputs:
        operands.append(-1 if tensor is None else len(tensors))
        if tensor is None:
            continue
        if tensor.constant:
            buffers.append(_Buffer(tensor.values.tobytes()))
        elif not tensor.variable:
            fed.append(len(tensors))
        tensors.append(_tensor(tensor.type, tensor.shape, (len(buffers) - 1) * tensor.constant))
        tensors[-1].isVariable = tensor.variable
    results = list(range(len(tensors), len(tensors) + len(outputs)))
    tensors += [_tensor(output, output.shape, 0) for output in outputs]

    node = schema.OperatorT(inputs=operands, outputs=results)
    if settings is not None:
        table = type(settings).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, table):
            node.builtinOptionsType, node.builtinOptions = getattr(schema.BuiltinOptions, table), settings
        else:
            node.builtinOptions2Type, node.builtinOptions2 = getattr(schema.BuiltinOptions2, table), settings
    graphs = [schema.SubGraphT(tensors=tensors, inputs=fed, outputs=results, operators=[node])]
    if body is not None:
        steps = [schema.OperatorT(opcodeIndex=1, inputs=[0, 1], outputs=[2]) for _ in body]
        elements = [_tensor(outputs[0], (), 0)] * (2 + len(steps))
        graphs.append(schema.SubGraphT(tensors=elements, inputs=[0, 1], outputs=[1 + len(steps)], operators=steps))
    codes = [getattr(schema.BuiltinOperator, name) for name in (operator, *(body or ()))]
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code) for code in codes],
        subgraphs=graphs,
        buffers=buffers,
    )
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _tensor(kind: Type, shape: Sequence[int], buffer: int) -> Any:
    tensor = schema.TensorT(shape=list(shape), type=type_code(kind.storage), buffer=buffer)
    if kind.scale is not None:
        scales = np.array(kind.scale, np.float32, ndmin=1)
        zero_points = np.full(scales.shape, kind.zero_point, np.int64)
        tensor.quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=zero_points, quantizedDimension=kind.axis
        )
    return tensor


@dataclass(frozen=True)
class _Buffer:
    """The schema asks for data on a 16-byte boundary, which its generated Python class does not give."""

    data: bytes

    def Pack(self, builder: Any) -> int:
        builder.Prep(16, len(self.data))
        data = builder.CreateByteVector(self.data)
        schema.BufferStart(builder)
        schema.BufferAddData(builder, data)
        return schema.BufferEnd(builder)
