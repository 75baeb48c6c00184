"""The rule for each operation. The one table serves NumPy's names, SciPy's and torch's.

What is missing here, a front end writes in terms of what is not.
"""

from functools import partial

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived import rules
from acl_validate.tolerance.derived.rules import Rule
from acl_validate.tolerance.derived.steps import Step

_NEW_ARRAYS = """empty empty_like empty_permuted empty_strided eye fill full full_like new_empty new_empty_strided
new_full new_ones new_zeros ones ones_like scalar_tensor zero zeros zeros_like"""
_MOVES = """append array_split as_strided_scatter atleast_1d atleast_2d atleast_3d block broadcast_arrays broadcast_to
cat channel_shuffle choose clone column_stack complex compress concatenate conj conj_physical conjugate constant_pad_nd
copy copy_to delete diag diag_embed diagflat diagonal diagonal_backward diagonal_scatter dsplit dstack embedding
expand_dims extract fftshift flatten flip fliplr flipud gather hsplit hstack ifftshift im2col imag index index_copy
index_fill index_put index_select insert lift_fresh_copy masked_fill masked_scatter masked_select matrix_transpose
meshgrid moveaxis pad permute_dims pixel_shuffle pixel_unshuffle positive put ravel real reflection_pad1d
reflection_pad2d reflection_pad3d repeat repeat_interleave replication_pad1d replication_pad2d replication_pad3d
reshape resize rev roll rollaxis rot90 scatter select select_backward select_scatter slice_backward slice_scatter
sliding_window_view split squeeze stack swapaxes take take_along_axis tile transpose tril trim_zeros triu unsafe_index
unsafe_split unsafe_split_with_sizes unsafe_view unstack upsample_nearest1d upsample_nearest2d upsample_nearest3d
upsample_nearest_exact1d upsample_nearest_exact2d upsample_nearest_exact3d vsplit vstack where"""
_SELECTIONS = """abs absolute adaptive_max_pool2d adaptive_max_pool3d amax amin aminmax clamp clamp_max clamp_min clip
copysign cummax cummin fabs fmax fmin hardshrink_backward hardtanh kthvalue max max_pool2d_with_indices
max_pool3d_with_indices max_unpool2d maximum median min minimum mode nan_to_num nanmax nanmedian nanmin neg negative
partition relu softshrink_backward unique unique2 unique_consecutive unique_dim"""
_WHOLE_NUMBERS = "ceil fix floor frexp ldexp modf rint round sgn sign trunc"
_QUESTIONS = """all any count_nonzero iscomplexobj isfinite isinf isnan isneginf isposinf isrealobj logical_and
logical_not logical_or logical_xor may_share_memory ndim shape shares_memory signbit size"""
_PLACES = "argmax argmin argwhere flatnonzero lexsort nanargmax nanargmin nonzero stable_sort"
_ORDERS = "argpartition argsort sort topk"
_COMPARISONS = """allclose array_equal bucketize digitize eq equal ge greater greater_equal gt heaviside isclose isin le
less less_equal lt ne not_equal searchsorted"""

_ARITHMETIC = """arange deg2rad degrees div divide kron linspace mul multiply outer rad2deg radians reciprocal sqrt
square"""
_FUNCTIONS = """acos acosh angle arccos arccosh arcsin arcsinh arctan arctan2 arctanh asin asinh atan atan2 atanh
bessel_i0 bessel_i0e bessel_i1 bessel_i1e cbrt cosh digamma entr erf_inv erfc erfcinv erfcx erfinv gamma gammainc
gammaincc gammaln hypot i0 i0e i1 i1e igamma igammac kl_div lgamma log log10 log2 log_ndtr logit logspace ndtri polar
polygamma psi rel_entr rsqrt sinc tan xlog1py xlogy"""
_SUMS = """adaptive_avg_pool2d adaptive_avg_pool2d_backward adaptive_avg_pool3d adaptive_avg_pool3d_backward avg_pool2d
avg_pool2d_backward avg_pool3d avg_pool3d_backward bincount cumsum cumulative_sum embedding_bag
embedding_bag_forward_only fft fft2 fft_c2c fft_c2r fft_r2c fftn ifft ifft2 ifftn irfft irfft2 irfftn mean nancumsum
nanmean nansum rfft rfft2 rfftn sum trace"""
# These add to their result in place, and so in its type.
_SCATTERED_SUMS = """adaptive_max_pool2d_backward adaptive_max_pool3d_backward col2im embedding_bag_backward
embedding_dense_backward index_add max_pool2d_with_indices_backward max_pool3d_with_indices_backward
reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward replication_pad1d_backward
replication_pad2d_backward replication_pad3d_backward scatter_add scatter_reduce scattered_sum unfold_backward
upsample_bicubic2d_backward upsample_bilinear2d_backward upsample_linear1d_backward upsample_nearest1d_backward
upsample_nearest2d_backward upsample_nearest3d_backward upsample_nearest_exact1d_backward
upsample_nearest_exact2d_backward upsample_nearest_exact3d_backward upsample_trilinear3d_backward"""
_PRODUCTS = """bmm convolution convolution_backward convolve correlate dot einsum inner matmul matvec mm mv tensordot
trilinear vdot vecdot vecmat"""
_STABLE_METHODS = """cdist_backward cholesky cholesky_inverse cholesky_solve corrcoef cov cross det gradient interp inv
linalg_cholesky_ex linalg_det linalg_inv_ex linalg_matrix_exp linalg_pinv linalg_slogdet linalg_solve_ex
linalg_solve_triangular nanpercentile nanquantile nanstd nanvar percentile pinv quantile slogdet solve trapezoid
triangular_solve"""

_NAMES: list[tuple[Rule, str]] = [
    *((rules.exact, names) for names in (_NEW_ARRAYS, _MOVES, _SELECTIONS, _WHOLE_NUMBERS, _QUESTIONS, _PLACES)),
    (rules.comparison, _COMPARISONS),
    (rules.ordering, _ORDERS),
    (rules.addition, "add rsub sub subtract"),
    (rules.arithmetic, _ARITHMETIC),
    (rules.remainder, "divmod floor_divide fmod remainder"),
    (rules.power, "float_power pow power"),
    (rules.function, _FUNCTIONS),
    (rules.exponential, "exp exp2 exp10"),
    (partial(rules.function, library=1.0), "cos erf sin sinh tanh"),
    (partial(rules.function, near_one=rules.NEAR_ONE), "expit log_expit logaddexp logaddexp2 ndtr sigmoid"),
    (rules.accurate_near_zero, "expm1 log1p"),
    (rules.summed, _SUMS),
    (partial(rules.summed, stored_each_time=True), _SCATTERED_SUMS),
    (rules.products, _PRODUCTS),
    (rules.multiplied, "cumprod cumulative_prod prod"),
    (rules.stable, _STABLE_METHODS),
]
RULES: dict[str, Rule] = {name: rule for rule, names in _NAMES for name in names.split()}

CHOICES = frozenset(f"{_PLACES} {_ORDERS}".split())
"""The operations that give indices. A front end notes one of these for any other that does."""


def no_rule(name: str) -> UsageError:
    return UsageError(
        f"the derived bound has no rule for {name}: write that step of the reference with other operations"
    )


def apply(rule: Rule, step: Step) -> list[Array]:
    """The step's results, disturbed as the rule says."""
    is_exact = step.noise.exact or not (step.operands or rule is rules.arithmetic)
    results = rules.exact(step) if is_exact else rule(step)
    step.steps.note(step.name, sum(result.size for result in results))
    return results
