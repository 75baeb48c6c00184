"""Gated activations."""

import openvino.opset15 as ops
from openvino import Node, Output

from acl_validate.backends.openvino.nodes import ints, real
from acl_validate.backends.openvino.table import builder

_IN_HALVES = {"split": ["gate_first", "up_first"]}


def _gate_and_up(gate: Node, up: Node | None, split: str) -> tuple[Node | Output, Node | Output]:
    if up is not None:
        return gate, up
    first, second = ops.split(gate, ints(-1), 2).outputs()
    return (first, second) if split == "gate_first" else (second, first)


@builder("swiglu", only=_IN_HALVES)
def swiglu(gate: Node, up: Node | None, split: str, alpha: float) -> Node:
    opened, linear = _gate_and_up(gate, up, split)
    return ops.multiply(ops.swish(opened, real(alpha)), linear)


@builder("geglu", only=_IN_HALVES)
def geglu(gate: Node, up: Node | None, split: str, approximate: str) -> Node:
    opened, linear = _gate_and_up(gate, up, split)
    return ops.multiply(ops.gelu(opened, "tanh" if approximate == "tanh" else "erf"), linear)
