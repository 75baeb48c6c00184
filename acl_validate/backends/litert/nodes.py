"""The tensors and nodes of a model under construction. A node's results lead back to it, and so to the whole model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

BODY = 1  # the index of the subgraph with which a StableHLO operator combines two elements


@dataclass(frozen=True)
class Type:
    """A tensor's element type. A quantised one has a scale, or one for each index along `axis`."""

    storage: np.dtype[Any]
    scale: float | tuple[float, ...] | None = None
    zero_point: int | tuple[int, ...] = 0
    axis: int = 0


@dataclass(eq=False)
class Tensor:
    """The result of a node, or else an operand with `data`.

    A constant is stored in the model, as a converter stores weights and shapes. A variable is a recurrent operator's
    state, which the operator updates in place. Other operands are fed.
    """

    type: Type
    shape: Shape = ()
    data: Array | None = None
    constant: bool = False
    variable: bool = False
    source: "Node | None" = None

    @property
    def values(self) -> Array:
        if self.data is None:
            raise Unsupported("LiteRT takes this operand in another form, which no node of the graph gives")
        return self.data

    def holding(self, values: Array, kind: Type | None = None) -> "Tensor":
        """Other values in this operand's place, fed or constant as it is."""
        return replace(self, type=kind or self.type, shape=values.shape, data=values)

    def retyped(self, kind: Type) -> "Tensor":
        return self if kind == self.type else self.holding(self.values, kind)

    def as_variable(self) -> "Tensor":
        return Tensor(self.type, self.shape, self.values, variable=True)


@dataclass(eq=False)
class Node:
    operator: str
    inputs: Sequence[Tensor | None]
    settings: Any
    body: Sequence[str] | None
    outputs: list[Tensor] = field(default_factory=list)


class Decoded(NamedTuple):
    """Results that LiteRT gives in another form than ours. `decode` takes their arrays, and gives a tuple of ours."""

    tensors: Sequence[Tensor]
    decode: Callable[..., Any]


def node(
    operator: str,
    inputs: Sequence[Tensor | None],
    outputs: Type | Sequence[Type],
    settings: Any = None,
    *,
    body: Sequence[str] | None = None,
) -> Any:
    """The result of a built-in operator, or a tuple of them for a list of `outputs`.

    `body` makes the subgraph `BODY`: one operator of two elements, or no operator, which takes the second.
    """
    added = Node(operator, inputs, settings, body)
    added.outputs = [Tensor(kind, source=added) for kind in ([outputs] if isinstance(outputs, Type) else outputs)]
    return added.outputs[0] if isinstance(outputs, Type) else tuple(added.outputs)


def constant(values: Any, dtype: Any = np.int32) -> Tensor:
    array = np.asarray(values, dtype)
    return Tensor(plain(array.dtype), array.shape, array, constant=True)


def plain(storage: Any) -> Type:
    return Type(np.dtype(storage))


def options(table: str, **fields: Any) -> Any:
    """The schema's `<table>Options`."""
    return getattr(schema, f"{table}OptionsT")(**fields)


def type_code(storage: Any) -> int:
    return getattr(schema.TensorType, np.dtype(storage).name.upper())
