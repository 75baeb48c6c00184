"""One pass through a model with our references: each tensor's value and each node's leeway. Cuts are made from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array, DType
from acl_validate.diagnosis.blame.network import Cut, Held, Network, Node
from acl_validate.diagnosis.blame.shelf import Shelf, Shelved
from acl_validate.graphs.leeway import Leeway, disturbed, measure, regroups, with_errors
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.kernels.manifest import Manifest
from acl_validate.signatures.nodes.node import GRAPH
from acl_validate.tolerance.derived import Noise

NO_INPUTS = "an earlier node could not be worked out"


class _Output(NamedTuple):
    """Of one call of an operator."""

    value: Shelved
    deviation: Shelved | None
    unsettled: Shelved | None
    nan: Shelved | None
    narrowed: DType | None

    def leeway(self) -> Leeway:
        deviation, unsettled, nan = (read and read() for read in (self.deviation, self.unsettled, self.nan))
        return Leeway(deviation, unsettled, nan, self.narrowed)


@dataclass
class Traced:
    node: Node
    gap: str | None = None  # why it cannot be part of a cut
    idle: bool = False
    constant: bool = False
    calls: list[list[_Output]] = field(default_factory=list)

    @property
    def is_exact(self) -> bool:
        return not any(
            output.deviation or output.unsettled or output.narrowed for call in self.calls for output in call
        )


class Trace:
    def __init__(self, network: Network, manifest: Manifest, shelf: Shelf) -> None:
        self._network, self._manifest, self._shelf = network, manifest, shelf
        self._values: dict[str, tuple[Shelved, str, bool]] = {}
        self.writer = {name: position for position, node in enumerate(network.nodes) for name in node.writes}
        with np.errstate(all="ignore"):
            self.nodes = [self._trace(position, node) for position, node in enumerate(network.nodes)]

    def _trace(self, position: int, node: Node) -> Traced:
        traced = Traced(node)
        inputs = {name: held for name in node.reads if (held := self.value(name)) is not None}
        if len(inputs) < len(set(node.reads)):
            return Traced(node, NO_INPUTS)

        def compute(case: Case, arrays: Mapping[str, Array]) -> list[Array]:
            outputs, leeways = measure(case, arrays, self._kernel_for(case), next(iter(self._kernels(GRAPH)), None))
            traced.calls.append([self._shelved(output, leeway) for output, leeway in zip(outputs, leeways)])
            return outputs

        outputs, traced.gap, traced.idle = self._network.evaluate(position, inputs, compute)
        traced.constant = bool(outputs) and all(held.constant for held in outputs.values())
        for name, held in outputs.items():
            self._values[name] = self._shelf.put(held.data), held.dtype, held.constant
        return traced

    def _kernels(self, op: str) -> list[Declaration]:
        return [self._manifest.kernels[position] for position in self._manifest.by_op.get(op, ())]

    def _kernel_for(self, case: Case) -> Declaration | None:
        """Whose declarations hold for the case. The runtime runs it whether or not a kernel declares it."""
        kernels = self._kernels(case.op)
        return next((kernel for kernel in kernels if kernel.refusal(case) is None), kernels[0] if kernels else None)

    def _shelved(self, output: Array, leeway: Leeway) -> _Output:
        deviation, unsettled, nan = (None if array is None else self._shelf.put(array) for array in leeway[:3])
        return _Output(self._shelf.put(output), deviation, unsettled, nan, leeway.narrowed)

    def value(self, name: str) -> Held | None:
        if name not in self.writer:
            return self._network.given(name)
        if name not in self._values:
            return None
        read, dtype, constant = self._values[name]
        return Held(read(), dtype, constant)

    def sources(self, position: int) -> list[int]:
        """The nodes whose results it reads."""
        return [self.writer[name] for name in self.nodes[position].node.reads if name in self.writer]

    def ancestors(self, names: Iterable[str], among: Iterable[int]) -> list[int]:
        """Those of some nodes that lead to the named tensors, in order."""
        needed, found = set(names), []
        for position in sorted(among, reverse=True):
            node = self.nodes[position].node
            if not needed.isdisjoint(node.writes):
                needed.update(node.reads)
                found.append(position)
        return found[::-1]

    def outline(self, positions: Iterable[int]) -> tuple[tuple[int, ...], list[str]]:
        """The nodes and the ends of a cut. An end is a result that no node of the cut computes with."""
        usable = [position for position in sorted(set(positions)) if self.nodes[position].gap is None]
        computing = [self.nodes[position].node for position in usable if not self.nodes[position].constant]
        read = {name for node in computing for name in node.reads}
        ends = [name for node in computing for name in node.writes if name not in read and name in self._values]
        return tuple(self.ancestors(ends, usable)), ends

    def cut(self, positions: Iterable[int]) -> Cut:
        nodes, ends = self.outline(positions)
        reads = (name for position in nodes for name in self.nodes[position].node.reads)
        inside = set(nodes)
        inputs = [name for name in dict.fromkeys(reads) if self.writer.get(name) not in inside]
        return Cut(nodes, self.values(inputs), self.values(ends))

    def values(self, names: Iterable[str]) -> dict[str, Held]:
        return {name: held for name in names if (held := self.value(name)) is not None}

    def own_deviation(self, name: str) -> Array | None:
        """That which the last step of a tensor's own node adds, if the node gives its result as it is."""
        if name not in self.writer:
            return None
        traced = self.nodes[self.writer[name]]
        if len(traced.calls) != 1 or len(traced.calls[0]) != 1:
            return None
        return traced.calls[0][0].leeway().deviation

    def disturbed(self, cut: Cut, noise: Noise) -> list[Array]:
        """The cut's ends in one disturbed run. What no error reaches is not worked out again."""
        moved: dict[str, Held] = {}
        last_reader = {name: position for position in cut.nodes for name in self.nodes[position].node.reads}
        for position in () if noise.exact else cut.nodes:
            traced = self.nodes[position]
            reached = not moved.keys().isdisjoint(traced.node.reads)
            if traced.gap is None and (reached or not traced.is_exact):
                inputs = {name: moved.get(name) or cut.inputs.get(name) for name in traced.node.reads}
                known = {name: held for name, held in inputs.items() if held}
                known |= self.values(inputs.keys() - known.keys())
                evaluated = self._network.evaluate(position, known, _Replay(traced.calls, noise, reached))
                if evaluated.gap is not None:
                    return [np.zeros(0)] * len(cut.ends)  # a shape or an index hangs on a tie
                moved |= evaluated.outputs
            for name in traced.node.reads:
                if last_reader[name] == position and name not in cut.ends:
                    moved.pop(name, None)
        return [moved.get(name, held).data for name, held in cut.ends.items()]


class _Replay:
    """Works out a node's calls again, each with the errors that its leeway allows."""

    def __init__(self, calls: Sequence[Sequence[_Output]], noise: Noise, inputs_moved: bool) -> None:
        self._calls, self._noise, self._inputs_moved = iter(calls), noise, inputs_moved

    def __call__(self, case: Case, inputs: Mapping[str, Array]) -> list[Array]:
        outputs = next(self._calls, ())
        leeways = [output.leeway() for output in outputs]
        if len(leeways) != len(case.outputs):  # a loop has gone another way
            leeways = [Leeway(None, None, None)] * len(case.outputs)
        all_floats = all(tensor.dtype.kind == "float" for tensor in case.outputs)
        is_known = outputs and all_floats and not self._inputs_moved and not regroups(case, leeways)
        self._inputs_moved = True  # a node's later calls read its earlier ones
        if is_known:
            return with_errors(case, [output.value() for output in outputs], leeways, self._noise)
        return disturbed(case, inputs, leeways, self._noise)
