"""What is right for a graph: its nodes' references in turn, under a bound that is derived from theirs."""

from collections.abc import Mapping

import numpy as np

from acl_validate.core.dtypes import Array, widen
from acl_validate.core.errors import InvalidCase
from acl_validate.graphs.leeway import Leeway, disturbed, measure, precision_for
from acl_validate.signatures.nodes.wiring import Step, Wiring
from acl_validate.tolerance.derived import Noise, derive
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision


def expect(wiring: Wiring, inputs: Mapping[str, Array], precision: Precision) -> list[Expected]:
    given = {**inputs, **wiring.numbers}
    leeways: dict[tuple[str, ...], list[Leeway]] = {}

    def measured(step: Step, operands: dict[str, Array]) -> list[Array]:
        kernel = precision.graph.part_for(step.case) if precision.graph else None
        outputs, leeways[step.results] = measure(step.case, operands, precision_for(step.case, kernel))
        return outputs

    def run(noise: Noise) -> list[Array]:
        def apply(step: Step, operands: dict[str, Array]) -> list[Array]:
            if _rounds(step, leeways[step.results]):
                operands = {name: _regrouped(step, name, operand, noise) for name, operand in operands.items()}
            return disturbed(step.case, operands, leeways[step.results], noise)

        try:
            return wiring.run(given, apply)
        except InvalidCase:
            if noise.exact:
                raise
            return [np.zeros(0)] * len(wiring.outputs)  # an index that hangs on a tie has left its range

    with np.errstate(all="ignore"):
        wiring.run(given, measured)
    return derive(run, precision)


def _rounds(step: Step, leeways: list[Leeway]) -> bool:
    """An exponent is left alone, since only whole ones are defined on negative numbers."""
    is_float = step.case.outputs[0].dtype.kind == "float"
    return is_float and leeways[0].deviation is not None and step.case.op != "pow"


def _regrouped(step: Step, name: str, operand: Array, noise: Noise) -> Array:
    """An optimiser may fold a node's operand into another one first, and round that instead of the node's result."""
    dtype = step.case.inputs[name].dtype
    return noise.stored(widen(operand), dtype) if dtype.kind == "float" else operand
