"""What counts as right for one output."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


@dataclass(frozen=True)
class Rows:
    """Groups of outputs that share a statistic, and so its rounding error, as those of a softmax row do."""

    axes: Shape  # that a row runs along
    view: Shape | None = None  # the shape that those axes belong to, if it is not the output's
    shared: Array | float = 0.0  # for each row: a relative error, beyond the usual, that all rows may have alike
    own: float = math.inf  # the largest relative error of one row's statistic, where that is worth knowing

    def arrange(self, output: Array) -> Array:
        """As (rows, length)."""
        array = output if self.view is None else output.reshape(self.view)
        length = math.prod(array.shape[axis] for axis in self.axes)
        return np.moveaxis(array, self.axes, range(-len(self.axes), 0)).reshape(-1, length)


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
    rows: Rows | None = None
    """Which outputs share their errors, for the gain check. By default none do."""
    shared: float = 0.0
    """Without `rows`: a relative error, beyond the usual, that most elements may have alike."""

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
