"""A graph of our operators as one function of torch tensors."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from acl_validate.backends.graphs import GraphKernel, graph_in
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.nodes.wiring import Step

if TYPE_CHECKING:
    from acl_validate.backends.torch.generic import TorchBackend


class TorchGraphKernel(GraphKernel):
    def __init__(self, backend: "TorchBackend") -> None:
        self._backend = backend

    def __call__(self, **arguments: Any) -> tuple[Tensor, ...]:
        wiring, inputs = graph_in(arguments)
        numbers = {name: self._tensor(number) for name, number in wiring.numbers.items()}
        # The steps are looked up here, so that a compiler meets nothing but calls of torch.
        plan = [(self._function(step), dict(step.operands), step.results) for step in wiring.steps]
        names, outputs = list(inputs), list(wiring.outputs)

        def graph(*tensors: Tensor) -> tuple[Tensor, ...]:
            values = {**numbers, **dict(zip(names, tensors))}
            for function, operands, results in plan:
                found = function(**{role: values[source] for role, source in operands.items()})
                for name, result in zip(results, found if isinstance(found, (tuple, list)) else [found]):
                    values[name] = result.int_repr() if result.is_quantized else result
            return tuple(values[name] for name in outputs)

        identity = tuple(arguments[name] for name in ("nodes", "dtype", "types", "also"))
        return tuple(self._backend.call(graph, list(inputs.values()), identity))

    def _tensor(self, number: Array) -> Tensor:
        return torch.tensor(number.item(), dtype=getattr(torch, number.dtype.name), device=self._backend.device)

    def _function(self, step: Step) -> Any:
        if (found := self._backend.function_for(step.case)) is None:
            raise Unsupported(f"torch has no function for the node {step.case.id}")
        return found[0]
