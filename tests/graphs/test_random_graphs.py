"""What a graph that is drawn at random may hold."""

import numpy as np

from acl_validate.fixtures.suite import unrestricted
from acl_validate.fixtures.suite.design import Design
from acl_validate.graphs import random_graphs
from acl_validate.graphs.leeway import measure
from acl_validate.runner.trial import Trial
from acl_validate.signatures.nodes.wiring import wiring_of
from acl_validate.signatures.registry import find_signature


def test_no_integer_is_divided_by_zero(monkeypatch):
    of_integers = [pattern for pattern in random_graphs.PATTERNS if "integers" in pattern.name]
    monkeypatch.setattr(random_graphs, "PATTERNS", of_integers)
    divisors = []

    def apply(step, operands):
        if step.case.op == "div" and step.case.dtype == "int32":
            divisors.append(operands["y"])
        return measure(step.case, operands, None, None)[0]

    design = Design(unrestricted(find_signature("graph")), "float32", "NCHW", "nightly")
    for case in design.covering(1.0):
        wiring = wiring_of(case)
        if any(step.case.op == "div" for step in wiring.steps):
            with np.errstate(all="ignore"):
                wiring.run({**Trial(case).inputs, **wiring.numbers}, apply)
    assert len(divisors) > 10
    assert all(divisor.all() for divisor in divisors)
