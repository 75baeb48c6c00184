"""The closer look at one failure of each group: does it repeat, how small can it get, and what are its values."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.facts import MATCHES, advice_of, data_of
from acl_validate.core.result import Finding, Result
from acl_validate.core.shapes import shape_text
from acl_validate.diagnosis.locate import heatmap
from acl_validate.diagnosis.shrink import shrink
from acl_validate.diagnosis.trend import GAIN, ROUNDING_MODE
from acl_validate.runner.calls import CALL_CAUSES
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.runner import Runner
from acl_validate.runner.trial import Trial
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.tolerance.precision import precision_of

_SECONDS_EACH = 8.0
_SECONDS_IN_ALL = 60.0
_SCREEN_LINES = 30
_FIRM_CAUSES = (*MATCHES, "NaN lost", "not finite", GAIN, ROUNDING_MODE, *CALL_CAUSES)
_SLIGHT_CAUSES = ("lost precision", "rounding", "an undeclared shortcut", GAIN, ROUNDING_MODE)
_MUCH = 1000
_GROSS_MARGIN = 1e7  # a float32 that is wholly wrong; beyond it, margins tell no more


def investigate(runner: Runner, failures: Iterable[tuple[Result, Case, int]]) -> Iterator[Finding]:
    """Each failure comes with its case and the position of its kernel. Those left when time is up get no finding."""
    deadline, failures = time.monotonic() + _SECONDS_IN_ALL, list(failures)
    for result, case, kernel in failures:
        left = deadline - time.monotonic()
        if left > (runner.timeout if result.status == "timeout" else 0) and result.status != "internal":
            # Shrinking must not turn this failure into one that another group has, on plainer data.
            rivals = [data_of(other) for other, _, its in failures if its == kernel and other.kind == result.kind]
            keep_data = min(rivals) < data_of(result)
            yield Finding(result.id, _closer(runner, result, case, kernel, min(_SECONDS_EACH, left), keep_data))


def _closer(runner: Runner, result: Result, case: Case, kernel: int, seconds: float, keep_data: bool) -> Result:
    if result.repeatable is False:
        return result
    original = Trial(case, runner.seed)
    if result.repeatable is None:
        runner.target.close()
    first = runner.examine(original, kernel)
    if result.repeatable and first.result.status != result.status:
        first = runner.examine_alone(original, kernel)  # what ran before may have left the process damaged
    if not first.result.failed:
        if result.host is None:
            result.repeatable = False
        else:
            result.notes = [*(result.notes or ()), "it passes on this machine, so it could not be shrunk here"]
        return result
    best, trial = first, original
    if result.status != "timeout" or runner.timeout < seconds / 2:
        best, trial = _shrunk(runner, first, original, kernel, seconds, keep_data)
    best.result.repeatable = True if runner.target.isolated else None
    best.result.values = printed_values(best, trial, runner.target.manifest.kernels[kernel], _SCREEN_LINES)
    best.result.heatmap = heatmap_of(first)
    return best.result


def _shrunk(
    runner: Runner, first: Outcome, original: Trial, kernel: int, seconds: float, keep_data: bool
) -> tuple[Outcome, Trial]:
    best = first, original
    declaration = runner.target.manifest.kernels[kernel]

    def still_fails(candidate: Case) -> bool:
        nonlocal best
        trial = Trial(candidate, runner.seed)
        if not _has_answer(trial, declaration):
            return False
        outcome = runner.examine(trial, kernel)
        if same := _same_way(outcome.result, first.result, keep_data):
            best = outcome, trial
        return same

    shrink(original.case, still_fails, seconds)
    outcome, trial = best
    # The attempts share a process, so the last may have failed through what an earlier one left behind.
    needs_proof = outcome is not first and runner.target.isolated and outcome.result.status != "timeout"
    if needs_proof and runner.examine_alone(trial, kernel).result.status != outcome.result.status:
        return first, original
    return best


def _has_answer(trial: Trial, kernel: Declaration) -> bool:
    """Whether the operator's own functions take the case. A user's may raise anything for one that they do not."""
    try:
        with np.errstate(all="ignore"):
            if kernel.refusal(trial.case) is not None:
                return False
            kernel.signature.cost(trial.case)
            trial.expected(precision_of(kernel, trial.case.dtype))
    except Exception:
        return False
    return True


def heatmap_of(outcome: Outcome) -> dict[str, Any] | None:
    """Its caption names the case, since it is drawn beside a shrunk one."""
    if outcome.verdict is None or outcome.verdict.passed:
        return None
    position = outcome.verdict.first_failed
    wrong = outcome.verdict.comparisons[position].wrong
    output = "the output" if len(outcome.outputs) == 1 else f"output {position}"
    case = outcome.result.id.partition(":")[2].replace(":", " ")
    return heatmap(wrong, output, f"the unshrunk case {case}") if wrong.any() else None


def _same_way(found: Result, wanted: Result, keep_data: bool) -> bool:
    if (found.status, found.kind) != (wanted.status, wanted.kind):
        return False
    if data_of(found) > data_of(wanted) or (keep_data and data_of(found) != data_of(wanted)):
        return False
    if wanted.kind != "values" or str(wanted.cause).startswith(_FIRM_CAUSES):
        return found.cause == wanted.cause
    if advice := advice_of(wanted):
        # A slight error in a tiny case can match another attribute by chance.
        same_advice = advice[0].key in (item.key for item in advice_of(found))
        return same_advice and not str(found.cause).startswith(MATCHES)
    # Other symptoms need several elements to show, and so may fade; but a gross error must not become a slight one.
    much_smaller = _MUCH * (found.margin or math.inf) < min(wanted.margin or math.inf, _GROSS_MARGIN)
    return not (much_smaller and found.cause in _SLIGHT_CAUSES and wanted.cause not in _SLIGHT_CAUSES)


def arrays_of(outcome: Outcome, trial: Trial, kernel: Declaration) -> dict[str, Array]:
    """The inputs, and the expected and actual outputs as far as there are any, all channel-first."""
    arrays, ideal = dict(trial.inputs), []
    if not trial.case.invalid and _has_answer(trial, kernel):
        precision = outcome.verdict.precision if outcome.verdict else precision_of(kernel, trial.case.dtype)
        with np.errstate(all="ignore"):
            ideal = trial.ideal(precision)
    for name, outputs in (("expected", ideal), ("actual", outcome.outputs)):
        arrays |= {name if len(outputs) == 1 else f"{name}{position}": item for position, item in enumerate(outputs)}
    return arrays


def printed_values(outcome: Outcome, trial: Trial, kernel: Declaration, most_lines: int) -> str | None:
    """None if they need more lines than that."""
    if outcome.result.size is None or outcome.result.size > 8 * most_lines:
        return None
    text = _print(arrays_of(outcome, trial, kernel))
    return text if text.count("\n") < most_lines else None


def _print(arrays: Mapping[str, Array]) -> str:
    labels = {name: f"{name} ({shape_text(array.shape)})" for name, array in arrays.items()}
    width, lines = max(map(len, labels.values()), default=0) + 2, []
    for name, array in arrays.items():
        plain = array if array.dtype.kind in "iub" or array.itemsize > 2 else array.astype(np.float32)
        number = {"float_kind": (lambda v: f"{v:.5g}") if array.itemsize <= 2 else str}
        text = np.array2string(np.squeeze(plain), max_line_width=110, prefix=" " * width, formatter=number)  # type: ignore[arg-type]
        lines += [line for line in (labels[name].ljust(width) + text).splitlines() if line.strip()]
    return "\n".join(lines)
