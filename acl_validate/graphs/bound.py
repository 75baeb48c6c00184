"""What is right for a graph: its nodes' references in turn, under a bound that is derived from theirs."""

from collections.abc import Mapping

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import InvalidCase
from acl_validate.graphs.leeway import Leeway, disturbed, measure, without_poles
from acl_validate.signatures.nodes.wiring import Step, Wiring
from acl_validate.tolerance.derived import Noise, derive
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision


def expect(wiring: Wiring, inputs: Mapping[str, Array], precision: Precision) -> list[Expected]:
    given = {**inputs, **wiring.numbers}
    leeways: dict[tuple[str, ...], list[Leeway]] = {}

    def measured(step: Step, operands: dict[str, Array]) -> list[Array]:
        kernel = precision.graph.part_for(step.case) if precision.graph else None
        outputs, leeways[step.results] = measure(step.case, operands, kernel, precision.graph)
        return outputs

    def run(noise: Noise) -> list[Array]:
        def apply(step: Step, operands: dict[str, Array]) -> list[Array]:
            return disturbed(step.case, operands, leeways[step.results], noise)

        try:
            return wiring.run(given, apply)
        except InvalidCase:
            if noise.exact:
                raise
            return [np.zeros(0)] * len(wiring.outputs)  # an index that hangs on a tie has left its range

    with np.errstate(all="ignore"):
        wiring.run(given, measured)
    return [without_poles(expected) for expected in derive(run, precision)]
