"""Exporting a module, and walking through its program."""

import operator
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from acl_validate.backends.tensors import first_line, to_array
from acl_validate.core.binding import call_by_name
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import UsageError
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located
from acl_validate.importers.layers.calls import Calls, Compute, rounded
from acl_validate.importers.layers.coverage import CONSTANT, NO_RESULT, RANDOM
from acl_validate.importers.layers.layer import need
from acl_validate.importers.layers.rules import NO_RULE, Found, applied
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.torch.nodes import Node, rules

# These take only the shape and type of their first argument.
_OF_SHAPES = ("empty_like", "full_like", "ones_like", "zeros_like", "new_empty", "new_full", "new_ones", "new_zeros")


def steps_of_module(module: Any, inputs: Any, limits: Limits = DEFAULT_LIMITS) -> Iterator[Step]:
    """A step for each operator that the module runs on those inputs: a tensor, a tuple of arguments, or a dict of them.

    It is exported at once. Only the tensors that later nodes read are held, and the module is left as it was.
    """
    program, args, kwargs = export(module, inputs)
    return Walk(limits).steps(program.graph_module, arguments_of(program, args, kwargs))


def export(module: Any, inputs: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The module's program, and the arguments that the inputs stand for."""
    if not isinstance(module, torch.nn.Module):
        raise UsageError(f"expected a torch.nn.Module, not a {type(module).__name__}")
    positional = () if isinstance(inputs, Mapping) else tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,)
    args, kwargs = pytree.tree_map_only(np.ndarray, torch.tensor, (positional, dict(inputs) if not positional else {}))
    return _exported(module, args, kwargs), args, kwargs


def _exported(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Without operators that work in place. Those that we have no rule for are broken down as far as torch can."""
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.export.export(module, args, kwargs)
            table = torch.export.default_decompositions()
            for target in [target for target in table if type_of(target) in rules()]:
                del table[target]
            return program.run_decompositions(table)
    except Exception as error:  # the module's own code runs here, and may raise anything
        problem = f"{type(error).__name__}: {first_line(error)}"
        raise UsageError(f"torch.export cannot trace {type(module).__name__} on these inputs ({problem})") from error


def arguments_of(program: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """Those of the program's graph: the module's own tensors, which are constants, and the user's inputs."""
    given, held = iter(pytree.tree_leaves((args, kwargs))), {**program.state_dict, **program.constants}
    return [
        _ours(next(given), constant=False) if spec.target is None else _ours(held[spec.target], constant=True)
        for spec in program.graph_signature.input_specs
    ]


def type_of(target: Any) -> str:
    name = target.name() if hasattr(target, "name") and callable(target.name) else getattr(target, "__name__", target)
    return str(name).removeprefix("aten::").partition(".")[0]


def _dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


@dataclass(frozen=True)
class _Foreign:
    """A tensor of a type that we lack, such as a complex one."""

    tensor: Any
    constant: bool


def _ours(item: Any, *, constant: bool) -> Any:
    def value(tensor: Any) -> Value | _Foreign:
        if _dtype_of(tensor) not in DTYPES or tensor.layout != torch.strided:
            return _Foreign(tensor, constant)
        return Value(_dtype_of(tensor), tuple(tensor.shape), to_array(tensor), constant)

    return pytree.tree_map_only(torch.Tensor, value, item)


def theirs_of(item: Any) -> Any:
    if isinstance(item, Value):
        array = np.array(item.data, order="C")
        return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, item.dtype))
    if isinstance(item, torch.device):
        return torch.device("cpu")
    return item.tensor if isinstance(item, _Foreign) else item


@dataclass(frozen=True)
class Walk:
    limits: Limits
    compute: Compute = rounded

    def steps(self, module: Any, arguments: Sequence[Any]) -> Iterator[Step]:
        nodes = list(module.graph.nodes)
        live = dict(zip((node for node in nodes if node.op == "placeholder"), arguments))
        last_reader = {read: node for node in nodes for read in (node, *node.all_input_nodes)}
        for node in nodes:
            if node.op == "get_attr":
                live[node] = operator.attrgetter(node.target)(module)
            elif node.op == "call_function":
                args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), live.__getitem__)
                if is_bookkeeping(node):
                    live[node] = _bookkeeping(node, args, kwargs)
                else:
                    with located(f"node {name_of(node)}"):
                        step, live[node] = self.step(node, args, kwargs)
                    yield step
            for read in (node, *node.all_input_nodes):
                if last_reader[read] is node:
                    live.pop(read, None)

    def step(self, node: Any, args: Any, kwargs: Any) -> tuple[Step, Any]:
        """The step, and the node's result as later nodes take it."""
        kind, leaves = type_of(node.target), pytree.tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, Value | _Foreign)]
        declared = pytree.tree_leaves(node.meta.get("val"))
        inputs = [tensor if isinstance(tensor, Value) else None for tensor in tensors]
        step = Step(name_of(node), kind, node, inputs, [None] * len(declared))
        is_random = _is_random(node, args, kwargs)
        is_constant = not is_random and (kind in _OF_SHAPES or all(tensor.constant for tensor in tensors))
        calls = Calls(self.compute, self.limits)

        def rule() -> Found:
            need(not is_constant, CONSTANT)
            need(not is_random, RANDOM)
            need(kind in rules(), NO_RULE)
            dtypes = [_dtype_of(tensor) for tensor in declared if isinstance(tensor, torch.Tensor)]
            need(None not in inputs and set(dtypes) <= DTYPES.keys(), "it works in a type that no operator has")
            return call_by_name(rules()[kind], _by_name(node.target, args, kwargs), Node(kind, dtypes, calls))

        step = applied(step, calls, rule, "torch")
        if step.outputs[0] is None or not _are_as_declared(step.outputs, declared):
            reason = step.reason if step.outputs[0] is None else "no operator has this form of it"
            return _by_torch(replace(step, calls=(), reason=reason), args, kwargs)
        if any(value is None and _is_read(node, position) for position, value in enumerate(step.outputs)):
            _, theirs = _by_torch(step, args, kwargs)  # a further output, such as a norm's statistics
            return step, [ours or other for ours, other in zip(step.outputs, theirs)]
        return step, step.outputs[0] if isinstance(node.meta["val"], torch.Tensor) else step.outputs


def _by_torch(step: Step, args: Any, kwargs: Any) -> tuple[Step, Any]:
    """torch's own result, which is fit to go on with. A random one is the same in every walk."""
    args, kwargs = pytree.tree_map(theirs_of, (args, kwargs))
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            result = _ours(step.source.target(*args, **kwargs), constant=step.reason == CONSTANT)
    except (RuntimeError, IndexError) as error:
        raise UsageError(f"these inputs are not valid for it: {first_line(error)}") from None
    outputs = [leaf if isinstance(leaf, Value) else None for leaf in pytree.tree_leaves(result)]
    if step.reason != CONSTANT and all(value and 0 in value.shape for value in outputs):
        return replace(step, outputs=outputs, reason=NO_RESULT), result
    return replace(step, outputs=outputs, stand_in=step.reason != CONSTANT), result


def is_bookkeeping(node: Any) -> bool:
    """Picking one of several results, arithmetic on sizes, and assertions."""
    declared = pytree.tree_leaves(node.meta.get("val"))
    return node.target is operator.getitem or not any(isinstance(item, torch.Tensor) for item in declared)


def _bookkeeping(node: Any, args: Any, kwargs: Any) -> Any:
    if node.target is operator.getitem:
        return args[0][args[1]]
    if not node.users:
        return None
    args, kwargs = pytree.tree_map(theirs_of, (args, kwargs))
    return node.target(*args, **kwargs)


def _by_name(target: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    formals = target._schema.arguments
    named = {formal.name: formal.default_value for formal in formals} | dict(zip((f.name for f in formals), args))
    return {"x" if name in ("self", "input") else name: value for name, value in {**named, **kwargs}.items()}


def _is_random(node: Any, args: Any, kwargs: Any) -> bool:
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    named = _by_name(node.target, args, kwargs)
    return named.get("train") is not False and named.get("dropout_p", True) != 0


def _are_as_declared(outputs: Sequence[Value | None], declared: Sequence[Any]) -> bool:
    """A size that depends on the data is not a number in the program."""

    def fits(value: Value, tensor: Any) -> bool:
        sizes = (not isinstance(size, int) or size == ours for ours, size in zip(value.shape, tensor.shape))
        return (value.dtype, value.rank) == (_dtype_of(tensor), tensor.ndim) and all(sizes)

    return all(value is None or fits(value, tensor) for value, tensor in zip(outputs, declared))


def _is_read(node: Any, position: int) -> bool:
    return any(user.target is operator.getitem and user.args[1] == position and user.users for user in node.users)


def name_of(node: Any) -> str:
    """The submodule that it is in, and its name in the program."""
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values() if path]
    return "/".join((*paths[-1:], node.name))
