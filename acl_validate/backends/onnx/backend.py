"""A kernel for each builder, run by the user's `load`."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import constants
from acl_validate.backends.onnx import Load, schemas
from acl_validate.backends.onnx.graph import Graph, Model
from acl_validate.backends.onnx.graphs import offer_onnx_graphs
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.backends.onnx.table import Builder, Table
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, SMALL_FLOATS, Array, find_dtype
from acl_validate.core.errors import UsageError
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import find_signature

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt


def standard_backend(name: str, load: Load, version: str | None, opset: int, dtypes: Any) -> "OnnxBackend":
    """What `onnx_backend` gives, once onnx is known to be installed."""
    if not callable(load):
        raise UsageError(f"backend {name!r}: `load` must be a function that takes a model's bytes, not {load!r:.80}")
    newest = onnx.defs.onnx_opset_version()
    if type(opset) is not int or not schemas.OLDEST_OPSET <= opset <= newest:
        raise UsageError(f"backend {name!r}: `opset` must be from {schemas.OLDEST_OPSET} to {newest}, not {opset!r}")
    backend, wanted = OnnxBackend(name, load, version=version, opset=opset), _wanted_dtypes(name, dtypes)
    for builder in STANDARD.builders():
        backend.offer(builder, wanted)
    offer_onnx_graphs(backend)
    return backend


def _wanted_dtypes(name: str, dtypes: Any) -> list[str]:
    if dtypes is None:
        return [dtype for dtype in DTYPES if dtype not in SMALL_FLOATS]
    listed = list(dtypes) if isinstance(dtypes, Iterable) and not isinstance(dtypes, str) else [dtypes]
    if not listed:
        raise UsageError(f"backend {name!r}: `dtypes` must not be empty")
    try:
        return [find_dtype(dtype).name for dtype in listed]
    except UsageError as error:
        raise UsageError(f"backend {name!r}: {error}") from None


class OnnxBackend(Backend):
    """A backend whose kernels are ONNX models."""

    def __init__(self, name: str, load: Load, *, version: str | None, opset: int) -> None:
        super().__init__(name, version=version)
        self.load, self.opset = load, opset
        self.feeds_constants, self.run_onnx = False, self._run_whole
        self.optimise: Callable[[bytes], bytes] | None = None  # gives a model as the runtime has rewritten it
        self.settings |= {"opset": str(opset), "weights": "initializers"}

    def feed_constants(self) -> None:
        """Give the runtime models without initializers: weights, scales and shapes are all inputs.

        The cases stay the same, so that `diff` can set the two ways side by side.
        """
        self.feeds_constants = True
        self.settings["weights"] = "inputs"

    def offer(self, builder: Builder, wanted: Sequence[str] = tuple(DTYPES)) -> None:
        """Add the builder's kernel, in those of the wanted types that the operator set has."""
        dtypes = [dtype for dtype in builder.dtypes_in(self.opset) if dtype in wanted]
        only = dict(builder.options.get("only", {}))
        if "to" in only:
            only["to"] = [dtype for dtype in only["to"] if dtype in wanted]
        if dtypes and all(only.values()):
            options = {"constants": True, **builder.options, "only": only}
            self.kernel(builder.op, name=builder.name, dtypes=dtypes, **options)(ModelKernel(self, builder))

    def extend(self, table: Table) -> None:
        """Add a vendor's builders, in place of the standard ones that they replace."""
        builders = table.builders()
        self._kernels = [k for k in self._kernels if (k.declaration.op, k.declaration.name) not in table.replaced]
        for builder in builders:
            self.offer(builder)

    def builders_for(self, case: Case) -> list[tuple[Builder, Declaration]]:
        """Each builder whose kernel takes the case, with that kernel's declaration."""
        return [
            (kernel.function.builder, kernel.declaration)
            for kernel in self._kernels
            if isinstance(kernel.function, ModelKernel)
            and kernel.declaration.op == case.op
            and kernel.declaration.refusal(case) is None
        ]

    def run(self, model: Model) -> tuple[Array, ...]:
        """The model's outputs, in order."""
        offer(partial(self._standalone, model))
        session = self.load(model.data)
        if not callable(session):
            raise UsageError(f"`load` must return a function from feeds to outputs, not a {type(session).__name__}")
        return tuple(map(as_array, in_order(session(dict(model.feeds)), model.outputs)))

    def _run_whole(self, model: bytes, feeds: dict[str, Array]) -> tuple[Array, ...]:
        outputs = onnx.load_model_from_string(model).graph.output
        return self.run(Model(model, feeds, tuple(output.name for output in outputs)))

    def _standalone(self, model: Model, excerpt: "Excerpt") -> Standalone:
        loaded = f'session = {excerpt.expression(self.load)}((HERE / "model.onnx").read_bytes())'
        outputs = f"{excerpt.expression(in_order)}(session(inputs), {list(model.outputs)})"
        body = f"{loaded}\nreturn [{excerpt.expression(as_array)}(output) for output in {outputs}]"
        return Standalone(body, model.feeds, {"model.onnx": model.data})


class ModelKernel:
    """A kernel that builds a model and runs it. It has the builder's parameters, less the graph."""

    def __init__(self, backend: OnnxBackend, builder: Builder) -> None:
        self.backend, self.builder = backend, builder
        self.__signature__ = inspect.Signature(builder.parameters)

    def model(self, arguments: Mapping[str, Any]) -> Model:
        graph, values = Graph(self.builder.opset or self.backend.opset), dict(arguments)
        for name in find_signature(self.builder.op).inputs:
            if arguments.get(name) is not None:
                add = graph.constant if name in constants() else graph.input
                values[name] = add(arguments[name], name)
        return graph.model(self.builder.build(graph, values), self.backend.feeds_constants)

    def __call__(self, **arguments: Any) -> Array | tuple[Array, ...]:
        outputs = self.backend.run(self.model(arguments))
        return outputs[0] if len(outputs) == 1 else outputs


def in_order(returned: Any, names: Sequence[str]) -> Sequence[Any]:
    """Runtimes return a list of outputs, a dict of them by name, or a lone output as it is."""
    if isinstance(returned, Mapping):
        if missing := [name for name in names if name not in returned]:
            raise TypeError(f"the runtime returned a dict without the output {missing[0]!r}")
        return [returned[name] for name in names]
    return returned if isinstance(returned, list | tuple) else [returned]


def as_array(output: Any) -> Array:
    """A runtime's tensor as an array. Its type and shape stay as they are: they are judged too."""
    if isinstance(output, np.ndarray | np.generic):
        return np.asarray(output)
    for method in ("numpy", "to_numpy", "__array__"):
        if hasattr(output, method):
            return np.asarray(getattr(output, method)())
    what = "None" if output is None else f"a {type(output).__name__}"
    raise TypeError(f"the runtime returned {what} as an output, not an array")
