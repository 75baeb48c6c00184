"""Several operators as one case. `nodes` holds the calls, which read inputs x0, x1, ... and constants w0, w1, ..."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from acl_validate.core.dtypes import find_dtype
from acl_validate.core.errors import require
from acl_validate.signatures.attributes import Attribute
from acl_validate.signatures.nodes.node import FED, GRAPH, HELD, short_form
from acl_validate.signatures.nodes.wiring import Wiring, types_in, wire
from acl_validate.signatures.registry import define, find_signature, has_given_way
from acl_validate.signatures.signature import Input, Output, Signature


@dataclass(frozen=True, eq=False)
class Nodes(Attribute):
    """Text, or a list of its lines. It is read once the shapes are known."""

    def parse(self, value: Any, axes: int) -> str:
        return "\n".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclass(frozen=True, eq=False)
class Names(Attribute):
    def parse(self, value: Any, axes: int) -> str:
        return ",".join(sorted(set(re.findall(r"\w+", str(value).lower())))) or "none"


@dataclass(frozen=True, eq=False)
class Types(Attribute):
    """The inputs that do not have the case's dtype: a mapping, or text such as `x1=int32,w0=int8`."""

    def parse(self, value: Any, axes: int) -> str:
        if not isinstance(value, Mapping):
            value = types_in(re.sub(r"\s", "", str(value)) or "none")
        types = {name: find_dtype(dtype) for name, dtype in value.items()}
        require(all(dtype.kind != "quantized" for dtype in types.values()), "give codes their plain integer type")
        return ",".join(f"{name}={dtype.name}" for name, dtype in sorted(types.items())) or "none"


def wired(nodes: str, dtype: str, types: str, also: str, **shapes: Any) -> Wiring:
    given = tuple((name, shapes[name]) for name in (*FED, *HELD) if shapes.get(name) is not None)
    return wire(nodes, given, dtype, types, also)


def _outputs(**arguments: Any) -> list[Output]:
    wiring = wired(**arguments)
    return [Output(wiring.tensors[name].shape, wiring.tensors[name].dtype.name) for name in wiring.outputs]


def _work(**arguments: Any) -> float:
    """The derived bound runs the reference again and again, which is most of a graph's cost."""
    return 4 * sum(find_signature(step.case.op).cost(step.case) for step in wired(**arguments).steps)


def _input(name: str) -> Input:
    def its_dtype(types: str, dtype: str) -> str:
        return types_in(types).get(name, dtype)

    return Input(name, optional=True, constant=name in HELD, dtype=its_dtype)


SIGNATURE = define(
    Signature(
        GRAPH,
        [_input(name) for name in (*FED, *HELD)],
        {"nodes": Nodes(), "types": Types("none"), "also": Names("none")},
        output=_outputs,
        resolve=lambda **arguments: {"nodes": short_form(wired(**arguments).nodes)},
        work=_work,
    )
)


def is_graph(op: str) -> bool:
    """A user's own operator may have taken the name."""
    return op == GRAPH and not has_given_way(op)
