"""An ONNX model under construction."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from acl_validate.backends.onnx import schemas
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

_LONGEST_ARGUMENT = 64  # constants up to this size may be shapes or axes, which shape inference reads


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Only a constant has its `array`.

    `type` is ONNX's TypeProto. It is None where ONNX cannot infer it, as after a vendor's node; see `known_as`.
    """

    name: str
    type: Any = None
    array: Array | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return helper.tensor_dtype_to_np_dtype(self.type.tensor_type.elem_type)

    @property
    def shape(self) -> Shape:
        return tuple(axis.dim_value for axis in self.type.tensor_type.shape.dim)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def known_as(self, shape: Shape, dtype: Any) -> "Value":
        return Value(self.name, _tensor_type(shape, dtype), self.array)


class Model(NamedTuple):
    """A serialised model, the arrays to feed it in the order of its inputs, and the names of its outputs."""

    data: bytes
    feeds: dict[str, Array]
    outputs: tuple[str, ...]


class Graph:
    """Nodes in one operator set. What that set cannot express raises `Unsupported`."""

    def __init__(self, opset: int) -> None:
        self.opset = opset
        self._nodes: list[Any] = []
        self._feeds: dict[str, Array] = {}
        self._constants: dict[str, Array] = {}
        self._names: set[str] = set()
        self._numbers = itertools.count(1)

    def input(self, array: Any, name: str = "input") -> Value:
        """An input of the model, and the array that it will be fed."""
        array, name = np.asarray(array), self._new_name(name)
        self._feeds[name] = array
        return Value(name, _tensor_type(array.shape, array.dtype))

    def constant(self, array: Any, name: str = "constant") -> Value:
        """An initializer."""
        array, name = np.asarray(array), self._new_name(name)
        self._constants[name] = array
        return Value(name, _tensor_type(array.shape, array.dtype), array)

    def node(self, op_type: str, /, *inputs: Value | Array | None, domain: str = "", **attributes: Any) -> Value:
        """Add a node with one output. An array among the inputs becomes a constant, and None is left out.

        Attributes are those of the node's newest form, and None is left out. One that the graph's operator set takes
        as an input, such as `axes`, is passed so. One that it lacks is dropped if it has its default value.
        """
        return self.nodes(op_type, *inputs, outputs=1, domain=domain, **attributes)[0]

    def nodes(
        self, op_type: str, /, *inputs: Value | Array | None, outputs: int, domain: str = "", **attributes: Any
    ) -> tuple[Value, ...]:
        """Add a node with several outputs."""
        values = [item if item is None or isinstance(item, Value) else self.constant(item) for item in inputs]
        attributes = {name: value for name, value in attributes.items() if value is not None}
        standard = not domain and onnx.defs.has(op_type)
        if standard:
            self._fit_to_opset(op_type, values, attributes)
        while values and values[-1] is None:
            values.pop()
        names = [self._new_name(op_type.lower()) for _ in range(outputs)]
        sources = [value.name if value else "" for value in values]
        node = helper.make_node(op_type, sources, names, name=f"{op_type}_{len(self._nodes)}", domain=domain or None)
        node.attribute.extend(helper.make_attribute(name, value) for name, value in sorted(attributes.items()))
        self._nodes.append(node)
        types = self._infer(node, [value for value in values if value]) if standard else {}
        return tuple(Value(name, types.get(name)) for name in names)

    def has(self, op_type: str) -> bool:
        return schemas.find_schema(op_type, self.opset) is not None

    def require_opset(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise Unsupported(f"ONNX has {what} from opset {opset}, and this is opset {self.opset}")

    def axis(self, axis: int, rank: int) -> int:
        """The axis as this operator set takes it: only from 11 may it count from the end."""
        return axis if self.opset >= 11 else axis % rank

    # A constant stays a constant through these three, as it would in an exported model.

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        if x.array is not None:
            return self.constant(x.array.reshape(shape), x.name)
        return self.node("Reshape", x, int64s(shape), allowzero=1 if 0 in shape else None)

    def transpose(self, x: Value, perm: Sequence[int]) -> Value:
        if x.array is not None:
            return self.constant(x.array.transpose(perm), x.name)
        return self.node("Transpose", x, perm=list(perm) or None)

    def cast(self, x: Value, dtype: Any) -> Value:
        if x.type is not None and x.dtype == dtype:
            return x
        if x.array is not None:
            return self.constant(x.array.astype(dtype), x.name)
        return self.node("Cast", x, to=schemas.element_type(dtype))

    def model(self, outputs: Sequence[Value], feed_constants: bool = False) -> Model:
        """The model that computes these values. With `feed_constants` it has inputs in place of initializers."""
        given = self._feeds.keys() | self._constants.keys()
        outputs = [self.node("Identity", value) if value.name in given else value for value in outputs]
        used = {name for node in self._nodes for name in node.input}
        feeds = {name: array for name, array in self._feeds.items() if name in used}
        constants = {name: array for name, array in self._constants.items() if name in used}
        if feed_constants:
            feeds |= {name: np.asarray(array, order="C") for name, array in constants.items()}
            constants = {}
        graph = helper.make_graph(
            self._nodes,
            "case",
            [helper.make_value_info(name, _tensor_type(array.shape, array.dtype)) for name, array in feeds.items()],
            [_declared_output(value) for value in outputs],
            [numpy_helper.from_array(array, name) for name, array in constants.items()],
        )
        standard = helper.make_opsetid("", self.opset)
        vendors = [helper.make_opsetid(domain, 1) for domain in sorted({node.domain for node in self._nodes} - {""})]
        ir_version = max(helper.find_min_ir_version_for([standard]), 4)  # in 3, an initializer had to be an input
        model = helper.make_model(graph, opset_imports=[standard, *vendors], ir_version=ir_version)
        return Model(model.SerializeToString(), feeds, tuple(value.name for value in outputs))

    def _new_name(self, wanted: str) -> str:
        name = wanted
        while name in self._names:
            name = f"{wanted}_{next(self._numbers)}"
        self._names.add(name)
        return name

    def _fit_to_opset(self, op_type: str, values: list[Value | None], attributes: dict[str, Any]) -> None:
        """Change the inputs and attributes to the form that the node has in this operator set."""
        if not self.has(op_type):
            raise Unsupported(f"opset {self.opset} has no {op_type}")
        positions = schemas.input_positions(op_type, self.opset)
        for name in sorted(attributes.keys() - schemas.attribute_names(op_type, self.opset)):
            value = attributes.pop(name)
            if name in positions:
                values.extend([None] * (positions[name] + 1 - len(values)))
                values[positions[name]] = self.constant(int64s(value), name)
            elif not schemas.is_default(op_type, name, value):
                raise Unsupported(f"{op_type} has no attribute {name} in opset {self.opset}")
        for position, item in enumerate(values):
            typed = item is not None and item.type is not None and item.type.HasField("tensor_type")
            if item is not None and typed and not schemas.takes_type(op_type, self.opset, position, item.dtype):
                raise Unsupported(f"{op_type} takes no {item.dtype} in opset {self.opset}")

    def _infer(self, node: Any, inputs: Sequence[Value]) -> dict[str, Any]:
        if any(value.type is None for value in inputs):
            return {}
        types = {value.name: value.type for value in inputs}
        arguments = {
            value.name: numpy_helper.from_array(value.array)
            for value in inputs
            if value.array is not None and value.array.size <= _LONGEST_ARGUMENT
        }
        schema, opsets = schemas.find_schema(node.op_type, self.opset), [helper.make_opsetid("", self.opset)]
        try:
            return onnx.shape_inference.infer_node_outputs(schema, node, types, arguments, opset_imports=opsets)
        except onnx.shape_inference.InferenceError:
            return {}  # whether the node is acceptable is for the runtime to say


def _tensor_type(shape: Shape, dtype: Any) -> Any:
    return _shared_type(tuple(shape), schemas.element_type(dtype))


@lru_cache(256)
def _shared_type(shape: Shape, element_type: int) -> Any:
    """Never changed, only copied into models."""
    return helper.make_tensor_type_proto(element_type, shape)


def _declared_output(value: Value) -> Any:
    """Its type and rank. The sizes are left open, since working them out is part of what is tested."""
    if value.type is None:
        return helper.make_empty_tensor_value_info(value.name)
    tensor = value.type.tensor_type
    sizes = [None] * value.ndim if tensor.HasField("shape") else None
    return helper.make_tensor_value_info(value.name, tensor.elem_type, sizes)


def int64s(values: Any) -> Array:
    return np.array(values, np.int64)


def like(x: Value, number: Any) -> Array:
    """A number in the type of x."""
    return np.asarray(number).astype(x.dtype)
