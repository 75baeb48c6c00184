"""The fixture that makes a graph a case like any other."""

from collections.abc import Mapping
from typing import Any

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.datasets.tables import TableDataset
from acl_validate.fixtures.fixture import Fixture, remember
from acl_validate.graphs import bound
from acl_validate.graphs.inputs import inputs_of
from acl_validate.graphs.patterns import stock_rows
from acl_validate.graphs.random_graphs import random_graph
from acl_validate.graphs.simpler import simpler_graphs
from acl_validate.signatures.nodes.notation import lines_of
from acl_validate.signatures.nodes.signature import SIGNATURE, wired
from acl_validate.signatures.nodes.wiring import wiring_of
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

_RANDOM_GRAPHS = 150  # in precommit, beside the stock patterns


class GraphFixture(Fixture):
    def __post_init__(self) -> None:
        remember(self)

    def inputs(self, case: Case, seed: int | str) -> dict[str, Array]:
        return inputs_of(case, seed)

    def expect(self, case: Case, inputs: Mapping[str, Array], precision: Precision) -> list[Expected]:
        return bound.expect(wiring_of(case), inputs, precision)


def _reference(nodes: str, dtype: str, types: str, also: str, **inputs: Any) -> tuple[Array, ...]:
    arrays = {name: array for name, array in inputs.items() if name in SIGNATURE.inputs and array is not None}
    wiring = wired(nodes, dtype, types, also, **{name: array.shape for name, array in arrays.items()})
    return tuple(expected.value for expected in bound.expect(wiring, arrays, Precision(DTYPES[dtype])))


def _describe(case: Case) -> list[str]:
    wiring = wiring_of(case)
    lines = lines_of(wiring.nodes)
    return [*lines, f"the outputs are {', '.join(wiring.outputs)}"] if len(wiring.outputs) > 1 else lines


GraphFixture(
    SIGNATURE,
    reference=_reference,
    bound="derived",
    dataset=TableDataset("nodes"),
    draw=random_graph,
    rows=_RANDOM_GRAPHS,
    patterns=("random", "random", "random", "negative", "small", "ties"),
    fast_paths=stock_rows,
    simpler=simpler_graphs,
    describe=_describe,
)
