"""The tensors of a graph by name, each held only as long as it is needed, and an order for the graph's nodes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.protos import dtype_name, subgraphs_of, value_of_tensor


class Scope(Mapping[str, Value | None]):
    """A weight is read each time that it is asked for. A name that is not here is looked up in `outer`."""

    def __init__(
        self,
        graph: Any,
        inputs: Mapping[str, Value | None],
        outer: Mapping[str, Value | None],
        folder: Path,
        *,
        whole: bool,
    ) -> None:
        self.live = dict(inputs)
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._outer, self._folder, self._whole = outer, folder, whole
        for sparse in graph.sparse_initializer:
            dtype = dtype_name(sparse.values.data_type)
            self.live[sparse.values.name] = Value(dtype, tuple(sparse.dims), constant=True)

    def __getitem__(self, name: str) -> Value | None:
        if name in self.live:
            return self.live[name]
        if name in self._weights:
            return value_of_tensor(self._weights[name], self._folder, whole=self._whole)
        return self._outer[name]

    def __contains__(self, name: object) -> bool:
        return name in self.live or name in self._weights or name in self._outer

    def __iter__(self) -> Iterator[str]:
        return iter({*self.live, *self._weights, *self._outer})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def settings_first(graph: Any, scope: Scope) -> list[Any]:
    """The nodes, with those first that work out a constant scale, zero point or limit.

    A QDQ layer needs these from the nodes that follow it.
    """
    nodes = list(graph.node)
    computed = {name for proto in nodes for name in proto.output}
    settings = {name for proto in nodes if proto.op_type in ("QuantizeLinear", "Clip") for name in proto.input[1:]}
    for proto in reversed(nodes):
        if settings.intersection(filter(None, proto.output)):
            settings.update(proto.input)
    ready = {name for name in settings - computed if name not in scope.live} | {""}
    early, late = [], []
    for proto in nodes:
        if settings.intersection(proto.output) and ready.issuperset(proto.input) and not subgraphs_of(proto):
            ready.update(proto.output)
            early.append(proto)
        else:
            late.append(proto)
    return early + late
