"""The runtime's nodes for weights in grouped integers, and for bitsandbytes' NF4."""

from collections.abc import Callable

import numpy as np

from acl_validate.backends.current_call import output_shapes
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnxruntime.operators import CONTRIB, OWN, SINGLE
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

_BITS = {"uint2": 2, "uint4": 4, "uint8": 8}
_BLOCK_SIZES = (16, 32, 64, 128, 256)
_FLOAT_SUMS, _INT8_SUMS = 0, 4  # values of `accuracy_level`; quantisers write 4 for models that run on a CPU
_NF4 = 1


def _values_of(constant: Value) -> Array:
    if constant.array is None:
        raise Unsupported("this input must be repacked, which needs it as a constant")
    return constant.array


def _packed_zero_points(zero_points: Value | None, bits: int) -> Value | Array | None:
    """Integer ones are packed as the weights are, with each row padded to whole bytes."""
    if zero_points is None or zero_points.dtype != np.uint8 or bits == 8:
        return zero_points
    per_byte, codes = 8 // bits, _values_of(zero_points)
    in_bytes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % per_byte))).reshape(len(codes), -1, per_byte)
    return np.asarray((in_bytes << np.arange(0, 8, bits)).sum(-1), np.uint8)


def _matmul_nbits(accuracy_level: int) -> Callable[..., Value]:
    def build(
        graph: Graph,
        a: Value,
        weights: Value,
        scales: Value | None,
        zero_points: Value | None,
        bias: Value | None,
        format: str,
        block_size: int,
        float_zero_points: bool,
        padded: bool,
    ) -> Value:
        assert scales is not None
        bits, (columns, blocks) = _BITS[format], scales.shape
        if float_zero_points and bits == 8:
            raise Unsupported("MatMulNBits takes no float zero points with 8 bits")
        inputs = a, graph.reshape(weights, (columns, blocks, -1)), scales, _packed_zero_points(zero_points, bits)
        sizes = {"K": a.shape[-1], "N": columns, "bits": bits, "block_size": block_size}
        product = graph.node("MatMulNBits", *inputs, None, bias, domain=CONTRIB, accuracy_level=accuracy_level, **sizes)
        return product.known_as((*a.shape[:-1], columns), a.dtype)

    return build


def _define_matmul_nbits(name: str, level: int, block_sizes: tuple[int, ...], precision: str | None = None) -> None:
    only = {"format": list(_BITS), "block_size": block_sizes}
    OWN.builder("block_matmul", name=name, dtypes=SINGLE, only=only, input_precision=precision)(_matmul_nbits(level))


_define_matmul_nbits("MatMulNBits", _FLOAT_SUMS, _BLOCK_SIZES)
# The activations' blocks are as long as the weights'. A declaration also covers shorter blocks, down to 32.
_define_matmul_nbits("MatMulNBits int8/32", _INT8_SUMS, (32,), "int8/32")
_define_matmul_nbits("MatMulNBits int8/256", _INT8_SUMS, (64, 128, 256), "int8/256")


@OWN.builder(
    "block_matmul", name="MatMulBnb4", dtypes=["float32"], only={"format": ["nf4"], "block_size": _BLOCK_SIZES}
)
def matmul_bnb4(graph: Graph, a: Value, weights: Value, scales: Value | None, block_size: int) -> Value:
    """bitsandbytes has the first code of a byte in its high half."""
    assert scales is not None
    codes, columns = _values_of(weights).ravel(), weights.shape[0]
    inputs = a, codes << 4 | codes >> 4, graph.reshape(scales, (-1,))
    sizes = {"K": a.shape[-1], "N": columns, "block_size": block_size}
    product = graph.node("MatMulBnb4", *inputs, domain=CONTRIB, quant_type=_NF4, **sizes)
    return product.known_as((*a.shape[:-1], columns), a.dtype)


@OWN.builder(
    "block_gather", name="GatherBlockQuantized", dtypes=SINGLE, only={"format": list(_BITS), "block_size": _BLOCK_SIZES}
)
def gather_block_quantized(
    graph: Graph,
    weights: Value,
    indices: Value,
    scales: Value | None,
    zero_points: Value | None,
    format: str,
    block_size: int,
    indices_dtype: str,
) -> Value:
    assert scales is not None
    inputs = weights, indices, scales, _packed_zero_points(zero_points, _BITS[format])
    rows = graph.node("GatherBlockQuantized", *inputs, domain=CONTRIB, bits=_BITS[format], block_size=block_size)
    return rows.known_as(output_shapes()[0], scales.dtype)
