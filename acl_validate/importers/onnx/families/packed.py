"""ONNX Runtime's nodes for weights of a few bits, in blocks that each have a scale."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived
from acl_validate.importers.onnx.nodes import Node, maps


def _zero_points(given: Value | None, rows: int, blocks: int, bits: int) -> Value | None:
    """One for each block. ONNX Runtime packs them into bytes as it does the weights, unless they are floats."""
    if given is None or given.dtype != "uint8":
        return given and given.reshaped(rows, blocks)

    def unpacked(packed: Array) -> Array:
        fields = packed.reshape(rows, -1, 1) >> np.arange(0, 8, bits, dtype=np.uint8) & (2**bits - 1)
        return fields.reshape(rows, -1)[:, :blocks]

    return derived((rows, blocks), unpacked, given)


@maps("com.microsoft.MatMulNBits")
def _matmul_n_bits(node: Node) -> Layer:
    node.require_defaults(weight_prepacked=0)
    node.get("accuracy_level")  # a leave to work in a narrower type, which is for a kernel to declare
    rows, depth, bits, size = node.get("N"), node.get("K"), node.get("bits", 4), node.get("block_size")
    blocks = -(-depth // size)
    zero_points = _zero_points(node.optional(3), rows, blocks, bits)
    weights = node[1].reshaped(rows, blocks * size * bits // 8)
    inputs = {"a": node[0], "weights": weights, "scales": node[2].reshaped(rows, blocks), "zero_points": zero_points}
    attrs: dict[str, Any] = {"format": f"uint{bits}", "block_size": size, "padded": depth % size != 0}
    attrs["float_zero_points"] = zero_points is not None and zero_points.dtype != "uint8"
    return Layer("block_matmul", inputs | {"bias": node.optional(5)}, attrs)


@maps("com.microsoft.GatherBlockQuantized")
def _gather_blocks(node: Node) -> Layer:
    table, scales, zero_points, bits = node[0], node[2], node.optional(3), node.get("bits", 4)
    axes = node.get("gather_axis", 0) % table.rank, node.get("quantize_axis", 1) % table.rank
    need(table.rank == 2 and axes == (0, 1), "block_gather takes rows of a matrix, with blocks along them")
    if table.dtype == "uint8":
        format, zero_points = f"uint{bits}", _zero_points(zero_points, scales.shape[0], scales.shape[1], bits)
    else:
        need(table.shape[1] % 2 == 0, "its rows are not whole bytes")
        format, byte = table.dtype, table.dtype.replace("4", "8")
        # For these types an absent zero point is 0, where ours is the middle code.
        zero_points = (zero_points or scales.zeros(*scales.shape)).cast(byte)
        table = derived((table.shape[0], table.shape[1] // 2), _in_pairs, table.cast(byte)).cast("uint8")
    indices = derived(node[1].shape, lambda at: np.where(at < 0, at + table.shape[0], at), node[1])
    inputs = {"weights": table, "indices": indices, "scales": scales, "zero_points": zero_points}
    return Layer(
        "block_gather", inputs, {"format": format, "block_size": node.get("block_size", 128), "dtype": scales.dtype}
    )


def _in_pairs(codes: Array) -> Array:
    nibbles = codes.view(np.uint8) & 15
    return nibbles[:, ::2] | nibbles[:, 1::2] << 4
