"""What each operation of a reference may lose in a kernel. The one table serves NumPy's names and torch's.

Errors are standard deviations in units of u. A rounding's own is about 0.4 u, so each has room to spare.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived.steps import Step
from acl_validate.tolerance.shortcuts import shortened
from acl_validate.tolerance.sums import leaning_roundings

Rule: TypeAlias = Callable[[Step], list[Array]]

_TIE_BREAK = 2.0**-40
_LEAN = 1 / 16  # of the worst case: a sum that leans reaches about half of it, which is then 8 deviations


def exact(step: Step) -> list[Array]:
    """Moves and selections lose nothing. A choice changes when the noise of earlier steps makes it."""
    return step.compute([operand.value for operand in step.operands])


def comparison(step: Step) -> list[Array]:
    """Exact, but a constant may have been rounded first."""
    return step.compute(step.values())


def ordering(step: Step) -> list[Array]:
    """Equal keys may come in any order, so the probes tell them apart."""
    keys, *others = step.values()
    found = step.compute([keys, *others])
    if not step.noise.probing:
        return found
    shuffled = step.compute([step.noise.added(keys, _TIE_BREAK * np.abs(keys) + 1e-300), *others])
    return [values if values.dtype.kind == "f" else places for values, places in zip(found, shuffled)]


def arithmetic(step: Step, cancels: bool = False) -> list[Array]:
    """One rounding. A sum of two that cancels gets half a rounding of its terms, as the kernel may group or scale them
    otherwise: x a - m a for (x - m) a."""
    values = step.values()
    (result,) = step.compute(values)
    if _is_exact(step, result):
        return [result]
    least = step.u / 2 * np.abs(min(values, key=np.size)) if cancels and len(values) > 1 else None
    disturbed = step.stored(result, step.u, least)
    if step.grade.made and result.dtype.kind == "f":
        disturbed = np.where(step.grade.dtype.round(result) == result, result, disturbed)
    return [disturbed]


def _is_exact(step: Step, result: Array) -> bool:
    """Masks and signs have no errors. With any, (1 - mask) * -1e9 would have large ones."""
    arrays = [result, *(operand.value for operand in step.operands)]
    if not result.size or any(array.flat[0] not in (-1, 0, 1) for array in arrays):
        return not result.size
    return all(np.array_equal(np.sign(array), array) for array in arrays)


def function(step: Step, near_one: float = 0.0, library: float = 0.0) -> list[Array]:
    """In float32, 2 u on the argument and 4 u on the result. In 16 bits most of that is lost in float32 still.

    Some are computed through a number near 1, and keep its absolute error: `near_one` roundings if any kernel may
    do that in its own type, and `library` roundings if only a library would, in float32.
    """
    first, *others = step.values()
    if step.operands[0].grade is not None:
        first = step.noise.added(first, (step.u + step.library_u) * np.abs(first))
    declared = step.noise.precision.ulps * step.noise.precision.u / 2
    relative = 1.5 * step.u + 2.5 * step.library_u + declared
    least = near_one * step.u + library * step.library_u
    return [step.stored(result, relative, least or None) for result in step.compute([first, *others])]


def accurate_near_zero(step: Step) -> list[Array]:
    """A reference that names expm1 or log1p means it. Inside elu or softplus, a kernel may use exp or log."""
    return function(step, near_one=0.5 if step.steps.hidden else 0.0)


def power(step: Step) -> list[Array]:
    """A small whole power is a few products. Any other may be exp(y log x), which magnifies the logarithm's error."""
    values = step.values()
    (result,) = step.compute(values)
    by_products = step.operands[0].grade is not None and all(
        grade is None and value in (-2, -1, 0, 1, 2, 3, 4) for value, grade in step.operands[1:]
    )
    if by_products:
        return [step.stored(result, 1.25 * step.u)]
    size = np.abs(result)
    logarithm = np.abs(np.log(np.where(size > 0, size, 1)))
    return [step.stored(result, 1.5 * step.u + 2.5 * step.library_u, 2 * step.library_u * logarithm * size)]


def summed(step: Step, products: bool = False, stored_each_time: bool = False) -> list[Array]:
    """A sum of n terms t gets u sqrt(n) (|y| + sqrt(sum t^2)) with the accumulator's u, and is then stored. Each term
    may have been rounded too, as when the kernel scales before the sum and the reference after it.

    Disturbing one factor of every term gives the part in sqrt(sum t^2), with no second sum.
    """
    precision, values, terms = step.noise.precision, step.values(), step.terms()
    sum_u = step.u if stored_each_time else max(precision.sum_u, step.library_u)
    lean = _LEAN * float(leaning_roundings(terms, precision))
    of_result = math.sqrt(terms) + lean
    of_terms = math.sqrt(terms) + (0 if precision.random_terms else lean)
    if precision.summation == "sequential":  # the partial sums may be as large as all the terms together
        of_terms *= math.sqrt(terms) / 2

    leaning = 0.0
    if products:
        values, leaning = _as_factors(step, values)
    for place in _disturbed_operands(step, products):
        values[place] = step.noise.added(values[place], (step.u / 2 + sum_u * of_terms) * np.abs(values[place]))
    results = [step.stored(result, step.u + sum_u * of_result + leaning) for result in step.compute(values)]
    return [step.noise.within_range(result, precision.accumulator) for result in results]


def _disturbed_operands(step: Step, products: bool) -> list[int]:
    """Of two factors the smaller will do. A third is a bias or a factor of partial sums."""
    arrays = [place for place, operand in enumerate(step.operands) if operand.grade is not None]
    if products and len(arrays) > 1:
        return [min(arrays[:2], key=lambda place: step.operands[place].value.size), *arrays[2:]]
    return arrays


def _as_factors(step: Step, values: list[Array]) -> tuple[list[Array], float]:
    """Matrix hardware takes its operands in the kernel's type or a declared one, whatever the reference casts them to.
    Also gives the relative error that truncating them leaves in the result."""
    working, leaning = step.noise.precision.working, 0.0
    for place, (_, grade) in enumerate(step.operands[:2]):
        if grade is None or step.grade.made or values[place].dtype.kind != "f":
            continue
        if grade.dtype.max > 2 * working.max and not step.steps.hidden:
            values[place] = step.noise.rounded(values[place], 0.0, working)
        if (lost := shortened(values[place], step.noise.precision, first=place == 0)) is not None:
            values[place] = step.noise.added(values[place], lost.error / 2)
            leaning += lost.leaning / 2
    return values, leaning


def multiplied(step: Step) -> list[Array]:
    """A product of n factors has n roundings, and a kernel may keep it in its own type."""
    values = step.values()
    (result,) = step.compute(values)
    factors = max(values[0].shape, default=1) if result.size == values[0].size else values[0].size / max(result.size, 1)
    return [step.stored(result, step.u * math.sqrt(factors) + step.library_u * factors * _LEAN)]


def solved(step: Step) -> list[Array]:
    """A stable solver gives the exact answer to a problem that is a few roundings away."""
    relative = step.u + 2 * step.library_u * math.sqrt(max(step.operands[0].value.shape[-2:]))
    nearby = [step.noise.added(value, relative * np.abs(value)) for value in step.values()]
    return [step.stored(result, relative) for result in step.compute(nearby)]


_NAMES: list[tuple[Rule, str]] = [
    # Moves.
    (
        exact,
        """append array_split atleast_1d atleast_2d atleast_3d block broadcast_arrays broadcast_to cat channel_shuffle
        choose clone column_stack complex compress concatenate conj conj_physical conjugate constant_pad_nd copy
        delete diag diag_embed diagflat diagonal diagonal_backward diagonal_scatter dsplit dstack embedding empty
        empty_like empty_strided expand_dims extract eye fftshift fill flatten flip fliplr flipud full full_like
        gather hsplit hstack ifftshift im2col imag index index_copy index_fill index_put index_select insert
        lift_fresh_copy
        masked_fill masked_scatter masked_select matrix_transpose meshgrid moveaxis new_empty new_empty_strided new_full
        new_ones new_zeros ones ones_like pad permute_dims pixel_shuffle pixel_unshuffle positive ravel real
        reflection_pad1d reflection_pad2d reflection_pad3d repeat repeat_interleave replication_pad1d replication_pad2d
        replication_pad3d reshape resize roll rollaxis rot90 scalar_tensor scatter select select_backward
        select_scatter slice_backward slice_scatter sliding_window_view split squeeze stack swapaxes take
        take_along_axis tile transpose tril triu unsafe_index unsafe_split unsafe_split_with_sizes unsafe_view unstack
        upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_nearest_exact1d upsample_nearest_exact2d
        upsample_nearest_exact3d vsplit vstack where zero zeros zeros_like as_strided_scatter""",
    ),
    # Selections, signs and whole numbers.
    (
        exact,
        """abs absolute adaptive_max_pool2d adaptive_max_pool3d all amax amin aminmax any argmax argmin argwhere
        ceil clamp clamp_max clamp_min clip copysign count_nonzero cummax cummin fabs fix flatnonzero floor fmax fmin
        frexp hardtanh isfinite isinf isnan isneginf isposinf kthvalue ldexp logical_and logical_not logical_or
        logical_xor max max_pool2d_with_indices max_pool3d_with_indices max_unpool2d maximum median min minimum
        nan_to_num nanargmax nanargmin nanmax nanmin ndim neg negative nonzero partition relu result_type rint
        round shape sgn sign signbit size trunc unique iscomplexobj isrealobj stable_sort""",
    ),
    (
        comparison,
        """allclose array_equal bucketize digitize eq equal ge greater greater_equal gt heaviside isclose isin le less
        less_equal lt ne not_equal searchsorted""",
    ),
    (ordering, "argpartition argsort sort topk"),
    (partial(arithmetic, cancels=True), "add rsub sub subtract"),
    (arithmetic, "arange deg2rad div divide kron linspace mul multiply outer rad2deg reciprocal sqrt square"),
    (power, "float_power pow power"),
    (
        function,
        """acos acosh angle arccos arccosh arcsin arcsinh arctan arctan2 arctanh asin asinh atan atan2 atanh cbrt cosh
        digamma erfc erfcx erfinv exp exp2 floor_divide fmod gammaln hypot i0 lgamma log log10 log2 log_ndtr logit
        logspace polar psi remainder rsqrt special_erfcx special_log_ndtr tan xlogy""",
    ),
    (partial(function, library=1.0), "cos erf sin sinh tanh"),
    (partial(function, near_one=1 / 3), "expit log_expit logaddexp logaddexp2 ndtr sigmoid"),
    (accurate_near_zero, "expm1 log1p"),
    (
        summed,
        """adaptive_avg_pool2d adaptive_avg_pool2d_backward adaptive_avg_pool3d adaptive_avg_pool3d_backward avg_pool2d
        avg_pool2d_backward avg_pool3d avg_pool3d_backward bincount cumsum cumulative_sum fft fft2 fft_c2c fft_c2r
        fft_r2c fftn ifft ifft2 ifftn irfft irfft2 irfftn mean nancumsum nanmean nansum rfft rfft2 rfftn sum trace""",
    ),
    (
        partial(summed, stored_each_time=True),
        """adaptive_max_pool2d_backward adaptive_max_pool3d_backward col2im embedding_dense_backward index_add
        max_pool2d_with_indices_backward max_pool3d_with_indices_backward reflection_pad1d_backward
        reflection_pad2d_backward replication_pad1d_backward replication_pad2d_backward scatter_add scatter_reduce
        scattered_sum unfold_backward upsample_bilinear2d_backward upsample_linear1d_backward
        upsample_nearest1d_backward upsample_nearest2d_backward""",
    ),
    (
        partial(summed, products=True),
        """bmm convolution convolution_backward convolve correlate dot einsum inner matmul matvec mm mv tensordot vdot
        vecdot vecmat""",
    ),
    (multiplied, "cumprod cumulative_prod prod"),
    (solved, "cholesky inv linalg_cholesky_ex linalg_inv_ex linalg_solve_ex linalg_solve_triangular solve"),
]
RULES: dict[str, Rule] = {name: rule for rule, names in _NAMES for name in names.split()}


def no_rule(name: str) -> UsageError:
    return UsageError(
        f"the derived bound has no rule for {name}: write that step of the reference with other operations"
    )


def apply(rule: Rule, step: Step) -> list[Array]:
    """The step's results, disturbed as the rule says."""
    results = exact(step) if step.noise.exact or (not step.operands and rule is not arithmetic) else rule(step)
    step.steps.note(sum(result.size for result in results))
    return results
