"""A graph with its shapes and types worked out: the case that each node is, and where its tensors come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from acl_validate.core.case import Case, Tensor
from acl_validate.core.dtypes import DTYPES, Array, DType, find_dtype, storage_name
from acl_validate.core.errors import InvalidCase, UsageError, require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.cases import make_case
from acl_validate.signatures.nodes.node import ABSENT, GRAPH, Node, is_number, result_name
from acl_validate.signatures.nodes.notation import read_nodes
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import Signature

Value = TypeVar("Value")


class Step(NamedTuple):
    case: Case
    operands: Mapping[str, str]  # for each of the case's inputs, the name of a tensor of the graph
    results: tuple[str, ...]


@dataclass(frozen=True)
class Wiring:
    nodes: Sequence[Node]  # in their one spelling
    steps: Sequence[Step]
    tensors: Mapping[str, Tensor]
    numbers: Mapping[str, Array]  # the operands that are written as numbers
    outputs: Sequence[str]

    def run(self, given: Mapping[str, Value], apply: Callable[[Step, dict[str, Value]], Any]) -> list[Value]:
        """The outputs. `given` has the inputs and the `numbers`; `apply` gives a step's result, or a tuple of them."""
        values = dict(given)
        for step in self.steps:
            found = apply(step, {name: values[source] for name, source in step.operands.items()})
            values.update(zip(step.results, found if isinstance(found, tuple | list) else (found,), strict=True))
        return [values[name] for name in self.outputs]


def wiring_of(case: Case) -> Wiring:
    return wire(case.attrs["nodes"], tuple(case.shapes.items()), case.dtype, case.attrs["types"], case.attrs["also"])


def types_in(text: str) -> dict[str, str]:
    """From `x1=int32,w0=int8`."""
    pairs = (item.partition("=") for item in text.split(",") if text != "none")
    return {name: dtype for name, _, dtype in pairs}


@lru_cache(64)
def wire(nodes: str, shapes: tuple[tuple[str, Shape], ...], dtype: str, types: str, also: str) -> Wiring:
    """The outputs are the results that no node uses, and those named in `also`."""
    special = types_in(types)
    tensors = {name: Tensor(shape, DTYPES[special.get(name, dtype)], False) for name, shape in shapes}
    numbers: dict[str, Array] = {}
    steps, spelt = [], []
    for position, node in enumerate(read_nodes(nodes)):
        try:
            step = _step(node, position, tensors, numbers, dtype)
        except UsageError as error:
            raise InvalidCase(f"node {result_name(position)}: {error}") from None
        tensors.update(zip(step.results, map(_as_stored, step.case.outputs)))
        steps.append(step)
        spelt.append(_one_spelling(node, step.case, _usual_dtype(node, tensors, dtype)))
    used = {source for step in steps for source in step.operands.values()}
    for name in (*dict(shapes), *special):
        require(name in used, f"no node uses {name}")
    results = [name for step in steps for name in step.results]
    wanted = [] if also == "none" else also.split(",")
    for name in wanted:
        require(name in results, f"`also` names {name}, but the results are {', '.join(results)}")
    return Wiring(spelt, steps, tensors, numbers, [name for name in results if name not in used or name in wanted])


def _step(node: Node, position: int, tensors: Mapping[str, Tensor], numbers: dict[str, Array], dtype: str) -> Step:
    signature = find_signature(node.op)
    require(signature.name != GRAPH, "a graph cannot be a node")
    require(len(node.operands) <= len(signature.inputs), f"{node.op} has too many operands")
    operands = {name: source for name, source in zip(signature.inputs, node.operands) if source != ABSENT}
    for source in operands.values():
        require(source in tensors or is_number(source), f"{source} has no shape, and is no earlier result")
    row: dict[str, Any] = {"dtype": _usual_dtype(node, tensors, dtype)}
    row |= {name: tensors[source].shape if source in tensors else () for name, source in operands.items()}
    for name, value in node.attrs:
        require(name in signature.all_attributes or name == "dtype", f"{node.op} has no attribute {name}")
        row[name] = value
    case = _case_of(node.op, tuple((row | _types_of_operands(signature, operands, tensors, row)).items()))
    for name, source in operands.items():
        wanted = case.inputs[name].dtype
        if is_number(source):
            operands[name] = f"{source} {wanted.name}"
            numbers[operands[name]] = _number(source, wanted)
        elif (given := tensors[source].dtype).storage != wanted.storage:
            raise InvalidCase(f"{node.op} takes {name} as {wanted.name}, but {source} is {given.name}")
    return Step(case, operands, tuple(result_name(position, output) for output in range(len(case.outputs))))


@lru_cache(512)
def _case_of(op: str, row: tuple[tuple[str, Any], ...]) -> Case:
    """A pattern and its near misses have most nodes in common."""
    return make_case(op, dict(row))


def _usual_dtype(node: Node, tensors: Mapping[str, Tensor], of_graph: str) -> str:
    """That of the first operand which has the case's type."""
    signature = find_signature(node.op)
    for item, source in zip(signature.inputs.values(), node.operands):
        if source in tensors and item.dtype is None and f"{item.name}_dtype" not in signature.attributes:
            return tensors[source].dtype.name
    return of_graph


def _types_of_operands(
    signature: Signature, operands: Mapping[str, str], tensors: Mapping[str, Tensor], row: Mapping[str, Any]
) -> dict[str, str]:
    """An attribute such as `indices_dtype` follows its operand, so that nobody need write it."""
    found = {}
    for name, source in operands.items():
        attribute = f"{name}_dtype"
        if attribute in signature.attributes and attribute not in row and source in tensors:
            usual = signature.input_dtype(name, find_dtype(row["dtype"]).name, signature.defaults(2))
            if DTYPES[usual].storage != tensors[source].dtype.storage:
                found[attribute] = tensors[source].dtype.name
    return found


def _number(text: str, dtype: DType) -> Array:
    value = float(text)
    if dtype.kind == "float":
        return np.asarray(dtype.round(np.asarray(value)))
    require(value.is_integer() and dtype.min <= value <= dtype.max, f"{text} is not a value of {dtype.name}")
    return np.asarray(int(value), dtype.storage)


def _as_stored(tensor: Tensor) -> Tensor:
    """Quantised codes pass from node to node as plain integers. Each node names the scales that it reads them with."""
    return tensor._replace(dtype=DTYPES[storage_name(tensor.dtype.storage)])


def _one_spelling(node: Node, case: Case, usual_dtype: str) -> Node:
    """Attributes as the node's own id has them."""
    operands = list(node.operands)
    while operands[-1:] == [ABSENT]:
        operands.pop()
    parts = (part.partition("=") for part in case.id.split(":")[3:-1])
    attrs = [(name, value) for name, _, value in parts if name not in case.inputs]
    if case.dtype != usual_dtype:
        attrs.append(("dtype", case.dtype))
    return Node(case.op, tuple(operands), tuple(attrs))
