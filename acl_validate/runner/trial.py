"""A case with its data, and the verdict on a kernel's outputs for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array, widen
from acl_validate.core.policies import Policy
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.inputs.empty_sums import with_neutral_term
from acl_validate.fixtures.inputs.patterns import RANDOM_TERMS, STATISTICAL, VARIED
from acl_validate.fixtures.inputs.repeats import repeated_axes, with_repeats
from acl_validate.signatures.cases.modifiers import has_no_output
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.signature import size
from acl_validate.tolerance.compare import Comparison, compare
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision, precision_of
from acl_validate.tolerance.rules import Encoding, encoding_of


@dataclass(frozen=True)
class Verdict:
    precision: Precision
    expected: Sequence[Expected]
    comparisons: Sequence[Comparison]

    @property
    def passed(self) -> bool:
        return all(comparison.passed for comparison in self.comparisons)

    @property
    def first_failed(self) -> int:
        return next(position for position, comparison in enumerate(self.comparisons) if not comparison.passed)

    @property
    def wrong(self) -> int:
        return sum(int(comparison.wrong.sum()) for comparison in self.comparisons)


class Trial:
    """Several kernels can share one, and with it the inputs and the reference's work."""

    def __init__(self, case: Case, seed: int = 0, inputs: Mapping[str, Array] | None = None) -> None:
        self.case, self.seed, self.fixture = case, seed, find_fixture(case.op)
        self._inputs, self.size = inputs, size(case)
        # Values from a file, or repeated by a stride of 0, are not as independent as their pattern says.
        self._is_independent = not case.captures and not ("+strided" in case.data and repeated_axes(case))
        self._expected: dict[Precision, list[Expected]] = {}
        self._cost: int | None = None

    @property
    def cost(self) -> int:
        if self._cost is None:
            self._cost = self.fixture.signature.cost(self.case)
        return self._cost

    @property
    def inputs(self) -> Mapping[str, Array]:
        if self._inputs is None:
            self._inputs = with_repeats(self.case, self.fixture.inputs(self.case, self.seed))
        return self._inputs

    def earlier_inputs(self) -> Mapping[str, Array]:
        """Other data of the same shapes, for the first of two calls."""
        return with_repeats(self.case, self.fixture.inputs(self.case, f"{self.seed} first"))

    def expected(self, precision: Precision) -> list[Expected]:
        if "+empty" in self.case.data and has_no_output(self.case):
            return [Expected(widen(np.zeros(tensor.shape, tensor.dtype.storage))) for tensor in self.case.outputs]
        if precision not in self._expected:
            on_this_data = replace(precision, random_terms=True) if self._is_stock(RANDOM_TERMS) else precision
            case, inputs = with_neutral_term(self.case, self.inputs)
            self._expected[precision] = self.fixture.expect(case, inputs, on_this_data)
        return self._expected[precision]

    def _is_stock(self, patterns: Sequence[str]) -> bool:
        """Whether the data is one of those patterns as we generate them. A user's operator may make them otherwise."""
        return self._has_pattern(patterns) and self.fixture.thorough

    def _has_pattern(self, patterns: Sequence[str]) -> bool:
        pattern = "small" if self.case.pattern in self.fixture.rescaled_patterns else self.case.pattern
        return pattern in patterns and self._is_independent

    def ideal(self, precision: Precision) -> list[Array]:
        """The reference's outputs, rounded to their types."""
        return [self.encoding(position).encode(item.value) for position, item in enumerate(self.expected(precision))]

    def _floats(self) -> dict[str, Array]:
        return {name: widen(a) for name, a in self.inputs.items() if self.case.inputs[name].dtype.kind == "float"}

    def has_nan(self) -> bool:
        return any(np.isnan(array).any() for array in self._floats().values())

    def judge(self, outputs: Sequence[Array], kernel: Declaration, policy: Policy | None = None) -> Verdict:
        """`outputs` are channel-first. A kernel that leaves NaN open must keep to one reading throughout the case."""
        verdict = self.judge_as(outputs, precision_of(kernel, self.case.dtype), policy)
        if verdict.passed or kernel.nan in ("propagate", "ignore") or verdict.precision.dtype.kind != "float":
            return verdict
        # An index, as of argmax, cannot show that NaN was met.
        values = [expected.value for expected in verdict.expected]
        meets_nan = any(np.isnan(value).any() if value.dtype.kind == "f" else self.has_nan() for value in values)
        # Flushing can make one, as when a subnormal number over 0 becomes 0 / 0.
        if not meets_nan and not any(self._flushed(0, verdict.precision)):
            return verdict
        other = self.judge_as(outputs, replace(verdict.precision, nan="ignore"), policy)
        return other if other.passed or other.wrong < verdict.wrong else verdict

    def judge_as(self, outputs: Sequence[Array], precision: Precision, policy: Policy | None = None) -> Verdict:
        expected = self.expected(precision)
        statistical = self._has_pattern(STATISTICAL)
        comparisons = [
            compare(
                outputs,
                position,
                item,
                self.encoding(position),
                precision,
                policy=policy,
                statistical=statistical,
                gain_shows=self._is_stock(VARIED),
                more=self._flushed(position, precision) if policy is None else (),
            )
            for position, item in enumerate(expected)
        ]
        return Verdict(precision, expected, comparisons)

    def encoding(self, position: int) -> Encoding:
        return encoding_of(self.case, position)

    def _flushed(self, position: int, precision: Precision) -> Iterator[Expected]:
        """The result if subnormal inputs are taken for zero."""
        inputs, taken = dict(self.inputs), []
        for name, values in self._floats().items():
            dtype = self.case.inputs[name].dtype
            subnormal = (values != 0) & (np.abs(values) < dtype.tiny)
            if precision.flushes(dtype) and subnormal.any():
                inputs[name] = np.where(subnormal, values * 0, values).astype(dtype.storage)
                taken.append(values[subnormal])
        if taken:
            flushed = self.fixture.expect(*with_neutral_term(self.case, inputs), precision)[position]
            yield flushed
            # A kernel that selects by comparing hands on the bits of an input that it took for zero.
            zeros = np.concatenate(taken)
            yield Expected(
                flushed.value, accepts=lambda outputs: (flushed.value == 0) & np.isin(widen(outputs[position]), zeros)
            )
