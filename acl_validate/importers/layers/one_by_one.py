"""`blame` on a backend of single kernels: each layer on the reference's values, in the model's order."""

import math
from collections.abc import Iterable, Iterator

from acl_validate.core.blame import Blame, Fault, NodeName, Point
from acl_validate.core.case import Capture, Case
from acl_validate.core.gist import gist
from acl_validate.core.result import Result
from acl_validate.fixtures.inputs.captures import digest_of
from acl_validate.importers.layers.calls import Call
from acl_validate.importers.layers.coverage import NO_VALUES, Gap
from acl_validate.importers.layers.steps import Step
from acl_validate.runner.runner import Runner
from acl_validate.runner.trial import Trial
from acl_validate.signatures.cases import make_case, row_of
from acl_validate.sweep.selection import kernels_for


def judge_layers(steps: Iterable[Step], runner: Runner, blame: Blame) -> Step | None:
    """Fills in `blame`, and returns the first step that is wrong."""
    first_wrong = None
    for position, step in enumerate(steps):
        if step.reason is not None and Gap(step.node_type, step.reason).harmless:
            continue
        blame.nodes += 1
        node = NodeName(position, step.name, step.node_type)
        if step.reason is not None or any(call.inputs is None for call in step.calls):
            blame.leave_out(node, step.reason or NO_VALUES)
            continue
        results = [list(_results(call, runner)) for call in step.calls]
        if wrong := next((result for found in results for result in found if result.failed), None):
            blame.faults.append(Fault([node], wrong.message, wrong.notes or ()))
            blame.points.append(Point(node, node, 1, wrong.margin or math.inf, failed=True))
            first_wrong = first_wrong or step
        elif unjudged := next((found[0] for found in results if all(r.status != "pass" for r in found)), None):
            blame.leave_out(node, "it is a known failure" if unjudged.status == "known" else gist(unjudged.message))
        else:
            margin = max(result.margin or 0.0 for found in results for result in found if result.status == "pass")
            blame.points.append(Point(node, node, 1, margin, failed=False))
    blame.outputs = "the backend runs no whole models, so each layer was judged alone"
    return first_wrong


def _results(call: Call, runner: Runner) -> Iterator[Result]:
    assert call.inputs is not None
    trial = Trial(_with_digests(call), inputs=call.inputs)
    for kernel in kernels_for(runner.target.manifest, trial.case):
        yield runner.examine(trial, kernel).result


def _with_digests(call: Call) -> Case:
    """So that the case is judged as one with real inputs, and not as one of generated data."""
    captures = {name: Capture(digest_of(array.copy())) for name, array in (call.inputs or {}).items()}
    return make_case(call.case.op, row_of(call.case), captures)
