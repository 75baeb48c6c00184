"""A graph of our operators as one OpenVINO model."""

from typing import TYPE_CHECKING, Any

from openvino import Output

from acl_validate.backends.current_call import constants
from acl_validate.backends.graphs import GraphKernel, Optimised, graph_in
from acl_validate.backends.openvino.model import infer, model_of, parameters_for
from acl_validate.backends.openvino.nodes import outputs_of
from acl_validate.backends.table import row_for
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.nodes.wiring import Step

if TYPE_CHECKING:
    from acl_validate.backends.openvino.adapter import OpenVINO

# In a model, and in the plug-in's account of what it runs, these compute nothing.
_PLUMBING = {"Parameter", "Constant", "Result", "Input", "Const", "Output", "Reorder"}


class OpenVINOGraphKernel(GraphKernel):
    def __init__(self, backend: "OpenVINO") -> None:
        self._backend = backend

    def __call__(self, **arguments: Any) -> Optimised:
        wiring, feeds = graph_in(arguments)
        stored = {name: feeds.pop(name) for name in list(feeds) if name in constants()} | dict(wiring.numbers)
        model = model_of(lambda **given: wiring.run(given, self._add), parameters_for(feeds), stored)
        compiled = self._backend.load(model, feeds)
        before = [node.get_type_name() for node in model.get_ordered_ops()]
        after = [node.get_rt_info()["layerType"].astype(str) for node in compiled.get_runtime_model().get_ordered_ops()]
        before, after = ([kind for kind in kinds if kind not in _PLUMBING] for kinds in (before, after))
        # The plug-in has names of its own for every type of node, so only their count shows a rewrite.
        return Optimised(infer(compiled, feeds), after if len(before) == len(after) else before, after)

    def _add(self, step: Step, operands: dict[str, Any]) -> list[Output]:
        if (row := row_for(self._backend, step.case)) is None:
            raise Unsupported(f"OpenVINO has no form of the node {step.case.id}")
        available = {**step.case.attrs, **operands, "dtype": step.case.dtype}
        return outputs_of(row.function(**{name: available.get(name) for name in row.parameters}))
