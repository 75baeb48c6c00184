"""A graph as people write it: `y = conv(x0, w0, pads=1); relu(y + x1)`. The text is parsed, and never run."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from acl_validate.core.errors import InvalidCase, require, unknown
from acl_validate.core.text_files import plain
from acl_validate.signatures.nodes.node import ABSENT, FED, HELD, Node, from_short_form, number_text, result_name
from acl_validate.signatures.registry import find_signature

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow", ast.MatMult: "matmul"}
_SHORT_FORM = re.compile(r"[a-z][a-z0-9_]*\.\..*")
_STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("\u2018\u2019\u201c\u201d", "'"))


def read_nodes(text: str) -> list[Node]:
    """From that notation, or from the short form of an id."""
    text = plain(text).translate(_STRAIGHT_QUOTES).strip()
    if _SHORT_FORM.fullmatch(text):
        return from_short_form(text)
    reader = _Reader()
    try:
        for statement in ast.parse("\n".join(line.strip() for line in text.splitlines())).body:
            reader.read(statement)
    except SyntaxError as error:
        raise InvalidCase(f"{text!r:.80} is not a graph such as 'relu(conv(x0, w0, pads=1))': {error.msg}") from None
    except (RecursionError, MemoryError):
        raise InvalidCase("the graph is nested too deeply") from None
    require(reader.nodes, "the graph has no operator")
    return reader.nodes


def lines_of(nodes: Sequence[Node]) -> list[str]:
    """A line for each node, in the notation."""
    lines = []
    for position, node in enumerate(nodes):
        operands = ["None" if operand == ABSENT else operand for operand in node.operands]
        settings = [
            f"{name}={value if re.fullmatch(r'-?[0-9.]+', value) else repr(value)}" for name, value in node.attrs
        ]
        lines.append(f"{result_name(position)} = {node.op}({', '.join((*operands, *settings))})")
    return lines


class _Reader:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._names = {name: name for name in (*FED, *HELD)}

    def read(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(value):
                self._operand(value)
            case ast.Assign([ast.Name(name)], value):
                self._names[name] = self._operand(value)
            case ast.Assign([ast.Tuple(targets)], ast.Call() as call):
                self._operand(call)
                for output, target in enumerate(targets):
                    self._names[ast.unparse(target)] = result_name(len(self.nodes) - 1, output)
            case _:
                raise InvalidCase(f"`{ast.unparse(statement):.80}` is neither a call nor an assignment")

    def _operand(self, item: ast.expr) -> str:
        match item:
            case ast.Name(name):
                if name not in self._names:
                    hint = "; inputs are called x0, x1, ... and constants w0, w1, ..."
                    raise InvalidCase(f"the graph uses {name!r}, which it has not defined{hint}")
                return self._names[name]
            case ast.Constant(None):
                return ABSENT
            case ast.Constant(int() | float() as number):
                return number_text(number + 0)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return number_text(-number)
            case ast.UnaryOp(ast.USub(), operand):
                return self._add(Node("neg", (self._operand(operand),)))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._add(Node(_OPERATORS[type(operator)], (self._operand(left), self._operand(right))))
            case ast.Call(ast.Name(op), arguments, keywords):
                return self._call(op, arguments, keywords)
        raise InvalidCase(f"`{ast.unparse(item):.80}` is not an operator's call, a name or a number")

    def _call(self, op: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> str:
        signature = find_signature(op)
        require(
            len(arguments) <= len(signature.inputs), f"{op} takes only {', '.join(signature.inputs) or 'attributes'}"
        )
        operands = dict(zip(signature.inputs, map(self._operand, arguments)))
        attrs = {}
        for keyword in keywords:
            name = str(keyword.arg)
            require(name not in operands, f"{op} is given {name} twice")
            if name in signature.inputs:
                operands[name] = self._operand(keyword.value)
            elif name in signature.all_attributes or name == "dtype":
                attrs[name] = _setting(keyword.value)
            else:
                raise InvalidCase(f"{op}: {unknown('argument', name, (*signature.inputs, *signature.attributes))}")
        in_order = tuple(operands.get(name, ABSENT) for name in signature.inputs)
        return self._add(Node(signature.name, in_order, tuple(attrs.items())))

    def _add(self, node: Node) -> str:
        self.nodes.append(node)
        return result_name(len(self.nodes) - 1)


def _setting(item: ast.expr) -> str:
    """An attribute's value as text, which every kind of attribute reads. A word needs no quotes."""
    value: Any = item.value if isinstance(item, ast.Constant) else ast.unparse(item)
    return str(value)
