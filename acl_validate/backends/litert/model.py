"""Writing nodes out as a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from acl_validate.backends.litert.nodes import Node, Tensor, type_code
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported


class Model(NamedTuple):
    """The interpreter knows tensors by their indices."""

    data: bytes
    feeds: dict[str, Array]
    outputs: list[int]


def model_of(outputs: Sequence[Tensor]) -> Model:
    """The model of the nodes that lead to these tensors."""
    nodes = _in_order(outputs)
    tensors = list(dict.fromkeys(tensor for node in nodes for tensor in (*node.inputs, *node.outputs) if tensor))
    index = {tensor: position for position, tensor in enumerate(tensors)}
    constants = [tensor for tensor in tensors if tensor.constant]
    buffer_of = {tensor: position for position, tensor in enumerate(constants, 1)}  # buffer 0 is the empty one
    given = [tensor for tensor in tensors if tensor.source is None and not tensor.constant]

    operators = list(dict.fromkeys(name for node in nodes for name in (node.operator, *(node.body or ()))))
    main = schema.SubGraphT(
        tensors=[_table(tensor, buffer_of.get(tensor, 0)) for tensor in tensors],
        inputs=[index[tensor] for tensor in given if not tensor.variable],
        outputs=[index[tensor] for tensor in outputs if not tensor.variable],
        operators=[_operator(node, operators, index) for node in nodes],
    )
    bodies = [_body(node, operators) for node in nodes if node.body is not None]
    if len(bodies) > 1:
        raise Unsupported("the adapter writes one StableHLO operator in a model")
    codes = [getattr(schema.BuiltinOperator, name) for name in operators]
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code) for code in codes],
        subgraphs=[main, *bodies],
        buffers=[schema.BufferT(), *(_Buffer(tensor.values.tobytes()) for tensor in constants)],
    )
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    feeds = {str(index[tensor]): tensor.values for tensor in given}
    return Model(bytes(builder.Output()), feeds, [index[tensor] for tensor in outputs])


def _in_order(outputs: Sequence[Tensor]) -> list[Node]:
    """Each node comes after those that it reads."""
    ordered: dict[Node, None] = {}
    pending = [tensor.source for tensor in reversed(outputs) if tensor.source]
    while pending:
        sources = [tensor.source for tensor in pending[-1].inputs if tensor and tensor.source]
        if missing := [source for source in sources if source not in ordered]:
            pending += reversed(missing)
        else:
            ordered[pending.pop()] = None
    return list(ordered)


def _operator(node: Node, operators: list[str], index: dict[Tensor, int]) -> Any:
    written = schema.OperatorT(
        opcodeIndex=operators.index(node.operator),
        inputs=[-1 if tensor is None else index[tensor] for tensor in node.inputs],
        outputs=[index[tensor] for tensor in node.outputs],
    )
    if node.settings is not None:
        table = type(node.settings).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, table):
            written.builtinOptionsType, written.builtinOptions = getattr(schema.BuiltinOptions, table), node.settings
        else:
            written.builtinOptions2Type, written.builtinOptions2 = getattr(schema.BuiltinOptions2, table), node.settings
    return written


def _body(node: Node, operators: list[str]) -> Any:
    steps = [schema.OperatorT(operators.index(name), inputs=[0, 1], outputs=[2]) for name in node.body or ()]
    elements = [_table(Tensor(node.outputs[0].type), 0)] * (2 + len(steps))
    return schema.SubGraphT(tensors=elements, inputs=[0, 1], outputs=[1 + len(steps)], operators=steps)


def _table(tensor: Tensor, buffer: int) -> Any:
    kind = tensor.type
    table = schema.TensorT(list(tensor.shape), type_code(kind.storage), buffer, isVariable=tensor.variable)
    if kind.scale is not None:
        scales = np.array(kind.scale, np.float32, ndmin=1)
        zero_points = np.full(scales.shape, kind.zero_point, np.int64)
        table.quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=zero_points, quantizedDimension=kind.axis
        )
    return table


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
