"""Opening a .tflite file, and walking through its first subgraph."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located
from acl_validate.importers.layers.calls import Calls, Compute, rounded
from acl_validate.importers.layers.coverage import CONSTANT, IDLE, RANDOM
from acl_validate.importers.layers.feeds import ANY_SIZE, Wanted, fitted, read_feed
from acl_validate.importers.layers.files import model_bytes
from acl_validate.importers.layers.layer import need
from acl_validate.importers.layers.rules import MALFORMED, NO_RULE, Found, applied
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.tflite.nodes import Node, rules
from acl_validate.importers.tflite.tensors import constant, described, listed, text_of, with_quantization

_BUILT_IN = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_ON_VARIABLES = ("CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE")
_OTHER_SUBGRAPH = "only the first subgraph is followed"


def steps_at_sizes(path: Path, dims: Mapping[str, int], spare_dims: bool) -> tuple[Iterator[Step], list[str]]:
    """The inputs have the sizes that the file gives them. `dims` may change the open ones, each named INPUT.AXIS."""
    walk, inputs, names = Walk.of(path), [], list[str]()
    for wanted, value in walk.inputs():
        open_axes = {f"{wanted.name}.{axis}": axis for axis, size in enumerate(wanted.shape or ()) if size == ANY_SIZE}
        sizes = dict(enumerate(value.shape)) | {axis: dims[name] for name, axis in open_axes.items() if name in dims}
        inputs.append(replace(value, shape=tuple(sizes.values())))
        names += open_axes
    for name in () if spare_dims else dims.keys() - names:
        raise UsageError(unknown("dimension", name, names) + ("" if names else "; all its sizes are fixed"))
    return walk.steps(inputs), names


def walks_on_feeds(path: Path, feeds: Sequence[Path], limits: Limits) -> Iterator[Iterator[Step]]:
    """Each walk starts from the model's first state."""
    walk = Walk.of(path, rounded, limits)
    for feed in feeds:
        yield replace(walk, variables={}).steps(_fed(walk, feed))


def _fed(walk: "Walk", feed: Path) -> list[Value]:
    """An array may have the input's name in the model's signature, or its tensor's."""
    inputs = walk.inputs()
    wanted = [item for item, _ in inputs]
    aliases = {text_of(tensor.name): item.name for tensor, item in zip(walk.input_tensors(), wanted)}
    with located(f"--inputs {feed}"):
        if feed.is_dir():
            raise UsageError("a .tflite model takes an .npz or .npy file, not a folder")
        given = {aliases.get(name, name): array for name, array in read_feed(feed, wanted, walk.limits).items()}
        arrays, _ = fitted(given, wanted)
    return [replace(value, shape=arrays[item.name].shape, data=arrays[item.name]) for item, value in inputs]


@contextmanager
def _damage_is_reported() -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except (*MALFORMED, struct.error, MemoryError) as error:
        raise UsageError(f"it is damaged or cut short ({error})") from None


@dataclass(frozen=True)
class Walk:
    model: Any
    content: bytes
    compute: Compute | None
    limits: Limits
    variables: dict[object, Value | None] = field(default_factory=dict)

    @classmethod
    def of(cls, path: Path, compute: Compute | None = None, limits: Limits = DEFAULT_LIMITS) -> "Walk":
        content = model_bytes(path)
        if content[4:8] != b"TFL3":
            raise UsageError("it is not a .tflite model")
        with _damage_is_reported():
            model = schema.ModelT.InitFromPackedBuf(content, 0)
        if not model.subgraphs or not model.subgraphs[0].operators:
            raise UsageError("it is empty: it has no nodes")
        return cls(model, content, compute, limits)

    def input_tensors(self) -> list[Any]:
        graph = self.model.subgraphs[0]
        return [graph.tensors[index] for index in listed(graph.inputs)]

    def inputs(self) -> list[tuple[Wanted, Value]]:
        signatures = [signature for signature in self.model.signatureDefs or () if signature.subgraphIndex == 0]
        names = {item.tensorIndex: item.name for signature in signatures[:1] for item in signature.inputs or ()}
        found = []
        with _damage_is_reported():
            for index, tensor in zip(listed(self.model.subgraphs[0].inputs), self.input_tensors()):
                value = described(tensor)
                shape = tuple(ANY_SIZE if size < 0 else size for size in listed(tensor.shapeSignature) or value.shape)
                found.append((Wanted(text_of(names.get(index, tensor.name)), value.dtype, shape), value))
        return found

    def steps(self, inputs: Sequence[Value]) -> Iterator[Step]:
        """The subgraphs that set up variables are followed too. The nodes of any other get no case."""
        with _damage_is_reported():
            first = self.model.subgraphs[0]
            set_ups = [o.builtinOptions.initSubgraphIndex for o in first.operators if self._type(o) == "CALL_ONCE"]
            for position in dict.fromkeys((*set_ups, 0)):
                yield from self._subgraph(self.model.subgraphs[position], () if position else inputs)
            for position, graph in enumerate(self.model.subgraphs):
                for operator in (graph.operators or ()) if position not in (0, *set_ups) else ():
                    name = self._name(operator, graph)
                    yield Step(name, self._type(operator), operator, reason=_OTHER_SUBGRAPH, inner=True)

    def _subgraph(self, graph: Any, inputs: Sequence[Value]) -> Iterator[Step]:
        live: dict[int, Value] = dict(zip(listed(graph.inputs), inputs))
        operators = graph.operators or ()
        last_use = {index: at for at, o in enumerate(operators) for index in (*listed(o.outputs), *listed(o.inputs))}
        for position, operator in enumerate(operators):
            reads, writes = listed(operator.inputs), listed(operator.outputs)
            given = [None if index < 0 else live.get(index) or self._stored(graph.tensors[index]) for index in reads]
            step = Step(self._name(operator, graph), self._type(operator), operator, given, [None] * len(writes))
            with located(f"node {step.name}"):
                step = self._step(step, [graph.tensors[index] for index in writes])
            live |= {index: value for index, value in zip(writes, step.outputs) if value}
            yield step
            for index in (*reads, *writes):
                if last_use[index] == position:
                    live.pop(index, None)

    def _stored(self, tensor: Any) -> Value:
        """A constant; or the zeros that a state starts from; or else a tensor whose values are not known."""
        if (value := constant(tensor, self.model.buffers, self.content, self.limits)) is not None:
            return value
        return self._zeros(tensor) if tensor.isVariable else described(tensor)

    def _zeros(self, tensor: Any) -> Value:
        value = described(tensor)
        zero = np.asarray(value.quantization.zero_point if value.quantization else 0, DTYPES[value.dtype].storage)
        return replace(value, data=np.broadcast_to(zero, value.shape))

    def _step(self, step: Step, tensors: Sequence[Any]) -> Step:
        if step.node_type in _ON_VARIABLES:
            return replace(step, outputs=self._on_variables(step, tensors), reason=IDLE)
        is_random = step.node_type.startswith(("RANDOM", "MULTINOMIAL"))
        of_constants = not is_random and all(value is None or value.constant for value in step.inputs)
        is_constant = of_constants or step.node_type in ("SHAPE", "RANK")
        calls = Calls(rounded if is_constant else self.compute, self.limits)
        results = [described(tensor) for tensor in tensors]

        def rule() -> Found:
            need(step.node_type in rules(), RANDOM if is_random else NO_RULE)
            options = step.source.builtinOptions or step.source.builtinOptions2
            return rules()[step.node_type](Node(step.node_type, step.inputs, results, options, calls))

        step = applied(step, calls, rule, "LiteRT")
        found = (
            with_quantization(ours or theirs, tensor) for ours, theirs, tensor in zip(step.outputs, results, tensors)
        )
        step = replace(step, outputs=[replace(value, constant=is_constant) for value in found])
        return replace(step, calls=(), reason=CONSTANT) if is_constant else step

    def _on_variables(self, step: Step, tensors: Sequence[Any]) -> list[Value | None]:
        """A handle is a value that holds its variable's name."""
        if step.node_type == "VAR_HANDLE":
            options = step.source.builtinOptions
            return [Value("resource", (), np.asarray(f"{text_of(options.container)}/{text_of(options.sharedName)}"))]
        handle = step.inputs[0] if step.inputs else None
        name = None if handle is None else str(handle.data)
        if step.node_type == "ASSIGN_VARIABLE":
            self.variables[name] = step.inputs[1]
        elif step.node_type == "READ_VARIABLE":
            state = self.variables.get(name) or self._zeros(tensors[0])
            return [with_quantization(replace(state, constant=False), tensors[0])]
        return []

    def _type(self, operator: Any) -> str:
        code = self.model.operatorCodes[operator.opcodeIndex]
        number = max(code.builtinCode, code.deprecatedBuiltinCode)
        return text_of(code.customCode) or _BUILT_IN.get(number, f"operator {number}")

    def _name(self, operator: Any, graph: Any) -> str:
        """That of its first output."""
        names = (text_of(graph.tensors[index].name) for index in listed(operator.outputs))
        return next(names, "") or self._type(operator)
