"""Why an output of zeros may pass a case. Each reason is worked out from the data, or from what reports count."""

from dataclasses import dataclass, replace

import numpy as np

from acl_validate.core.dtypes import widen
from acl_validate.runner.trial import Trial
from acl_validate.signatures.cases import make_case, row_of
from acl_validate.tolerance.precision import Precision


@dataclass(frozen=True)
class Output:
    trial: Trial
    precision: Precision
    position: int

    @property
    def dtype(self):
        return self.trial.case.outputs[self.position].dtype

    @property
    def expected(self):
        return self.trial.expected(self.precision)[self.position]

    def reference(self, nan="propagate", **inputs):
        """In the output's type, under that reading of NaN and with those inputs replaced."""
        trial = Trial(self.trial.case, inputs={**self.trial.inputs, **inputs})
        return widen(trial.ideal(replace(self.precision, nan=nan))[self.position])


def zero_is_the_answer(output):
    return output.reference() == 0


def it_is_unchecked(output):
    """A kernel gets no credit for these elements, and the report counts them."""
    return output.expected.unchecked is not None and output.expected.unchecked


def its_bound_is_too_wide_to_give_credit(output):
    """Zeros must then be counted as unchecked wherever they are far from the answer."""
    expected, trial = output.expected, output.trial
    zeros = [np.zeros_like(ideal) for ideal in trial.ideal(output.precision)]
    counted = trial.judge_as(zeros, output.precision).comparisons[output.position].unchecked
    sizes = np.abs(np.nan_to_num(expected.value.astype(float), posinf=0, neginf=0))
    far = sizes >= sizes.sum() / max(np.count_nonzero(sizes), 1)
    return 0 < np.count_nonzero(far) <= counted


def an_integer_cannot_hold_nan(output):
    return output.dtype.kind != "float" and np.isnan(output.expected.value)


def a_subnormal_answer_may_be_flushed(output):
    return output.dtype.kind == "float" and abs(output.expected.value) < output.dtype.tiny


def a_maximum_may_drop_nan(output):
    """So relu(NaN) may be 0."""
    return output.reference(nan="ignore") == 0


def a_zero_may_be_the_last_write(output):
    """Of several updates to one element any may win."""
    case, inputs = output.trial.case, output.trial.inputs
    if not case.op.startswith("scatter") or case.attrs["reduction"] != "none":
        return False
    counting = make_case(case.op, row_of(case) | {"dtype": "int32", "reduction": "add"})
    zero_updates = {"x": np.zeros(inputs["x"].shape, np.int32), "updates": (inputs["updates"] == 0).astype(np.int32)}
    (zeros_written,) = Trial(counting, inputs={**inputs, **zero_updates}).expected(output.precision)
    return zeros_written.value > 0


REASONS = (
    zero_is_the_answer,
    it_is_unchecked,
    an_integer_cannot_hold_nan,
    a_subnormal_answer_may_be_flushed,
    a_maximum_may_drop_nan,
    a_zero_may_be_the_last_write,
    its_bound_is_too_wide_to_give_credit,
)


def zeros_have_a_reason(trial, precision):
    """Whether some reason holds for each element of each output."""
    return all(_is_explained(Output(trial, precision, position)) for position in range(len(trial.case.outputs)))


def _is_explained(output):
    explained = np.zeros(output.expected.value.shape, bool)
    for reason in REASONS:
        explained |= reason(output)
        if explained.all():
            return True
    return False
