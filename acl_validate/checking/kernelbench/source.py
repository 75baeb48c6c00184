"""The reference's file, run with other values in place of the whole numbers that set its sizes."""

import ast
import copy
import sys
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from acl_validate.core.errors import UsageError, describe

FUNCTIONS = ("get_inputs", "get_init_inputs")

_ARITHMETIC = (ast.BinOp, ast.Constant, ast.Add, ast.Sub, ast.Mult, ast.Pow, ast.LShift)


class Number(NamedTuple):
    """One at the top level or in `FUNCTIONS`. Equal ones that no variable names count as one."""

    name: str
    value: int


def parse(file: str) -> ast.Module:
    try:
        return ast.parse(Path(file).read_bytes(), file)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{file} is not valid Python: {describe(error)}") from None


class Source:
    def __init__(self, file: str) -> None:
        self.file, self._tree = file, parse(file)
        self.numbers = list(dict.fromkeys(number for _, number in _numbers_in(self._tree)))

    def run(self, values: Mapping[Number, int]) -> types.ModuleType:
        tree = copy.deepcopy(self._tree)
        changes = {node: values[number] for node, number in _numbers_in(tree) if number in values}
        module = sys.modules["checked_reference"] = types.ModuleType("checked_reference")
        module.__file__ = self.file
        if (folder := str(Path(self.file).resolve().parent)) not in sys.path:
            sys.path.append(folder)
        _Replacing(changes).visit(tree)
        try:
            exec(compile(tree, self.file, "exec"), vars(module))
        finally:
            del sys.modules[module.__name__]  # so that its classes are stored by value
        return module


class _Replacing(ast.NodeTransformer):
    def __init__(self, changes: Mapping[ast.AST, int]) -> None:
        self._changes = changes

    def visit(self, node: ast.AST) -> ast.AST:
        if node in self._changes:
            return ast.copy_location(ast.Constant(self._changes[node]), node)
        return self.generic_visit(node)


def _numbers_in(tree: ast.Module) -> Iterator[tuple[ast.AST, Number]]:
    for statement in tree.body:
        sets_sizes = isinstance(statement, ast.FunctionDef) and statement.name in FUNCTIONS
        if sets_sizes or isinstance(statement, ast.Assign | ast.AnnAssign):
            yield from _numbers_under(statement, None)


def _numbers_under(node: ast.AST, target: ast.AST | None) -> Iterator[tuple[ast.AST, Number]]:
    """`target` is what the node is assigned to."""
    if (value := _whole_number(node)) is not None:
        if value > 1:
            yield node, Number(target.id if isinstance(target, ast.Name) else f"n{value}", value)
    elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
        yield from _numbers_under(node.value, node.targets[0] if isinstance(node, ast.Assign) else node.target)
    elif isinstance(node, ast.Tuple) and isinstance(target, ast.Tuple) and len(node.elts) == len(target.elts):
        for part, its_target in zip(node.elts, target.elts):
            yield from _numbers_under(part, its_target)
    elif not (isinstance(node, ast.BinOp) and isinstance(target, ast.Name)):  # as in `hidden = 4 * width`
        for child in ast.iter_child_nodes(node):
            yield from _numbers_under(child, None)


def _whole_number(node: ast.AST) -> int | None:
    """Also one that is written as arithmetic, such as 2**15."""
    if not isinstance(node, ast.Constant | ast.BinOp):
        return None
    parts = list(ast.walk(node))
    if not all(isinstance(part, _ARITHMETIC) and type(getattr(part, "value", 0)) is int for part in parts):
        return None
    return int(eval(compile(ast.Expression(node), "<size>", "eval")))
