"""One call in a graph, and the short form that ids give it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from acl_validate.core.errors import require

GRAPH = "graph"  # the operator whose cases are graphs
FED = tuple(f"x{number}" for number in range(12))
HELD = tuple(f"w{number}" for number in range(16))  # the constants of a model
ABSENT = "_"  # stands for an optional input that is left out

_RESULT = re.compile(r"t([0-9]{1,4})(?:_([0-9]{1,3}))?")
_NUMBER = re.compile(r"-?(inf|[0-9]{1,25}(\.[0-9]{1,25})?(e-?[0-9]{1,3})?)")


class Node(NamedTuple):
    """Each operand is an input of the graph, an earlier node's result, a number, or ABSENT."""

    op: str
    operands: tuple[str, ...]
    attrs: tuple[tuple[str, str], ...] = ()


def result_name(node: int, output: int = 0) -> str:
    """`t3` is the first output of node 3, and `t3_1` its second."""
    return f"t{node}_{output}" if output else f"t{node}"


def source_of(operand: str) -> tuple[int, int] | None:
    """The node and the output that a result's name stands for."""
    found = _RESULT.fullmatch(operand)
    return None if found is None else (int(found[1]), int(found[2] or 0))


def is_number(operand: str) -> bool:
    return _NUMBER.fullmatch(operand) is not None


def number_text(number: float) -> str:
    return repr(number).replace("e+", "e").removesuffix(".0")


def short_form(nodes: Sequence[Node]) -> str:
    """As `conv..x0,w0..pads=1x1+relu..t0`, in the characters that an id may have."""
    parts = ((node.op, ",".join(node.operands) or ABSENT, *map("=".join, node.attrs)) for node in nodes)
    return "+".join("..".join(part).replace("e+", "e") for part in parts)


def from_short_form(text: str) -> list[Node]:
    nodes = []
    for item in text.split("+"):
        op, _, rest = item.strip().partition("..")
        operands, *settings = rest.split("..")
        require(
            operands and all("=" in setting for setting in settings), f"{item!r:.80} is not OP..OPERANDS..NAME=VALUE"
        )
        attrs = tuple((name, value) for name, _, value in (setting.partition("=") for setting in settings))
        nodes.append(Node(op, () if operands == ABSENT else tuple(operands.split(",")), attrs))
    return nodes
