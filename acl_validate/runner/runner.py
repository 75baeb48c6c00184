"""Running one case on one kernel. The command line, pytest and the fuzzer all come through here."""

import itertools
import os
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError, describe
from acl_validate.core.facts import Culprit, as_json, record
from acl_validate.core.policies import Policy
from acl_validate.core.result import Result
from acl_validate.core.shapes import channels_first, channels_last
from acl_validate.fixtures.fixture import defining_file
from acl_validate.runner import calls
from acl_validate.runner.ahead import Errand, Orders, with_calls_placed
from acl_validate.runner.calls import Turn
from acl_validate.runner.judging import differences, filled_with, judge, record_variation
from acl_validate.runner.known import KnownFailures
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.replay import Call, History, OutOfTime, find_culprits
from acl_validate.runner.targets import Order, Reply, Target
from acl_validate.runner.trial import Trial
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.signature import size

NO_KERNEL = -1  # stands for the position of a kernel that the backend lacks
DEFAULT_TIMEOUT = 30.0

_COST_PER_TIMEOUT = 2e7  # each such amount of work adds the time-out once more
_OUTPUTS_PER_TIMEOUT = 256  # and so do that many outputs, since a compiler may build a kernel for each
_SECONDS_FOR_REPEATS = 20.0
_SECONDS_FOR_ONE_REPLAY, _SECONDS_FOR_REPLAYS = 45.0, 90.0
_FATAL = ("crash", "timeout")  # the statuses that end a process
_MEMORY = 2 << 30
_MEMORY_PER_OPERATION = 64
# Larger cases are not called ahead: nothing watches the target's memory while a case is being judged.
_MOST_COST_AHEAD, _MOST_SIZE_AHEAD, _MOST_TURNS_AHEAD = 50_000_000, 2_000_000, 4


class Explains(Protocol):
    """Adds a cause and notes to a failed result, as `diagnosis.explain.Explainer` does."""

    def explain(self, outcome: Outcome, trial: Trial, kernel: Declaration, policy: Policy | None) -> None: ...

    def appraise(self, outcome: Outcome, trial: Trial) -> None:
        """Records on a passing result what the kernel's declared shortcuts let through."""


@dataclass
class Runner:
    target: Target
    seed: int = 0
    timeout: float = DEFAULT_TIMEOUT
    known: KnownFailures | None = None
    explainer: Explains | None = None
    threads: Sequence[int] = ()  # each case is called at each of these counts
    _history: History = field(default_factory=History)
    _repeated: set[tuple[object, ...]] = field(default_factory=set)
    _placed: Orders = field(default_factory=dict)  # for the case that is being run
    _seconds_repeating: float = 0.0
    _seconds_replaying: float = 0.0

    def run(self, case: Case, kernel: int, tolerance: Policy | None = None) -> Result:
        """`kernel` is a position in the manifest. A failure may be tried again in a fresh process, and if it passes
        there, earlier calls are replayed to find the one that prepared it. Either way it stays a failure."""
        return self._run(Errand(Trial(case, self.seed), kernel), tolerance)

    def run_all(
        self, entries: Iterable[tuple[int, Case]], instead: Callable[[Case, int], Result | None] = lambda *_: None
    ) -> Iterator[Result]:
        """As `run` on each (kernel, case) in turn, but the target works on later cases while earlier ones are judged.

        `instead` may give a result for a case that is not to be run.
        """

        def orders_for(errand: Errand) -> Orders:
            return {} if instead(errand.trial.case, errand.kernel) else self._orders_ahead(errand.trial, errand.kernel)

        errands = (Errand(Trial(case, self.seed), kernel) for kernel, case in entries)
        for errand in with_calls_placed(errands, self.target, orders_for):
            yield instead(errand.trial.case, errand.kernel) or self._run(errand, None)

    def _orders_ahead(self, trial: Trial, kernel: int) -> Orders:
        """Empty if the case is not to be called ahead."""
        case, orders = trial.case, {}
        if kernel == NO_KERNEL:
            return {}
        declaration = self.target.manifest.kernels[kernel]
        turns = list(itertools.islice(calls.turns(case, declaration, self.threads), _MOST_TURNS_AHEAD + 1))
        try:
            too_large = trial.size > _MOST_SIZE_AHEAD or trial.cost > _MOST_COST_AHEAD
            with np.errstate(all="ignore"):
                if too_large or len(turns) > _MOST_TURNS_AHEAD or _refusal(trial, declaration):
                    return {}
                for turn in turns:
                    if "+again" in case.data:
                        orders[turn, True] = self._order(trial, trial.earlier_inputs(), kernel, turn)
                    orders[turn, False] = self._order(trial, trial.inputs, kernel, turn)
        except Exception:
            return {}  # it comes up again, and is reported, when the case has its turn
        return orders

    def _run(self, errand: Errand, tolerance: Policy | None) -> Result:
        trial, kernel, case = errand.trial, errand.kernel, errand.trial.case
        self._placed = dict(errand.orders)
        try:
            result = self.examine(trial, kernel, tolerance).result
        finally:
            self._placed = {}
        if not (result.failed and self.target.isolated):
            return result
        earlier = list(self._history.calls)[:-1]
        sort = kernel, result.status, result.kind, result.cause if result.status == "crash" else None
        if not self._worth_repeating(result.status, sort in self._repeated, bool(earlier)):
            return result
        start = time.monotonic()
        alone = self.examine_alone(trial, kernel, tolerance).result
        self._seconds_repeating += time.monotonic() - start
        result.repeatable = alone.failed
        if earlier and alone.status != result.status:
            self._blame(result, Call(case, kernel), earlier, tolerance)
        if result.repeatable:
            self._repeated.add(sort)
        return result

    def _worth_repeating(self, status: str, has_repeated: bool, process_was_used: bool) -> bool:
        has_time = self._seconds_repeating < _SECONDS_FOR_REPEATS
        if status == "crash":  # a crash is the likeliest to be another call's doing
            return not has_repeated or (process_was_used and has_time)
        if status == "timeout":
            return process_was_used and has_time and not has_repeated
        return has_time and not has_repeated

    def examine_alone(self, trial: Trial, kernel: int, tolerance: Policy | None = None) -> Outcome:
        """In a fresh process."""
        self.target.close()
        return self.examine(trial, kernel, tolerance)

    def _blame(self, result: Result, failed: Call, earlier: Sequence[Call], tolerance: Policy | None) -> None:
        """Name the earlier calls that bring the failure back, if they can be found in time."""
        start = time.monotonic()
        deadline = start + min(_SECONDS_FOR_ONE_REPLAY, _SECONDS_FOR_REPLAYS - self._seconds_replaying)
        plain = replace(self, known=None, explainer=None)

        def fails_after(before: Sequence[Call]) -> bool:
            if time.monotonic() > deadline:
                raise OutOfTime
            self.target.close()
            for call in before:
                if time.monotonic() > deadline:
                    raise OutOfTime
                # Damage may be felt sooner than it was, and the process with it is then gone.
                if (status := plain.examine(Trial(call.case, self.seed), call.kernel).result.status) in _FATAL:
                    return status == result.status
            return plain.examine(Trial(failed.case, self.seed), failed.kernel, tolerance).result.status == result.status

        found = find_culprits(earlier, fails_after)
        if start < deadline:
            self.target.close()  # the last replay may have damaged it
        self._seconds_replaying += time.monotonic() - start
        if found:
            kernels = self.target.manifest.kernels
            culprits = [Culprit(case.id, case.op, kernels[kernel].name) for case, kernel in found]
            record(result, after=as_json(culprits))
            result.repeatable = False
            if found[0].kernel != failed.kernel or result.status in _FATAL:
                result.cause = f"prepared by an earlier call of {culprits[0].kernel_name}"

    def examine(self, trial: Trial, kernel: int, tolerance: Policy | None = None) -> Outcome:
        case = trial.case
        if kernel == NO_KERNEL:
            return Outcome(new_result(case, case.op, "unsupported", f"the backend has no kernel for {case.op}"))
        declaration = self.target.manifest.kernels[kernel]
        policy = tolerance or declaration.tolerance
        result = new_result(case, declaration.name)
        result.tolerance = None if policy is None else repr(policy)
        outcome = Outcome(result)
        try:
            with np.errstate(all="ignore"):
                self._decide(outcome, trial, kernel, policy)
                if self.known is not None:
                    self.known.apply(result, case, outcome)
                if result.failed and self.explainer is not None:
                    self.target.settle()  # explaining takes time
                    self.explainer.explain(outcome, trial, declaration, policy)
                elif result.status == "pass" and policy is None and self.explainer is not None:
                    self.explainer.appraise(outcome, trial)
        except UsageError:
            raise
        except Exception as error:
            result.status, result.message = "internal", describe(error)
            if (file := defining_file(case.op)) is not None:
                result.message += f"; check the definition of {case.op} in {os.path.basename(file)}"
            result.notes = traceback.format_exc().splitlines()[-12:]
        if outcome.reply is not None and self.target.isolated:
            self._history.add(Call(case, kernel), self.target.starts)
        return outcome

    def _decide(self, outcome: Outcome, trial: Trial, kernel: int, policy: Policy | None) -> None:
        if not self._placed and (refusal := _refusal(trial, self.target.manifest.kernels[kernel])):
            outcome.result.status, outcome.result.message = "unsupported", refusal
        else:
            self._call_in_turn(outcome, trial, kernel, policy)

    def _call_in_turn(self, outcome: Outcome, trial: Trial, kernel: int, policy: Policy | None) -> None:
        """Make each of the case's calls, until one fails. Outputs that have passed once are not judged again."""
        case, result, declaration = trial.case, outcome.result, self.target.manifest.kernels[kernel]
        first: tuple[Turn, Reply] | None = None
        for turn in calls.turns(case, declaration, self.threads):
            reply = self._answer(trial, kernel, turn)
            if first is not None and reply.status is None and not differences(reply, first[1]):
                continue
            judge(outcome, reply, trial, declaration, policy)
            if result.status == "unsupported":
                return
            if result.failed:
                self._place_failure(outcome, trial, kernel, policy, turn, is_first=first is None)
                return
            first = first or (turn, reply)
            if declaration.deterministic and (count := differences(reply, first[1])):
                record_variation(outcome, count, first[0], turn)
                return

    def _place_failure(
        self, outcome: Outcome, trial: Trial, kernel: int, policy: Policy | None, turn: Turn, *, is_first: bool
    ) -> None:
        """Say which call failed, and whether the way that it was made is to blame."""
        case, result = trial.case, outcome.result
        if count := self._unwritten(outcome, trial, kernel, turn):
            result.kind = "memory"
            result.message = f"{count} elements never written (or read before written); {result.message}"
        if str(turn):
            result.message += f" ({turn})"
        outcome.notes = calls.describe_memory(case)
        if turn.number > 1:
            outcome.cause = calls.ONLY_LATER
            outcome.notes.append("the calls before it, on the same inputs, passed")
        elif not is_first:
            outcome.cause = calls.ONLY_WITH_THREADS
            outcome.notes.append(f"the same call passes {Turn(self.threads[0])}")
        elif outcome.notes and self.explainer is not None and result.status not in _FATAL and not case.invalid:
            plain = self._answer(trial, kernel, turn._replace(plain=True))
            control = Outcome(replace(result))
            judge(control, plain, trial, self.target.manifest.kernels[kernel], policy)
            if control.result.status == "pass":
                outcome.cause = calls.ONLY_IN_PLACE if "+in_place" in case.data else calls.ONLY_ON_A_VIEW
                outcome.notes.append("the same values pass in contiguous arrays of their own")

    def _unwritten(self, outcome: Outcome, trial: Trial, kernel: int, turn: Turn) -> int:
        """How many wrong elements still hold the poison. A single byte can by chance, so it must follow a change."""
        case = trial.case
        if outcome.verdict is None or "out" not in self.target.manifest.kernels[kernel].takes:
            return 0
        position = outcome.verdict.first_failed
        output, wrong = outcome.outputs[position], outcome.verdict.comparisons[position].wrong
        if "+in_place" in case.data:
            return 0  # the output began as an input
        untouched = wrong & filled_with(output, calls.poison(case, position))
        if output.itemsize == 1 and untouched.any():
            refilled = turn._replace(fill=calls.OTHER_POISON)
            if again := self._call(trial, kernel, refilled).outputs:
                output = channels_first(again[position]) if case.outputs[position].moved else again[position]
                untouched &= output.view(np.uint8) != calls.poison(case, position)
        return int(untouched.sum())

    def _answer(self, trial: Trial, kernel: int, turn: Turn) -> Reply:
        if "+again" in trial.case.data:
            earlier = self._call(trial, kernel, turn, earlier=True)
            if earlier.status is not None:
                return earlier
        return self._call(trial, kernel, turn)

    def _call(self, trial: Trial, kernel: int, turn: Turn, *, earlier: bool = False) -> Reply:
        order = self._placed.pop((turn, earlier), None)
        if order is None:
            order = self._order(trial, trial.earlier_inputs() if earlier else trial.inputs, kernel, turn)
        reply = self.target.claim(order)
        for key in calls.keys_to_follow(trial.case, turn) if reply.status is None else ():
            if key not in reply.followed:
                return Reply(status="unsupported", message=f"the runner did not follow the request's `{key}`")
        return reply

    def _order(self, trial: Trial, inputs: Mapping[str, Array], kernel: int, turn: Turn) -> Order:
        case, cost = trial.case, trial.cost
        arrays = [channels_last(inputs[name]) if t.moved else inputs[name] for name, t in case.inputs.items()]
        seconds = self.timeout * (1 + cost / _COST_PER_TIMEOUT + len(case.outputs) // _OUTPUTS_PER_TIMEOUT)
        memory = _MEMORY + _MEMORY_PER_OPERATION * min(cost, 16 * trial.size)
        return Order(calls.request_for(case, kernel, turn), arrays, seconds, memory)


def _refusal(trial: Trial, kernel: Declaration) -> str | None:
    refusal = kernel.refusal(trial.case)
    if refusal is None and kernel.nan == "unchecked" and trial.has_nan():
        return 'the input has NaN, and the kernel declares nan="unchecked"'
    return refusal


def new_result(case: Case, kernel_name: str, status: str = "internal", message: str = "") -> Result:
    result = Result(case.id, kernel_name, case.op, case.dtype, case.layout, case.attrs, status, message)
    result.shapes, result.data, result.label, result.size = case.shapes, case.data, case.label or None, size(case)
    return result
