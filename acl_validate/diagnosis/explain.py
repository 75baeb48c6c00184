"""Why a case failed: a `cause` to group it by, and `notes` to read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType, storage_name, widen
from acl_validate.core.facts import ADVICE_FOR_ONE_CASE, LARGE_ERROR, Advice, as_json, narrowest, record
from acl_validate.core.gist import gist
from acl_validate.core.policies import Policy
from acl_validate.diagnosis.advice import let_through, priced
from acl_validate.diagnosis.hypotheses import Hypothesis, declarations, neighbours, other_cases
from acl_validate.diagnosis.locate import describe_places
from acl_validate.diagnosis.trend import GAIN, ROUNDING_MODE, Trend, trend
from acl_validate.fixtures.inputs.patterns import PATTERNS
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.trial import Trial, Verdict
from acl_validate.signatures.kernels.declaration import Declaration

_MOST_COST = 3_000_000  # each hypothesis costs one more run of the reference
_OPEN_MINDED = 40  # failures of a kernel that try every hypothesis; later ones try those that have held
_OPEN_MINDED_IF_COSTLY = 3  # the same for its costly cases, which try declarations only
_LEAST_FOR_A_TREND = 8  # elements


class Explainer:
    def __init__(self) -> None:
        self._seen: Counter[tuple[Declaration, bool]] = Counter()
        self._held: defaultdict[Declaration, set[str]] = defaultdict(set)

    def explain(self, outcome: Outcome, trial: Trial, kernel: Declaration, policy: Policy | None) -> None:
        result, reply = outcome.result, outcome.reply
        notes: list[str] = []
        result.cause = gist(result.message)
        if reply is not None:
            record(result, finite=_on_finite_data(trial, outcome))
        if outcome.verdict is not None:
            result.cause, notes = self._values(outcome, outcome.verdict, trial, kernel, policy)
        elif reply is not None and reply.shapes:
            result.cause, got = "wrong shape", [tuple(shape) for shape in reply.shapes]
            alike = (
                text for _, text, other in neighbours(trial.case) if [t.kernel_shape for t in other.outputs] == got
            )
            notes = [f"the shape matches {text}" for text in alike][:2]
        about_the_case = trial.fixture.describe(trial.case) if trial.fixture.describe is not None else ()
        result.cause, notes = outcome.cause or result.cause, [*about_the_case, *outcome.notes, *notes]
        if reply is not None and reply.stderr:
            notes += ["its standard error ends:", *(f"  {line}" for line in reply.stderr.splitlines())]
        result.notes = notes or None

    def appraise(self, outcome: Outcome, trial: Trial) -> None:
        if outcome.verdict is not None:
            outcome.result.let_through = let_through(trial, outcome.outputs, outcome.verdict)

    def _values(
        self, outcome: Outcome, verdict: Verdict, trial: Trial, kernel: Declaration, policy: Policy | None
    ) -> tuple[str | None, list[str]]:
        case, position = trial.case, verdict.first_failed
        tensor, wrong = case.outputs[position], verdict.comparisons[position].wrong
        channels = len(kernel.signature.layouts) > 1 and wrong.ndim > 2
        notes = describe_places(wrong, channels=channels, windows="stride" in case.attrs, moved=tensor.moved)
        if outcome.result.kind == "memory":
            return "never written", notes
        if outcome.cause is not None:  # the values are right in another call, so no other reading explains them
            return outcome.cause, notes
        actual, ideal = outcome.outputs[position], trial.ideal(verdict.precision)[position]
        cause, symptom = _symptom(actual, ideal, wrong, tensor.dtype, trial.encoding(position).zero_point)
        costly = kernel.signature.cost(case) > _MOST_COST
        self._seen[kernel, costly] += 1
        open_minded = self._seen[kernel, costly] <= (_OPEN_MINDED_IF_COSTLY if costly else _OPEN_MINDED)
        others = () if costly else other_cases(trial, outcome.outputs, kernel, policy)
        match = next(self._holding(kernel, others, open_minded), None)
        if match is None and (found := self._trend(outcome, verdict, kernel)):
            cause, symptom = found
        # A declaration that merely switches the gain and direction checks off explains nothing.
        only_a_trend = verdict.comparisons[position].trend is not None
        advice = (
            [] if policy or only_a_trend else self._advice(outcome, verdict, trial, kernel, open_minded and not match)
        )
        if advice:
            record(outcome.result, advice=as_json(advice))
        if match:
            return match.cause, [*notes, match.note]
        notes += [symptom] if symptom else []
        notes += [f"{ADVICE_FOR_ONE_CASE}{item}" for item in narrowest(advice)]
        return cause or ("an undeclared shortcut" if advice else None), notes

    def _trend(self, outcome: Outcome, verdict: Verdict, kernel: Declaration) -> Trend | None:
        """Once a kernel has shown a trend, its smallest failures join that group too."""
        position, held = verdict.first_failed, self._held[kernel]
        output, value = outcome.outputs[position], verdict.expected[position].value
        least = 1 if held & {GAIN, ROUNDING_MODE} else _LEAST_FOR_A_TREND
        dtype = DTYPES[storage_name(output.dtype)]
        if found := trend(verdict.comparisons[position], output, value, dtype, least):
            held.add(found.cause)
        return found

    def _advice(
        self, outcome: Outcome, verdict: Verdict, trial: Trial, kernel: Declaration, open_minded: bool
    ) -> list[Advice]:
        shortcuts = declarations(trial, outcome.outputs, verdict)
        if _is_gross(verdict):  # nothing else would be advised, and each costs a run of the reference
            shortcuts = (shortcut for shortcut in shortcuts if shortcut.cause in ("flush", "nan"))
        holding = self._holding(kernel, shortcuts, open_minded)
        found = (priced(shortcut, trial, outcome.outputs, verdict, kernel) for shortcut in holding)
        return sorted(filter(None, found), key=lambda advice: advice.share)

    def _holding(
        self, kernel: Declaration, hypotheses: Iterable[Hypothesis], open_minded: bool
    ) -> Iterator[Hypothesis]:
        held = self._held[kernel]
        # Those that have held go first, so that one bug keeps one cause where the data fits several.
        for hypothesis in sorted(hypotheses, key=lambda item: item.cause not in held):
            if (hypothesis.cause in held or open_minded) and hypothesis.holds():
                held.add(hypothesis.cause)
                yield hypothesis


def _is_gross(verdict: Verdict) -> bool:
    """Whether the worst error is large even beside the largest value."""
    worst, value = verdict.comparisons[verdict.first_failed], verdict.expected[verdict.first_failed].value
    is_float = value.dtype.kind == "f" and verdict.precision.dtype.kind == "float"
    if not is_float or np.asarray(worst.got).dtype.kind in "iub":
        return False
    largest = np.abs(value).max(where=np.isfinite(value), initial=verdict.precision.dtype.tiny / LARGE_ERROR**2)
    return bool(LARGE_ERROR * largest < abs(float(worst.got) - float(worst.expected)) < np.inf)


def _on_finite_data(trial: Trial, outcome: Outcome) -> bool:
    """Whether NaN and infinities in the inputs are absent, or have nothing to do with some wrong element."""
    finite = [np.isfinite(widen(array)) for array in trial.inputs.values()]
    if all(elements.all() for elements in finite):
        return True
    # A pattern such as "every value" or a user's file has a few specials among much else; "nan" is about them.
    verdict, case = outcome.verdict, trial.case
    if verdict is None or (case.pattern in PATTERNS and not case.captures):
        return False
    position = verdict.first_failed
    wrong = verdict.comparisons[position].wrong
    if any(elements.shape != wrong.shape and not elements.all() for elements in finite):
        return False
    finite = [elements for elements in finite if elements.shape == wrong.shape]
    finite += [np.isfinite(widen(outcome.outputs[position])), np.isfinite(verdict.expected[position].value)]
    return bool(np.all([wrong, *finite], axis=0).any())


def _symptom(actual: Array, ideal: Array, wrong: Array, dtype: DType, zero: int) -> tuple[str | None, str | None]:
    """What the wrong values have in common, as a cause and a note."""
    if not wrong.any():
        return "lost precision", None
    got, want = actual[wrong].astype(np.float64), ideal[wrong].astype(np.float64)
    if np.isnan(want).all():
        return "NaN lost", "every wrong element should be NaN"
    if not np.isfinite(got).any() and np.isfinite(want).all():
        return "not finite", "every wrong element is NaN or infinite, and should be finite"
    if dtype.kind == "bool":
        return None, None
    if dtype.kind != "float" and (np.abs(got - want) == 1).all() and got.size > 2:
        sides = {"toward zero": np.abs(got - zero) < np.abs(want - zero), "too low": got < want, "too high": got > want}
        side = next((f" {name}" for name, holds in sides.items() if holds.all()), " off")
        return "rounding", f"every wrong element is one step{side}"
    if got.size > 2 and (got == got[0]).all() and (want != want[0]).any():
        return None, f"every wrong element is {got[0]:g}"
    return _narrower(actual, ideal, got - want, dtype) if dtype.kind == "float" else (None, None)


def _narrower(actual: Array, ideal: Array, errors: Array, dtype: DType) -> tuple[str | None, str | None]:
    values = ideal.astype(np.float64)
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    if not values.size or not np.isfinite(errors).all():
        return None, None
    relative = float(np.abs(errors).max() / values.max())
    for other in (DTYPES[name] for name in ("float32", "float16", "bfloat16")):
        if other.digits < dtype.digits and other.u / 64 < relative < other.u * 8:
            name = "float16 or TF32" if other.name == "float16" and dtype.name == "float32" else other.name
            stored = actual.size > 3 and np.array_equal(actual.astype(other.storage).astype(actual.dtype), actual)
            tail = f"; every output is a {other.name} value" if stored else ""
            return (
                "lost precision",
                f"the errors, about {relative:.0e} of the values, look like {name} arithmetic{tail}",
            )
    return ("lost precision" if relative < 256 * dtype.u else None), None
