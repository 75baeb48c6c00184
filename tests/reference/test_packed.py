"""The block formats against the gguf package, ml_dtypes and ONNX, and the products against plain loops."""

import gguf
import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from acl_validate import reference
from acl_validate.core.errors import InvalidCase
from acl_validate.signatures import make_case, parse_id
from acl_validate.signatures.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

GGUF = [name for name, format in FORMATS.items() if format.has_own_scales]


def random_bytes(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def nibbles(packed):
    return np.stack((packed & 15, packed >> 4), -1).reshape(len(packed), -1)


def gguf_type(name):
    return gguf.GGMLQuantizationType[name.upper()]


@pytest.mark.parametrize("name", GGUF)
def test_decoders_agree_with_gguf_bit_for_bit(name):
    packed = random_bytes(300, 7 * gguf.GGML_QUANT_SIZES[gguf_type(name)][1])
    ours, theirs = reference.block_dequantize(packed, format=name), gguf.dequantize(packed, gguf_type(name))
    is_number = ~np.isnan(theirs)
    assert np.array_equal(np.isnan(ours), ~is_number)
    assert ours.astype(np.float32)[is_number].tobytes() == theirs[is_number].tobytes()


@pytest.mark.parametrize("name", ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "mxfp4"])
def test_encoders_agree_with_gguf_apart_from_near_ties(name):
    x = normal(40, 512)
    assert (reference.block_quantize(x, format=name) == gguf.quantize(x, gguf_type(name))).mean() > 0.999


@pytest.mark.parametrize("name", GGUF)
def test_gguf_reads_what_we_encode(name):
    x = normal(8, 512)
    bits = 8 * FORMATS[name].size / FORMATS[name].codes.items
    error = gguf.dequantize(reference.block_quantize(x, format=name), gguf_type(name)) - x
    assert error.std() < 3 * 2**-bits


@pytest.mark.parametrize(
    ("name", "block", "code_type", "scale_type"),
    [
        ("mxfp8", 32, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e8m0fnu),
        ("mxfp4_split", 32, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu),
        ("nvfp4_split", 16, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e4m3fn),
    ],
)
def test_small_floats_agree_with_ml_dtypes(name, block, code_type, scale_type):
    packed = random_bytes(64, 256)
    codes = (packed if name == "mxfp8" else nibbles(packed)).view(code_type).astype(np.float64)
    scales = random_bytes(64, codes.shape[1] // block) % (127 if name == "nvfp4_split" else 255)
    wanted = codes * scales.view(scale_type).astype(np.float64).repeat(block, 1)
    np.testing.assert_array_equal(reference.block_dequantize(packed, scales, format=name), wanted)


@pytest.mark.parametrize("name", ["uint2", "uint4", "int4", "uint8", "int8"])
def test_grouped_integers_agree_with_onnx(name):
    bits, kind = int(name[-1]), getattr(TensorProto, name.upper())
    packed, scales = random_bytes(5, 96 * bits // 8), normal(5, 6)
    zeros = random_bytes(5, 6).astype(int) % 2**bits - (2 ** (bits - 1) if name.startswith("int") else 0)
    constants = [
        helper.make_tensor("codes", kind, (5, 96), packed.tobytes(), raw=True),
        helper.make_tensor("scales", TensorProto.FLOAT, (5, 6), scales.ravel()),
        helper.make_tensor("zeros", kind, (5, 6), zeros.ravel()),
    ]
    node = helper.make_node("DequantizeLinear", ["codes", "scales", "zeros"], ["w"], axis=1, block_size=16)
    graph = helper.make_graph([node], "g", [], [helper.make_empty_tensor_value_info("w")], constants)
    (wanted,) = ReferenceEvaluator(helper.make_model(graph)).run(None, {})
    ours = reference.block_dequantize(packed, scales, zeros, format=name, block_size=16)
    np.testing.assert_array_equal(ours.astype(np.float32), wanted)


def test_products_and_gathering_use_the_decoded_rows():
    packed = gguf.quantize(normal(12, 64), gguf_type("q5_1"))
    w, a = gguf.dequantize(packed, gguf_type("q5_1")).astype(np.float64), normal(3, 64)
    np.testing.assert_allclose(reference.block_matmul(a, packed, format="q5_1"), a @ w.T, atol=1e-5)
    np.testing.assert_allclose(reference.block_gather(packed, [[11, 0]], format="q5_1"), [w[[11, 0]]], atol=1e-6)
    choices = np.array([[2, 0], [1, 2], [0, 1]])
    wanted = [[w[4 * expert : 4 * expert + 4] @ x for expert in chosen] for x, chosen in zip(a, choices)]
    ours = reference.block_indexed_matmul(a, packed.reshape(3, 4, -1), choices, format="q5_1")
    np.testing.assert_allclose(ours, wanted, atol=1e-5)


def test_the_codes_that_pad_a_row_are_not_used():
    packed, scales, a = random_bytes(2, 32), normal(2, 2), normal(1, 35)
    w = (nibbles(packed) - 8.0) * scales.repeat(32, 1)
    np.testing.assert_allclose(reference.block_matmul(a, packed, scales, format="uint4", padded=True), a @ w[:, :35].T)


def test_scaled_and_grouped_products_agree_with_loops():
    a, b = random_bytes(3, 5).view(np.int8), random_bytes(5, 3).view(np.int8)
    a_scales, b_scales, wanted = normal(3, 3).astype(float), normal(3, 2).astype(float), np.zeros((3, 3))
    for m, k, n in np.ndindex(3, 5, 3):
        wanted[m, n] += int(a[m, k]) * a_scales[m, k // 2] * int(b[k, n]) * b_scales[k // 2, n // 2]
    ours = reference.scaled_matmul(a, b, a_scales, b_scales, a_scaling="block", b_scaling="tile", block_size=2)
    np.testing.assert_allclose(ours, wanted)

    rows, matrices = normal(4, 5).astype(float), normal(3, 5, 2).astype(float)
    wanted = [row @ matrices[group] for row, group in zip(rows, (0, 2, 2, 2))]
    np.testing.assert_allclose(reference.grouped_matmul(rows, matrices, [1, 1, 4]), wanted)


def test_an_id_gives_the_logical_shape_and_the_kernel_gets_bytes():
    case = make_case("block_matmul", {"a": "2x256", "weights": "3x256", "scales": "auto", "format": "UINT4"})
    assert case.id == "block_matmul:float32:NCHW:a=2x256:weights=3x256:scales=3x8:format=uint4:data=random"
    weights = parse_id(case.id).inputs["weights"]
    assert (weights.shape, weights.dtype.name) == ((3, 128), "uint8")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"weights": "3x48", "format": "q4_0"}, "a row of 48 weights is not whole blocks of 32"),
        ({"weights": "3x64", "format": "q4_0", "scales": "auto"}, "has its scales inside the blocks"),
        ({"weights": "3x64", "format": "q4_0", "block_size": 64}, "leave block_size out"),
        ({"weights": "3x64", "format": "uint4"}, "needs scales of 3x2"),
        ({"weights": "3x64", "format": "uint4", "scales": "3x4"}, "scales must be 3x2"),
        ({"weights": "3x64", "format": "nf4", "scales": "auto", "zero_points": "auto"}, "has no zero points"),
        ({"weights": "3x6", "format": "uint2", "scales": "auto", "block_size": 3}, "is not whole bytes"),
        ({"weights": "64", "format": "q8_0"}, r"weights must be \(N, K\)"),
        ({"weights": "3x64", "format": "q40"}, "q4_0"),
    ],
)
def test_a_row_that_does_not_fit_its_format_names_the_cause(row, message):
    with pytest.raises(InvalidCase, match=message):
        make_case("block_dequantize", row)


def test_an_array_that_is_not_whole_blocks_is_refused():
    with pytest.raises(InvalidCase, match="blocks of 18 bytes, but the array is 2x20"):
        reference.block_dequantize(random_bytes(2, 20), format="q4_0")
