"""An entry's `when`: a condition on the case, in Python's notation. It is interpreted, and can reach only the case."""

import ast
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes, InvalidExpression

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.shapes import LAYOUTS
from acl_validate.core.text_files import plain
from acl_validate.signatures.attributes import Choice
from acl_validate.signatures.nodes.signature import is_graph
from acl_validate.signatures.nodes.wiring import wiring_of
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import Signature

_LONGEST = 2000
_STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("\u2018\u2019\u201c\u201d", "'"))
_COMMON_NAMES = ("op", "dtype", "layout", "data", "out")
_GRAPH_NAMES = ("ops", "edges")
_NOTATION = (
    *(ast.Constant, ast.Name, ast.List, ast.Tuple, ast.Subscript, ast.Slice, ast.Call, ast.expr_context),
    *(ast.BoolOp, ast.boolop, ast.Compare, ast.cmpop, ast.IfExp, ast.UnaryOp, ast.Not, ast.USub, ast.UAdd),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
    *(ast.ListComp, ast.GeneratorExp, ast.comprehension),
)
# What a sound condition can meet in a case that it was not written for, as `bias[0]` does where there is no bias.
_NO_ANSWER = (TypeError, ValueError, LookupError, ArithmeticError, RecursionError, InvalidExpression)


def _times(a: float, b: float) -> float:
    """Numbers alone, within a float's range, so that no product fills the memory."""
    if not math.isfinite(math.fabs(a) * math.fabs(b)):
        return float(a) * float(b)
    return a * b


def _remainder(a: float, b: float) -> float:
    """Numbers alone: on text, % would format it to any width."""
    return divmod(a, b)[1]


def _prod(numbers: Iterable[float]) -> float:
    product: float = 1
    for number in numbers:
        product = _times(product, number)
    return product


def _zip(*sequences: Iterable[Any]) -> list[list[Any]]:
    return [list(items) for items in zip(*sequences)]


_FUNCTIONS = {"min": min, "max": max, "any": any, "all": all, "sum": sum, "len": len, "abs": abs}
_FUNCTIONS |= {"prod": _prod, "zip": _zip}
_OPERATORS = DEFAULT_OPERATORS | {ast.Mult: _times, ast.Mod: _remainder, ast.Pow: math.pow}


class _TuplesAsLists(ast.NodeTransformer):
    """With one kind of sequence, `kernel == [3, 3]` and `kernel == (3, 3)` mean the same."""

    def visit_Tuple(self, node: ast.Tuple) -> ast.List:
        return ast.List([self.visit(item) for item in node.elts], node.ctx)


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def _names_in(case: Case) -> dict[str, Any]:
    """What a condition's names stand for. An input or attribute that the case lacks is None."""
    signature = find_signature(case.op)
    names = dict.fromkeys((*signature.inputs, *signature.all_attributes)) | case.shapes | dict(case.attrs)
    names |= {"op": case.op, "dtype": case.dtype, "layout": case.layout, "data": case.data}
    names["out"] = case.outputs[0].shape if case.outputs else None
    names |= _structure(case) if is_graph(case.op) else {}
    return {name: _as_lists(value) for name, value in names.items()}


def _structure(graph: Case) -> dict[str, Any]:
    """`ops` has each node's operator, and `edges` such a text as "pad>conv" for each result that a node reads."""
    steps = wiring_of(graph).steps
    writers = {name: step.case.op for step in steps for name in step.results}
    reads = ((source, step.case.op) for step in steps for source in step.operands.values())
    edges = [f"{writers[source]}>{reader}" for source, reader in reads if source in writers]
    return {"ops": [step.case.op for step in steps], "edges": edges}


class Condition:
    def __init__(self, text: str) -> None:
        """`text` has been through `checked_condition`."""
        self._text = text
        self._tree = _TuplesAsLists().visit(_parse(text))
        # In an entry for several operators, a name may belong to only some.
        self._absent = dict.fromkeys(node.id for node in ast.walk(self._tree) if isinstance(node, ast.Name))
        self._evaluator = EvalWithCompoundTypes(_OPERATORS, dict(_FUNCTIONS))

    def holds(self, case: Case) -> bool:
        self._evaluator.names = self._absent | _names_in(case)
        try:
            return bool(self._evaluator.eval(self._text, self._tree))
        except _NO_ANSWER:
            return False


def checked_condition(text: Any, signatures: Sequence[Signature]) -> str:
    """The condition on one line."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError('it must be a condition in quotes, such as "bias is None and x[1] > 64"')
    text = " ".join(plain(text).translate(_STRAIGHT_QUOTES).split())
    if len(text) > _LONGEST:
        raise UsageError(f"it is longer than {_LONGEST} characters; write several entries")
    if "#" in text:
        raise UsageError("a comment belongs outside the quotes")
    tree = _parse(text)
    names = [*_COMMON_NAMES, *(name for item in signatures for name in (*item.inputs, *item.all_attributes))]
    names += _GRAPH_NAMES if any(is_graph(item.name) for item in signatures) else ()
    try:
        _check_node(tree, names)
    except RecursionError:
        raise UsageError("it is nested too deeply") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            _check_words(node, signatures)
    return text


def _parse(text: str) -> ast.expr:
    try:
        return ast.parse(text, mode="eval").body
    except SyntaxError as error:
        raise UsageError(f"{text!r} is not a condition in Python's notation: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise UsageError(f"{text!r:.80} is not a condition that can be read") from None


def _check_node(node: ast.expr, names: Sequence[str]) -> None:
    """Refuse notation, functions and names that a condition does not have."""
    if not all(isinstance(part, _NOTATION) for part in (node, *_own_parts(node))):
        raise UsageError(f"`{ast.unparse(node)}` uses notation that a condition does not have")
    inner = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
    if isinstance(node, ast.Name) and node.id not in names:
        raise UsageError(unknown("name", node.id, names))
    if isinstance(node, ast.Call):
        if not isinstance(node.func, ast.Name) or node.func.id not in _FUNCTIONS:
            raise UsageError(unknown("function", ast.unparse(node.func), _FUNCTIONS))
        inner = node.args
    if isinstance(node, ast.ListComp | ast.GeneratorExp):
        for loop in node.generators:
            _check_node(loop.iter, names)
            names = [*names, *_loop_variables(loop.target)]
            inner += loop.ifs
    for part in inner:
        _check_node(part, names)


def _own_parts(node: ast.expr) -> list[ast.AST]:
    """Its operators, keywords and loops."""
    return [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.expr)]


def _loop_variables(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from _loop_variables(item)
    else:
        raise UsageError(f"`{ast.unparse(target)}` cannot be the variable of a loop")


def _check_words(comparison: ast.Compare, signatures: Sequence[Signature]) -> None:
    """A misspelt word, as in `rounding != "flor"`, would silently widen the entry or empty it."""
    if not isinstance(comparison.left, ast.Name):
        return
    name, other = comparison.left.id, comparison.comparators[0]
    kinds = [signature.all_attributes.get(name) for signature in signatures]
    choices = [word for kind in kinds if isinstance(kind, Choice) for word in kind.values]
    common = {"op": [signature.name for signature in signatures], "dtype": list(DTYPES), "layout": list(LAYOUTS)}
    words = common.get(name, choices)
    for item in other.elts if isinstance(other, ast.List | ast.Tuple) else [other]:
        if words and isinstance(item, ast.Constant) and item.value is not None and item.value not in words:
            raise UsageError(unknown(name, item.value, words))
