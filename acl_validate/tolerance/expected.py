"""What counts as right for one output."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from acl_validate.core.dtypes import Array


@dataclass(frozen=True)
class Expected:
    """The output must be some number within `error` of `value`, rounded once to the output's type.

    So an error of 0 asks for correct rounding. All arrays broadcast against `value`. Where `value` is finite and
    `error` is not, the element is unchecked.
    """

    value: Array
    error: Array | float = 0.0
    _: KW_ONLY
    unchecked: Array | None = None
    """True for the elements that have no agreed value."""
    others: Callable[[], Iterable["Expected"]] | None = None
    """The results of other discrete choices; each element may match any. Called only if some element needs it."""
    accepts: Callable[[Sequence[Array]], Array] | None = None
    """Given all the actual outputs, the elements of this one that are right though they differ from `value`."""
    noise: Array | None = None
    """The largest standard deviation of the rounding error on signed random data, for the RMS check."""
    bias: Array | float = 0.0
    """The part of `error` that is not in `noise`, and that the RMS check therefore allows in full."""
    step: Array | float | None = None
    """For a quantised sum, the real value of one unit of the accumulator. It limits the fixed-point slack."""

    def without(self, unchecked: Array) -> "Expected":
        """The same, with more elements left unchecked."""
        if not unchecked.any():
            return self
        return replace(self, unchecked=unchecked if self.unchecked is None else unchecked | self.unchecked)

    def scaled(self, value: Array, factor: Array | float, own: Array | float = 0.0) -> "Expected":
        """The next step of a computation: it gives `value`, magnifies errors by `factor`, and adds its `own`."""
        return replace(
            self,
            value=value,
            error=self.error * factor + own,
            noise=None if self.noise is None else self.noise * factor,
            bias=self.bias * factor + own,
            step=None if self.step is None else self.step * factor,
        )
