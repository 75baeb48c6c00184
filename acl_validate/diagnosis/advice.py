"""What it would cost to declare a shortcut, and whether the error is too large to be put down to one."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType, widen
from acl_validate.core.facts import LARGE_ERROR, Advice
from acl_validate.diagnosis.hypotheses import Hypothesis
from acl_validate.runner.trial import Trial, Verdict
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.tolerance.elements import Output
from acl_validate.tolerance.precision import Precision

_UNDERFLOWS = 4  # an error of this many smallest normal numbers is slight, whatever the value


class _Errors(NamedTuple):
    """Of one output, flat and in its own units."""

    seen: Array  # 0 for an element that was right without the declaration
    admitted: Array
    size: Array  # what each is measured against
    dtype: DType

    def shares(self, errors: Array) -> Array:
        slight = _UNDERFLOWS * self.dtype.tiny if self.dtype.kind == "float" else 0.0
        return np.where(errors > slight, errors / self.size, 0.0)


def priced(
    shortcut: Hypothesis, trial: Trial, outputs: Sequence[Array], verdict: Verdict, kernel: Declaration
) -> Advice | None:
    """`shortcut` is a declaration that holds, and `verdict` the one without it. None if it should not be advised."""
    assert shortcut.precision is not None
    option, value = shortcut.cause, shortcut.value
    if option == "nan":
        return Advice(option, value, 0.0, "the other treatment of NaN, and no larger error")
    errors = [
        _errors(trial, outputs, comparison.wrong, shortcut.precision, position)
        for position, comparison in enumerate(verdict.comparisons)
    ]
    # A worst-case bound can be wide enough to cover a plain bug, so passing under it does not show a shortcut.
    if option == "flush":
        if _flush_explains_too_little(errors, trial, outputs, verdict):
            return None
    elif any((found.shares(found.seen) > LARGE_ERROR).any() for found in errors):
        return None
    costs = [_cost(found) for found in errors]
    if option == "ulps":
        costs += [_cost_of_ulps(value, DTYPES[name]) for name in kernel.dtypes if DTYPES[name].kind == "float"]
    share, admits = max(costs)
    return Advice(option, value, share, admits + (", and zero for any subnormal number" if option == "flush" else ""))


def let_through(trial: Trial, outputs: Sequence[Array], verdict: Verdict) -> float | None:
    """For outputs that passed: the largest error that needed the kernel's shortcuts, as a share of the value.

    It is 0 if they would pass anyway, and None if the kernel declares no shortcut.
    """
    declared = verdict.precision
    plain = _without_shortcuts(declared)
    if plain == declared:
        return None
    if not declared.flush and not any(comparison.margin for comparison in verdict.comparisons):
        return 0.0  # there is no error, which spares a second run of the reference
    try:
        strict = trial.judge_as(outputs, plain)
    except Exception:  # a user's bound may be written for the declared arithmetic alone
        return None
    if strict.passed:
        return 0.0
    largest = sys.float_info.min
    for position, comparison in enumerate(strict.comparisons):
        if not comparison.passed:
            # Where the errors failed only when taken together, all of them count.
            failed = comparison.wrong if comparison.wrong.any() else np.isfinite(verdict.expected[position].value)
            errors = _errors(trial, outputs, failed, declared, position)
            largest = max(largest, float((errors.seen / errors.size).max(initial=0)))
    return min(largest, sys.float_info.max)


def _without_shortcuts(declared: Precision) -> Precision:
    plain = Precision(declared.dtype, nan=declared.nan, compute=declared.compute, graph=declared.graph)
    narrower = declared.accumulator.digits < plain.accumulator.digits or declared.integer_sums != plain.integer_sums
    return plain if narrower else replace(plain, accumulate=declared.accumulate)


def _flush_explains_too_little(
    errors: Sequence[_Errors], trial: Trial, outputs: Sequence[Array], verdict: Verdict
) -> bool:
    """Taking a subnormal input for zero can change a result entirely, and is just what the option is for.

    It also lets each term of a sum underflow. That covers errors with other causes, which are small in a short sum
    and of any size in a long one. So what flushed inputs do not explain must be as slight as an underflow.
    """
    still_wrong = _with_inputs_flushed(trial).judge_as(outputs, verdict.precision).comparisons
    return any(found.shares(found.seen)[left.wrong.reshape(-1)].any() for found, left in zip(errors, still_wrong))


def _errors(trial: Trial, outputs: Sequence[Array], wrong: Array, precision: Precision, position: int) -> _Errors:
    actual, encoding = outputs[position], trial.encoding(position)
    output = Output(actual.reshape(-1), actual.shape, encoding, precision, None)
    judged = output.judge(trial.expected(precision)[position], slice(None))
    wanted = judged.check.expected.astype(np.float64)
    distance = np.nan_to_num(np.abs(output.flat.astype(np.float64) - wanted), nan=np.inf, posinf=np.inf)
    seen = np.where(wrong.reshape(-1) & ~judged.unchecked, distance, 0.0)
    has_bound = np.isfinite(wanted) & np.isfinite(judged.check.allowed) & ~judged.unchecked
    admitted = np.maximum(seen, np.where(has_bound, judged.check.allowed, 0.0))
    return _Errors(seen, admitted, _sizes(wanted, encoding.dtype), encoding.dtype)


def _sizes(wanted: Array, dtype: DType) -> Array:
    """Each value's size, or the output's usual size if that is more: near a zero, any error is a large share."""
    if dtype.kind == "quantized":
        return np.full(wanted.shape, float(dtype.max - dtype.min))
    sizes = np.where(np.isfinite(wanted), np.abs(wanted), 0.0)
    least = dtype.tiny if dtype.kind == "float" else 1.0
    usual = float(np.median(sizes[sizes > 0])) if sizes.any() else least
    return np.maximum(sizes, max(usual, least))


def _with_inputs_flushed(trial: Trial) -> Trial:
    inputs = dict(trial.inputs)
    for name, tensor in trial.case.inputs.items():
        if tensor.dtype.kind == "float":
            values = widen(inputs[name])
            flushed = np.where(np.abs(values) < tensor.dtype.tiny, values * 0, values)
            inputs[name] = flushed.astype(tensor.dtype.storage)
    return Trial(trial.case, inputs=inputs)


def _cost(errors: _Errors) -> tuple[float, str]:
    shares = errors.shares(errors.admitted)
    if not shares.any():
        return 0.0, f"errors of up to {errors.admitted.max(initial=0):.2g}"
    worst = int(shares.argmax())
    share, error = float(shares[worst]), float(errors.admitted[worst])
    if not np.isfinite(share):
        return sys.float_info.max, "errors of any size"
    if errors.dtype.kind == "quantized":
        return share, f"errors of up to {error:.2g} steps ({_percent(share)} of the range)"
    return share, f"errors of up to {_percent(share)} ({error:.2g} where values are about {errors.size[worst]:.2g})"


def _cost_of_ulps(ulps: int, dtype: DType) -> tuple[float, str]:
    """The count holds for every type of the kernel, and goes furthest in the coarsest."""
    share = ulps * 2 * dtype.u
    return share, f"errors of up to {_percent(share)} in {dtype.name}"


def _percent(share: float) -> str:
    return f"{100 * share:,.0f}%" if 0.1 <= share < 1e4 else f"{100 * share:.2g}%"
