"""Source code that gives a function, or any other value, in a script that has no acl_validate.

What a module that needs this package defines is copied, with the definitions that it uses in turn. Everything else is
imported, as it was.
"""

import ast
import copy
import inspect
import math
import symtable
import sys
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib.util import resolve_name
from types import FunctionType, MethodType, ModuleType
from typing import Any

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import thread_count
from acl_validate.core.errors import Unsupported, UsageError

_PACKAGE = "acl_validate"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Excerpt:
    """Ask for the `expression` of each value, and put `source()` before the code that uses them."""

    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._set_up = 0  # how many of the blocks lead up to the last statement that sets a runtime up
        self._values: dict[str, Any] = {}  # what each name of the script stands for
        self._copied: set[ast.stmt] = set()
        self._entered: set[ModuleType] = set()

    def source(self) -> str:
        """Imports go first, but not before the set-up, which may be meant to precede them."""
        set_up, rest = self._blocks[: self._set_up], self._blocks[self._set_up :]
        imports = sorted(block for block in rest if block.startswith(("import ", "from ")))
        text = ""
        for block in (*set_up, *imports, *(block for block in rest if block not in imports)):
            is_definition = block.startswith(("def ", "class ", "@"))
            text = f"{text.rstrip()}\n\n\n{block}\n\n\n" if is_definition else f"{text}{block}\n"
        return text.strip()

    def expression(self, value: Any) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str, bytes):
            return repr(value)
        if type(value) in (tuple, list):
            items = ", ".join(map(self.expression, value))
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if type(value) is dict:
            return "{" + ", ".join(f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items()) + "}"
        if isinstance(value, ModuleType):
            return self._import(value.__name__)
        if isinstance(value, partial):
            arguments = self.arguments(value.func, *value.args, **value.keywords)
            return f"{self._import('functools')}.partial({arguments})"
        if isinstance(value, MethodType):
            return f"{self.expression(value.__self__)}.{value.__name__}"
        return self._object(value)

    def arguments(self, /, *positional: Any, **named: Any) -> str:
        """What stands between the brackets of a call."""
        keywords = (f"{name}={self.expression(value)}" for name, value in named.items())
        return ", ".join((*map(self.expression, positional), *keywords))

    def _object(self, value: Any) -> str:
        home = sys.modules.get(getattr(value, "__module__", None) or type(value).__module__)
        name = getattr(value, "__name__", "")
        if home is not None and getattr(home, name, None) is value:
            if not _needs_us(home):
                return f"{self._import(home.__name__)}.{name}"
            self._global(home, name)
            return name
        if home is not None and isinstance(value, FunctionType):
            return self._inner_function(home, value)
        for module in filter(_is_users_backend, list(sys.modules.values())):
            for name, found in vars(module).items():
                if found is value:
                    self._global(module, name)
                    return name
        return self._from_repr(value)

    def _from_repr(self, value: Any) -> str:
        """For the likes of `torch.float32` and `numpy.dtype('int8')`."""
        package = type(value).__module__.partition(".")[0]
        text = repr(value).removeprefix("np.").removeprefix(f"{package}.")
        if package == _PACKAGE or not hasattr(sys.modules[package], text.partition("(")[0]):
            raise UsageError(f"a {type(value).__name__} that no variable of a module holds cannot be written as code")
        return f"{self._import(package)}.{text}"

    def _import(self, name: str) -> str:
        if name.partition(".")[0] == _PACKAGE:
            raise UsageError(f"the code uses the module {name} as a whole")
        self._add(f"import {name}")
        return name

    def _add(self, block: str) -> None:
        if block not in self._blocks and block != "import numpy as np":  # the script begins with that
            self._blocks.append(block)

    def _is_new(self, name: str, value: Any) -> bool:
        is_new = name not in self._values
        if self._values.setdefault(name, value) is not value:
            raise UsageError(f"the code uses the name `{name}` for two things")
        return is_new

    def _inner_function(self, module: ModuleType, function: FunctionType) -> str:
        """A lambda, or a function that another one made. The variables that it captured become globals."""
        node, captured = _definition_of(module, function), inspect.getclosurevars(function).nonlocals
        if isinstance(node, ast.Lambda):
            text = self._text(module, node, captured)
            return f"({text})"
        if self._is_new(node.name, function):
            self._add(self._text(module, node, {**captured, node.name: function}))
        return node.name

    def _global(self, module: ModuleType, name: str) -> None:
        self._enter(module)
        if name not in vars(module) or name.startswith("__") or not self._is_new(name, vars(module)[name]):
            return
        value = vars(module)[name]
        if isinstance(value, Backend):
            raise UsageError(f"the code uses the backend `{name}` itself")
        if value is Unsupported:
            return self._add(f"class {name}(Exception):\n    pass")
        if value is thread_count:
            return self._add(f"def {name}():\n    return {thread_count()}")
        for statement in _statements(module):
            if name in _bound_by(statement):
                self._bind(module, statement, name)

    def _bind(self, module: ModuleType, statement: ast.stmt, name: str) -> None:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return self._copy(module, statement)
        aliases = [alias for alias in statement.names if _name_of(alias) == name]
        if isinstance(statement, ast.Import):
            if _PACKAGE in (alias.name.partition(".")[0] for alias in aliases):
                raise UsageError(f"the code uses {_PACKAGE} itself")
            return self._add(ast.unparse(ast.Import(aliases)))
        origin = sys.modules[_absolute_name(module, statement)]
        if not _needs_us(origin):
            return self._add(ast.unparse(ast.ImportFrom(origin.__name__, aliases, 0)))
        value = self._values.pop(name)
        if isinstance(value, ModuleType):
            self._assign(name, value)
        elif aliases[0].name in {bound for found in _statements(origin) for bound in _bound_by(found)}:
            self._global(origin, aliases[0].name)
            if aliases[0].name != name:
                self._add(f"{name} = {aliases[0].name}")
        elif value is Unsupported:  # the package's top level finds its names on first use
            self._add(f"class {name}(Exception):\n    pass")
        else:
            self._assign(name, value)
        self._values[name] = value

    def _assign(self, name: str, value: Any) -> None:
        if (text := self.expression(value)) != name:
            self._add(f"{name} = {text}")

    def _enter(self, module: ModuleType) -> None:
        """Copy what the module does to set its runtime up. A bundled backend does that in its `__init__.py`."""
        if module in self._entered:
            return
        self._entered.add(module)
        if module.__name__.startswith(f"{_PACKAGE}.backends."):
            module = sys.modules[".".join(module.__name__.split(".")[:3])]
        elif not _is_users_backend(module):
            return
        for statement in filter(_is_an_effect, _statements(module)):
            if not any(_is_part_of_us(vars(module).get(name)) for name in _names_in(ast.unparse(statement))):
                self._copy(module, statement)
                self._set_up = len(self._blocks)

    def _copy(self, module: ModuleType, statement: ast.stmt) -> None:
        if statement not in self._copied:
            self._copied.add(statement)
            self._add(self._text(module, statement, {}))

    def _text(self, module: ModuleType, node: ast.AST, captured: Mapping[str, Any]) -> str:
        """The node's code, once all that it uses is in the script."""
        self._enter(module)
        text = ast.unparse(_bare(node, vars(module)))
        for name in _names_in(text):
            if name not in captured:
                self._global(module, name)
            elif self._is_new(name, captured[name]):
                del self._values[name]  # an inner function claims its own name
                self._assign(name, captured[name])
                self._values[name] = captured[name]
        return text


@cache
def _source(module: ModuleType) -> str:
    try:
        return inspect.getsource(module)
    except (OSError, TypeError):
        return ""


@cache
def _statements(module: ModuleType) -> list[ast.stmt]:
    return ast.parse(_source(module)).body


def _needs_us(module: ModuleType) -> bool:
    return module.__name__.partition(".")[0] == _PACKAGE or _is_users_backend(module)


def _is_users_backend(module: object) -> bool:
    """Whether it is a module from outside this package that holds something of ours."""
    if type(module) is not ModuleType or module.__name__.partition(".")[0] in (_PACKAGE, "__main__"):
        return False
    return any(map(_is_part_of_us, list(vars(module).values())))


def _is_part_of_us(value: object) -> bool:
    if type(value) is ModuleType:
        return value.__name__.partition(".")[0] == _PACKAGE
    owner = value if type(value) in (type, FunctionType) else type(value)
    return str(owner.__module__).partition(".")[0] == _PACKAGE


def _absolute_name(module: ModuleType, statement: ast.ImportFrom) -> str:
    return resolve_name("." * statement.level + (statement.module or ""), module.__package__)


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _bound_by(node: ast.AST) -> Iterator[str]:
    """The globals that a statement at the top level of a module gives a value."""
    if isinstance(node, _SCOPES):
        yield node.name
    elif isinstance(node, ast.alias):
        yield _name_of(node)
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def _is_an_effect(statement: ast.stmt) -> bool:
    """Such as `cv2.setNumThreads(1)` or `os.environ["DEVICE"] = "CPU"`."""
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Subscript | ast.Attribute) for target in statement.targets)
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _names_in(code: str) -> list[str]:
    """The globals that it reads."""
    names, tables = [], [symtable.symtable(code, "excerpt", "exec")]
    for table in tables:
        names += [item.get_name() for item in table.get_symbols() if item.is_referenced() and item.is_global()]
        tables += table.get_children()
    return sorted(set(names))


def _definition_of(module: ModuleType, function: FunctionType) -> ast.FunctionDef | ast.Lambda:
    """Of several that start on its line, the innermost that holds all of its code."""

    def starts_there(node: ast.FunctionDef | ast.Lambda) -> bool:
        first = getattr(node, "decorator_list", None) or [node]
        return first[0].lineno == function.__code__.co_firstlineno

    nodes = (node for statement in _statements(module) for node in ast.walk(statement))
    found = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda) and starts_there(node)]
    places = [(line, column) for line, _, column, _ in function.__code__.co_positions() if line and column]
    for node in reversed(found):  # the innermost first
        body = node.body if isinstance(node, ast.Lambda) else node
        start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
        if len(found) == 1 or all(start <= place <= end for place in places):
            return node
    raise UsageError(f"the source of {function.__qualname__} cannot be found")


def _bare(node: ast.AST, namespace: Mapping[str, Any]) -> ast.AST:
    """A copy without annotations, and without the decorators that register a function with us."""

    def registers(decorator: ast.expr) -> bool:
        root = next(part for part in ast.walk(decorator) if isinstance(part, ast.Name) and _leads(part, decorator))
        value = namespace.get(root.id)
        return _is_part_of_us(value.func if isinstance(value, partial) else value)

    node = copy.deepcopy(node)
    for part in ast.walk(node):
        if isinstance(part, ast.FunctionDef):
            part.returns = None
            part.decorator_list = [decorator for decorator in part.decorator_list if not registers(decorator)]
            if not part.decorator_list:  # a decorator may read them, as Triton's does
                for parameter in filter(lambda item: isinstance(item, ast.arg), ast.walk(part.args)):
                    parameter.annotation = None  # type: ignore[attr-defined]
        elif isinstance(part, ast.AnnAssign):
            part.annotation = ast.Name("object")
    return node


def _leads(name: ast.Name, expression: ast.expr) -> bool:
    return (name.lineno, name.col_offset) == (expression.lineno, expression.col_offset)
