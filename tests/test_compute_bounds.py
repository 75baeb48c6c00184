"""What the bound of a sum of products lets through, and the data that it is given."""

import numpy as np
import pytest

from acl_validate.core.errors import InvalidCase
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.trial import Trial, precision_of
from acl_validate.selfcheck.kernels import convolution, matrix
from acl_validate.selfcheck.kernels.arithmetic import keep_bits
from acl_validate.signatures import make_case
from acl_validate.signatures.declaration import Declaration
from acl_validate.signatures.registry import find_signature

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def passes(trial, output, **options):
    case = trial.case
    kernel = Declaration(case.op, "kernel", list(case.inputs), [case.dtype], **options)
    return trial.judge([output], kernel).passed


def expected(trial):
    return trial.expected(precision_of(unrestricted(find_signature(trial.case.op)), trial.case.dtype))[0]


def product(depth, data="random", dtype="float32"):
    trial = Trial(make_case("matmul", {"a": (16, depth), "b": (depth, 16), "data": data, "dtype": dtype}))
    return trial, trial.inputs["a"], trial.inputs["b"]


@pytest.mark.parametrize("depth", [16, 64, 256, 1024, 4096])
@pytest.mark.parametrize("data", ["random", "exact_first", "exact_second"])
def test_ten_bit_inputs_pass_only_when_declared(depth, data):
    trial, a, b = product(depth, data)
    short = keep_bits(a, 10) @ keep_bits(b, 10)
    assert passes(trial, a @ b)
    assert not passes(trial, short)
    assert passes(trial, short, input_precision="tf32")


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("depth", [16, 1024])
def test_a_half_accumulator_passes_only_when_declared(dtype, depth):
    trial, a, b = product(depth, dtype=dtype)
    found = matrix.matmul(a, b, "same", "half_accumulator")
    assert not passes(trial, found)
    assert passes(trial, found, accumulate="float16")


@pytest.mark.parametrize("algorithm", ["winograd", "fft"])
def test_transformed_convolution_passes_only_when_declared(algorithm):
    trial = Trial(make_case("conv", {"x": "1x8x14x14", "weights": "4x8x3x3", "data": "exact"}))
    found = convolution.conv_plane(*trial.inputs.values(), None, ((0, 0), (0, 0)), algorithm)
    assert not passes(trial, found)
    assert passes(trial, found, algorithm=algorithm)
    assert not passes(trial, found[..., ::-1].copy(), algorithm=algorithm)


@pytest.mark.parametrize("depth", [1, 15, 16, 1025, 4099])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_exact_data_allows_no_error(depth, dtype):
    row = {"x": (5, depth), "weights": (7, depth), "bias": (7,), "data": "exact", "dtype": dtype}
    found = expected(Trial(make_case("fully_connected", row if dtype[-2:] != "16" else row | {"bias": None})))
    assert found.value.any()
    assert not np.any(found.error)


def test_infinity_on_a_padded_or_zero_tap_is_unchecked():
    case = make_case("conv", {"x": "1x1x4", "weights": "1x1x2", "pads": [(1, 0)]})

    def unchecked(x, weights):
        trial = Trial(case, inputs={"x": np.float32([[x]]), "weights": np.float32([[weights]])})
        return expected(trial).unchecked.ravel().tolist()

    assert unchecked([1, 2, 3, 4], [np.inf, 1]) == [True, False, False, False]
    assert unchecked([1, np.inf, 3, 4], [0, 1]) == [False, False, True, False]


@pytest.mark.parametrize("depth", [9, 4096])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_sums_land_on_both_sides_of_each_limit(depth, dtype):
    row = {"x": (16, depth), "weights": (16, depth), "activation": "relu6", "dtype": dtype}
    value = expected(Trial(make_case("fully_connected", row))).value
    assert min((value == 0).mean(), (value == 6).mean(), ((value > 0) & (value < 6)).mean()) > 0.02


@pytest.mark.parametrize("op", ["conv", "matmul", "fully_connected"])
def test_quantised_outputs_span_their_range(op):
    kernel, spanning = unrestricted(find_signature(op)), []
    for case in suite(kernel, dtypes=["qasymm8"], layouts=["NCHW"]):
        if case.data == "random" and np.prod(case.outputs[0].shape) > 500:
            codes = Trial(case).ideal(precision_of(kernel, case.dtype))[0]
            spanning.append(codes.min() == 0 and codes.max() == 255 and len(np.unique(codes)) > 100)
        if len(spanning) == 30:
            break
    assert np.mean(spanning) > 0.5


@pytest.mark.parametrize(
    ("op", "row", "cause"),
    [
        ("conv", {"x": "1x4x5x5", "weights": "2x3x3x3"}, "weights must be .M, C/groups"),
        ("conv", {"x": "1x4x5x5", "weights": "2x4x3x3", "bias": 4}, "bias needs 2 values"),
        ("conv", {"x": "1x4x5", "weights": "2x4x3", "weights_dtype": "qsymm8"}, "needs a quantised dtype"),
        ("conv_transpose", {"x": "1x4x5", "weights": "4x2x3", "output_padding": 1}, "less than the stride"),
        ("matmul", {"a": "2x3", "b": "4x5"}, "3 is not 4"),
        ("gemm", {"a": "1x3", "b": "3x5", "c": "2x5"}, "c must broadcast to 1x5"),
        ("attention", {"q": "1x3x2x4", "k": "1x2x2x4", "v": "1x2x2x4"}, "G dividing H"),
        ("fft", {"x": "4x2", "axes": -1}, "other than the last"),
    ],
)
def test_bad_shapes_are_refused_with_the_cause(op, row, cause):
    with pytest.raises(InvalidCase, match=cause):
        make_case(op, row)


def test_half_gemm_may_store_a_subnormal_product_before_alpha():
    trial = Trial(make_case("gemm", {"a": (1, 2), "b": (2, 128), "alpha": -2, "dtype": "float16"}))
    a, b = np.float16([[3e-4, 1e-4]]), trial.inputs["b"] / 64
    assert passes(Trial(trial.case, inputs={"a": a, "b": b}), -2 * (np.float32(a) @ np.float32(b)).astype(np.float16))


def test_attention_has_data_under_a_negative_scale():
    shapes = dict.fromkeys("qkv", (1, 1, 3, 4))
    inputs = Trial(make_case("attention", shapes | {"dtype": "float32", "scale": -1, "data": "random+invalid"})).inputs
    assert all(np.isfinite(array).all() and array.any() for array in inputs.values())
