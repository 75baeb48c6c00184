"""The kernel for graphs, for any backend that can put its operators together."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from acl_validate.backends.backend import Backend
from acl_validate.signatures.nodes.node import GRAPH
from acl_validate.signatures.nodes.signature import SIGNATURE, is_graph, wired
from acl_validate.signatures.nodes.wiring import Wiring

_SETTINGS = ("nodes", "dtype", "types", "also")
_NARROW_FLOATS = ("float32", "float16", "bfloat16")  # optimisers seldom touch float64


class GraphKernel:
    """Has the parameters of the operator. A backend's own kind reads them with `graph_in`."""

    __signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in (*_SETTINGS, *SIGNATURE.inputs)]
    )


class Optimised(tuple[Any, ...]):
    """A graph's outputs, from a runtime that can show the types of its nodes `before` and `after` it optimises."""

    rewritten_as: list[str]  # empty if it runs the nodes that it was given

    def __new__(cls, outputs: Sequence[Any], before: Sequence[str], after: Sequence[str]) -> Self:
        optimised = super().__new__(cls, outputs)
        optimised.rewritten_as = [] if sorted(before) == sorted(after) else list(after)
        return optimised


def graph_in(arguments: Mapping[str, Any]) -> tuple[Wiring, dict[str, Any]]:
    """The graph that a call of the kernel stands for, and its inputs."""
    inputs = {name: arguments[name] for name in SIGNATURE.inputs if arguments.get(name) is not None}
    shapes = {name: tuple(array.shape) for name, array in inputs.items()}
    return wired(**{**arguments, **shapes}), inputs


def offer_graphs(
    backend: Backend, kernel: Callable[..., Any], dtypes: Sequence[str] = _NARROW_FLOATS, **options: Any
) -> None:
    """In those of the types that the backend can add in."""
    adds = {dtype for item in backend._kernels if item.declaration.op == "add" for dtype in item.declaration.dtypes}
    if adds.intersection(dtypes) and is_graph(GRAPH):
        backend.kernel(GRAPH, dtypes=[dtype for dtype in dtypes if dtype in adds], **options)(kernel)
