"""A torch module with its inputs, as `blame` sees it. It runs in this process, on a backend from `torch_backend`."""

import copy
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind
from torch.utils import _pytree as pytree

from acl_validate.backends.tensors import to_array
from acl_validate.backends.torch.generic import TorchBackend
from acl_validate.core.errors import Unsupported, describe
from acl_validate.core.limits import Limits
from acl_validate.core.shapes import shape_text
from acl_validate.core.text_files import located
from acl_validate.diagnosis.blame.network import Compute, Cut, Evaluated, Held, Node
from acl_validate.importers.layers.held import evaluated, held_of, value_of
from acl_validate.importers.layers.values import Value
from acl_validate.importers.torch.module import (
    Walk,
    arguments_of,
    export,
    is_bookkeeping,
    name_of,
    theirs_of,
    type_of,
)
from acl_validate.runner.targets import Reply


class TorchNetwork:
    def __init__(self, module: Any, inputs: Any, backend: TorchBackend, limits: Limits) -> None:
        self._module, self._backend, self._limits = module, backend, limits
        program, args, kwargs = export(module, inputs)
        self._arguments = args, kwargs
        graph = program.graph_module.graph
        placeholders = (node.name for node in graph.nodes if node.op == "placeholder")
        self._given = dict(zip(placeholders, arguments_of(program, args, kwargs)))
        self._sources = [node for node in graph.nodes if node.op == "call_function" and not is_bookkeeping(node)]
        self.nodes: Sequence[Node] = [
            Node(name_of(node), type_of(node.target), _reads(node), list(filter(None, _results(node))))
            for node in self._sources
        ]
        returned = zip(graph.output_node().args[0], program.graph_signature.output_specs)
        self._returned = [getattr(node, "name", "") for node, spec in returned if spec.kind == OutputKind.USER_OUTPUT]
        self.outputs: Sequence[str] = list(filter(None, self._returned))

    def given(self, name: str) -> Held | None:
        value = self._given.get(name)
        return held_of(value) if isinstance(value, Value) else None

    def evaluate(self, position: int, inputs: Mapping[str, Held], compute: Compute) -> Evaluated:
        node = self._sources[position]
        args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), lambda read: value_of(inputs[read.name]))
        with located(f"node {name_of(node)}"):
            step, _ = Walk(self._limits, compute).step(node, args, kwargs)
        return evaluated(_results(node), [step])

    def run_whole(self, outputs: Mapping[str, Held]) -> Reply:
        leaves, layout = pytree.tree_flatten(self._arguments)
        places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]
        wanted = [self._returned.index(name) for name in outputs]
        module = copy.deepcopy(self._module).to(self._backend.device)  # a call may change its buffers

        def whole(*tensors: torch.Tensor) -> list[torch.Tensor]:
            given = dict(zip(places, tensors))
            args, kwargs = pytree.tree_unflatten([given.get(place, leaf) for place, leaf in enumerate(leaves)], layout)
            returned = pytree.tree_leaves(module(*args, **kwargs))
            return [returned[place] for place in wanted]

        return self._call(whole, [leaves[place].clone() for place in places], outputs)

    def run(self, cut: Cut) -> Reply:
        graph = torch.fx.Graph()
        copies = {name: graph.placeholder(name) for name in cut.inputs}
        for source in (self._sources[position] for position in cut.nodes):
            copies[source.name] = graph.node_copy(source, lambda read: copies[read.name])
            if "device" in source.kwargs:
                copies[source.name].update_kwarg("device", self._backend.device)
            for picker in _pickers(source):
                copies[picker.name] = graph.node_copy(picker, lambda read: copies[read.name])
        graph.output([copies[name] for name in cut.ends])
        tensors = [theirs_of(value_of(held)) for held in cut.inputs.values()]
        return self._call(torch.fx.GraphModule({}, graph), tensors, cut.ends)

    def _call(self, function: Callable[..., Any], tensors: Sequence[Any], wanted: Mapping[str, Held]) -> Reply:
        try:
            on_device = [tensor.to(self._backend.device) for tensor in tensors]
            outputs = list(map(to_array, self._backend.call(function, on_device, function)))
        except Unsupported as refusal:
            return Reply(status="unsupported", message=str(refusal))
        except Exception as error:
            return Reply(status="error", message=describe(error))
        got = ", ".join(f"{array.dtype.name} {shape_text(array.shape)}" for array in outputs)
        right = ", ".join(f"{held.dtype} {shape_text(held.data.shape)}" for held in wanted.values())
        return Reply(outputs) if got == right else Reply((), "fail", f"got {got}, expected {right}", "shape")


def _reads(node: Any) -> list[str]:
    return [read.name for read in node.all_input_nodes]


def _pickers(node: Any) -> list[Any]:
    return [user for user in node.users if user.target is operator.getitem]


def _results(node: Any) -> list[str]:
    """Each of several results has the name of the node that picks it, or none if nothing reads it."""
    if isinstance(node.meta["val"], torch.Tensor):
        return [node.name]
    picked = {picker.args[1]: picker.name for picker in _pickers(node) if picker.users}
    return [picked.get(position, "") for position in range(len(node.meta["val"]))]
