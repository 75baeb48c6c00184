"""From a target's reply to a result."""

import math

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.facts import record
from acl_validate.core.policies import Policy
from acl_validate.core.shapes import channels_first
from acl_validate.runner import calls
from acl_validate.runner.calls import Turn
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.replies import Reply
from acl_validate.runner.trial import Trial, Verdict
from acl_validate.signatures.kernels.declaration import Declaration


def judge(outcome: Outcome, reply: Reply, trial: Trial, kernel: Declaration, policy: Policy | None) -> None:
    case, result = trial.case, outcome.result
    outcome.reply, outcome.outputs, outcome.verdict = reply, [], None
    result.status, result.message, result.kind = reply.status or "pass", reply.message, reply.kind
    result.margin = None
    if reply.rewritten_as is not None:
        record(result, rewritten_as=reply.rewritten_as)
    if case.invalid:
        if reply.status == "error":
            result.status, result.message = "pass", f"refused: {reply.message}"
        elif reply.status in (None, "fail") and reply.kind != "memory":
            result.status, result.kind, result.message = "fail", "values", "answered an invalid case"
    elif reply.status is None:
        for outputs in (reply.outputs, reply.second_run)[: 2 if reply.second_run else 1]:
            outcome.outputs = [channels_first(a) if t.moved else a for a, t in zip(outputs, case.outputs)]
            outcome.verdict = trial.judge(outcome.outputs, kernel, policy)
            if not outcome.verdict.passed:
                break
        assert outcome.verdict is not None
        _record(outcome, outcome.verdict, case)


def differences(reply: Reply, first: Reply) -> int:
    """The elements in which a run of this reply differs from the first run of all."""
    return max(calls.differing_elements(run, first.outputs) for run in (reply.outputs, reply.second_run))


def record_variation(outcome: Outcome, count: int, first: Turn, turn: Turn) -> None:
    result, total = outcome.result, sum(output.size for output in outcome.outputs)
    before = f"on the first call {first}".strip()
    result.status, result.kind, result.margin = "fail", "values", None
    result.message = f"{count} of {total} elements have other bits {str(turn) or 'on a second run'} than {before}"
    outcome.verdict, outcome.cause = None, calls.NOT_DETERMINISTIC
    outcome.notes = ["both outputs are within the bound, but the kernel declares deterministic=True"]


def filled_with(array: Array, byte: int) -> Array:
    marker = np.frombuffer(bytes([byte]) * array.itemsize, f"u{array.itemsize}")[0]
    return calls.bits_of(array) == marker


def _record(outcome: Outcome, verdict: Verdict, case: Case) -> None:
    result = outcome.result
    unchecked = sum(comparison.unchecked for comparison in verdict.comparisons)
    margin = max(comparison.margin for comparison in verdict.comparisons)
    result.unchecked, result.margin = unchecked or None, margin if math.isfinite(margin) else None
    if not verdict.passed:
        position = verdict.first_failed
        comparison = verdict.comparisons[position]
        result.status, result.kind = "fail", "values"
        result.message = ("" if len(case.outputs) == 1 else f"output {position}: ") + comparison.describe()
    elif unchecked and unchecked == sum(output.size for output in outcome.outputs):
        result.status, result.message, result.margin = "unchecked", "no element has an agreed value", None
